//go:build unix

package chaos

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	m.Run()
}

// trial is a cluster with a record of what was done to it.
type trial struct {
	*cluster
	runs []string
	// struck holds the runs that a worker had at a fault. Only those may have an unknown outcome.
	struck map[string]bool
}

func TestRunsSurviveFaults(t *testing.T) {
	total, flags := 30, []string{"--lease", "3s"}
	if text := os.Getenv("AGX_CHAOS_RUNS"); text != "" {
		total, _ = strconv.Atoi(text)
		flags = nil
	}
	c := &trial{struck: map[string]bool{}}
	faults := []struct {
		inside string
		strike func(*harness.Process)
	}{{"pay", c.kill}, {"look_up", c.kill}, {"pay", c.freeze}, {"pay", c.restartDatabase}, {"pay", c.kill}, {"pay", c.drain}}
	if total < len(faults) {
		t.Fatalf("AGX_CHAOS_RUNS must be a number of at least %d", len(faults))
	}
	c.cluster = newCluster(t, flags...)
	ctx, stopApproving := context.WithCancel(t.Context())
	var approving sync.WaitGroup
	approving.Go(func() { c.approveAll(ctx) })
	defer approving.Wait()
	defer stopApproving()

	startOne := func() { c.runs = append(c.runs, c.start(len(c.runs))) }
	for i, fault := range faults {
		for len(c.runs) < total*(i+1)/len(faults)-1 {
			startOne()
		}
		fault.strike(c.workerInside(fault.inside, startOne))
	}
	settled := c.finish()
	c.checkPayments()
	t.Logf("%d runs; %d were held at a fault, %d had an unknown outcome, and %d of those needed a person", total, len(c.struck), c.checkJournals(), settled)
	for _, server := range c.servers {
		check.NoError(t, server.Stop())
	}
}

func (c *trial) markStruck(worker *harness.Process) int {
	held := c.heldBy(worker)
	for _, id := range held {
		c.struck[id] = true
	}
	return len(held)
}

func (c *trial) awaitTakeover(worker *harness.Process, state string, since time.Time) {
	held := c.markStruck(worker)
	c.await("a "+state+" worker's runs to move on", func() bool { return c.markStruck(worker) == 0 })
	c.t.Logf("a %s worker's %d runs moved on within %.1f s", state, held, time.Since(since).Seconds())
}

func (c *trial) kill(worker *harness.Process) {
	worker.Kill()
	c.awaitTakeover(worker, "dead", time.Now())
	delete(c.workers, worker.PID())
	c.addWorker()
}

func (c *trial) freeze(worker *harness.Process) {
	check.NoError(c.t, worker.Signal(syscall.SIGSTOP))
	c.awaitTakeover(worker, "frozen", time.Now())
	check.NoError(c.t, worker.Signal(syscall.SIGCONT))
}

// restartDatabase counts every held run as struck, since the outage may outlast a lease.
func (c *trial) restartDatabase(*harness.Process) {
	mark := func() {
		for _, worker := range c.workers {
			c.markStruck(worker)
		}
	}
	mark()
	began := time.Now()
	c.controlPostgres("restart")
	c.t.Logf("the database restarted in %.1f s", time.Since(began).Seconds())
	c.await("the database", func() bool { return c.db.Ping() == nil })
	mark()
}

func (c *trial) drain(worker *harness.Process) {
	check.NoError(c.t, worker.Stop())
	if held := c.heldBy(worker); held != nil {
		c.t.Errorf("a drained worker kept the runs %v", held)
	}
	delete(c.workers, worker.PID())
	c.addWorker()
}

// finish acts as the person who looks in the ledger to settle a payment, until every run has ended.
func (c *trial) finish() (settled int) {
	c.await("every run to end", func() bool {
		for _, call := range c.waiting(c.t.Context(), agent.WaitOutcome) {
			verdict := `"retry":true`
			if slices.ContainsFunc(c.attempts("pay.began"), func(a attempt) bool { return strings.HasPrefix(a.key, call.Run) }) {
				verdict = `"result":"done"`
			}
			if _, err := c.call(c.t.Context(), http.MethodPost, "/"+call.Run+"/settle", fmt.Sprintf(`{"call":%q,%s}`, call.Call, verdict)); err == nil {
				settled++
			}
		}
		var open int
		check.NoError(c.t, c.db.QueryRow("SELECT count(*) FROM agx_runs WHERE status IN ('queued', 'running', 'waiting')").Scan(&open))
		return open == 0
	})
	for _, worker := range c.workers {
		check.NoError(c.t, worker.Stop())
	}
	return settled
}

func (c *trial) checkPayments() {
	paid := map[string]int{}
	for _, a := range c.attempts("pay.began") {
		run, _, _ := strings.Cut(a.key, ":")
		paid[run]++
	}
	for _, id := range c.runs {
		if paid[id] != 1 {
			c.t.Errorf("run %s paid %d times", id, paid[id])
		}
	}
	if len(paid) != len(c.runs) {
		c.t.Errorf("%d runs were started, and %d paid", len(c.runs), len(paid))
	}
}

func (c *trial) checkJournals() (unknown int) {
	for _, id := range c.runs {
		events, inside, results := c.events(id), "", map[string]int{}
		var ending agent.Event // not always the last: a woken worker still records what its model call cost
		for i, ev := range events {
			switch {
			case ev.Sequence != i+1:
				c.t.Errorf("run %s: event %d has the number %d", id, i+1, ev.Sequence)
			case ev.Name == agent.RunEnded:
				ending = ev
			case ev.Name == agent.ToolStarted:
				inside = ev.Tool
			case ev.Name == agent.ToolFinished:
				if inside, results[ev.Call] = "", results[ev.Call]+1; results[ev.Call] > 1 || ev.Part.IsError {
					c.t.Errorf("run %s: result %d of %s is %q", id, results[ev.Call], ev.Tool, ev.Part.Output)
				}
			case ev.WaitsFor == agent.WaitOutcome:
				if unknown++; inside != "pay" || !c.struck[id] {
					c.t.Errorf("run %s waited for a person inside %q; held at a fault: %t", id, inside, c.struck[id])
				}
			}
		}
		if ending.Status != agent.StatusCompleted {
			c.t.Errorf("run %s ended as %q: %s", id, ending.Status, ending.Detail)
		}
	}
	if unknown == 0 {
		c.t.Error("no fault caught a run inside pay")
	}
	return unknown
}
