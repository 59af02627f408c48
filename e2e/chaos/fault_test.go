//go:build unix

package chaos

import (
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/meter"
	"github.com/agx-framework/agx/e2e/internal/payments"
	"github.com/agx-framework/agx/internal/check"
)

// Each fault starts two batches of runs, strikes while they are under way, and returns once its cause is gone.

func (c *trial) providerOutage() {
	c.refuseFor(c.size.outage, meter.Refusal{Status: http.StatusServiceUnavailable})
}

func (c *trial) rateLimitStorm() {
	c.refuseFor(c.size.storm, meter.Refusal{Status: http.StatusTooManyRequests, RetryAfter: time.Second})
}

// refuseFor has the provider refuse one batch halfway through its runs, and the next from the start.
func (c *trial) refuseFor(atLeast time.Duration, refusal meter.Refusal) {
	_, release := c.team.Catch(payments.Pay, c.startBatch)
	restore := c.provider.Refuse(refusal)
	start := time.Now()
	release()
	c.startBatch()

	harness.Await(c.t, "a run to say why it is delayed, and until when", func() bool {
		queued, _ := c.anyServer().Runs(c.t.Context(), agent.StatusQueued)
		return slices.ContainsFunc(queued, func(run agent.Run) bool {
			return !run.RetryAt.IsZero() && run.Error != nil && run.Error.Status == refusal.Status
		})
	})
	time.Sleep(atLeast - time.Since(start))
	restore()
	c.t.Logf("the provider answered %d for %.1f s", refusal.Status, time.Since(start).Seconds())
}

// fullDisk lets a payment and some calls to models end while nothing can be written.
func (c *trial) fullDisk() {
	_, releasePayment := c.team.Catch(payments.Pay, c.startBatch)
	_, releaseReplies := c.workerInModelCall()
	c.setDiskFull(true)
	start := time.Now()
	releasePayment()
	releaseReplies()

	for _, server := range c.liveServers() {
		harness.Await(c.t, "a server to say that it is not ready", func() bool { return !c.isReady(server) })
		const request = `{"model":"gpt-6-luna","messages":[{"role":"user","content":"Is this free?"}]}`
		reply := server.API(c.key).Post(c.t.Context(), "/requests", request)
		check.Equal(c.t, "the status of a capped key's request", reply.Status, http.StatusServiceUnavailable)
	}
	time.Sleep(c.size.fullDisk - time.Since(start))
	c.markAllStruck()
	c.setDiskFull(false)
	c.t.Logf("the disk was full for %.1f s", time.Since(start).Seconds())

	for _, server := range c.liveServers() {
		harness.Await(c.t, "a server to be ready again", func() bool { return c.isReady(server) })
	}
}

func (c *trial) isReady(server *harness.Process) bool {
	res, err := http.Get(server.URL + "/readyz")
	check.NoError(c.t, err)
	defer res.Body.Close()
	return res.StatusCode == http.StatusOK
}

func (c *trial) killInPayment() {
	c.startBatch()
	c.kill(c.workerInTool(payments.Pay))
}

func (c *trial) killInLookUp() {
	c.startBatch()
	c.kill(c.workerInTool(payments.LookUp))
}

func (c *trial) killInModelCall() {
	c.startBatch()
	c.kill(c.workerInModelCall())
}

func (c *trial) kill(worker *worker, release func()) {
	// The others may take a dead worker's runs before they can be listed, but not those of one that has just stopped.
	check.NoError(c.t, worker.Signal(syscall.SIGSTOP))
	held := c.heldBy(worker)
	worker.Kill()
	release()
	c.awaitTakeover(worker, held, "dead")
	c.removeWorker(worker)
	c.addWorker()
}

// freeze stops a worker until it has lost its leases. It then wakes up fenced, with a payment and replies to record.
func (c *trial) freeze() {
	worker, releasePayment := c.workerInTool(payments.Pay)
	_, releaseReplies := c.workerInModelCall()
	check.NoError(c.t, worker.Signal(syscall.SIGSTOP))
	held := c.heldBy(worker)
	releasePayment()
	releaseReplies()
	c.awaitTakeover(worker, held, "frozen")
	check.NoError(c.t, worker.Signal(syscall.SIGCONT))
}

// restartDatabase counts every held run as struck, since the outage may outlast a lease.
func (c *trial) restartDatabase() {
	c.startBatch()
	_, release := c.workerInTool(payments.Pay)
	c.markAllStruck()
	start := time.Now()
	release()
	c.controlPostgres("restart")
	c.t.Logf("the database restarted in %.1f s", time.Since(start).Seconds())
	harness.Await(c.t, "the database", func() bool { return c.db.Ping() == nil })
	c.markAllStruck()
}

// drain stops one worker gently inside a payment, and another while it waits for a model. That strikes no run.
func (c *trial) drain() {
	worker, release := c.workerInTool(payments.Pay)
	c.addWorker()
	check.NoError(c.t, worker.Signal(syscall.SIGTERM))
	harness.Await(c.t, "a worker to begin draining", func() bool { return strings.Contains(worker.Log(), "draining") })
	release()
	c.awaitDrained(worker)

	worker, release = c.workerInModelCall()
	c.addWorker()
	c.stopWorker(worker)
	release()
}

func (c *trial) stopWorker(worker *worker) {
	check.NoError(c.t, worker.Signal(syscall.SIGTERM))
	c.awaitDrained(worker)
}

func (c *trial) awaitDrained(worker *worker) {
	check.NoError(c.t, worker.Wait())
	check.Equal(c.t, "the runs that a drained worker kept", c.heldBy(worker), nil)
	worker.drained = true
	c.removeWorker(worker)
}

// workerInTool starts a batch, and returns a worker that stays inside a tool until it is released.
func (c *trial) workerInTool(tool string) (caught *worker, release func()) {
	run, release := c.team.Catch(tool, c.startBatch)
	caught = c.holderOf(run)
	if caught == nil {
		c.t.Fatalf("run %s is inside %s, and no worker has it", run, tool)
	}
	return caught, release
}

// workerInModelCall starts a batch, and returns a worker that has been billed for a reply. No reply is sent to any
// worker until they are released.
func (c *trial) workerInModelCall() (caught *worker, release func()) {
	release = c.provider.Hold()
	earlier := len(c.provider.Requests())
	c.startBatch()
	harness.Await(c.t, "a worker to ask a model", func() bool { return len(c.provider.Requests()) > earlier })
	return c.everyWorker[c.provider.Requests()[earlier].Key], release
}

// awaitTakeover waits until a worker holds no lease, and marks all that it had as struck. The state is for messages.
func (c *trial) awaitTakeover(worker *worker, heldAtFirst []string, state string) {
	start := time.Now()
	c.markStruck(heldAtFirst)
	harness.Await(c.t, "a "+state+" worker's runs to move on", func() bool {
		held := c.heldBy(worker)
		c.markStruck(held)
		return len(held) == 0
	})
	c.t.Logf("a %s worker's %d runs moved on within %.1f s", state, len(heldAtFirst), time.Since(start).Seconds())

	// Faults that came back to back could strike one look-up three times, and AGX would rightly give it up.
	for _, id := range heldAtFirst {
		harness.Await(c.t, "a run that was taken over to wait or end", func() bool { return c.isAtRest(id) })
	}
}

func (c *trial) markAllStruck() {
	for _, worker := range c.workers {
		c.markStruck(c.heldBy(worker))
	}
}

func (c *trial) markStruck(runs []string) {
	for _, id := range runs {
		c.struck[id] = true
	}
}
