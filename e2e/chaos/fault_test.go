//go:build unix

package chaos

import (
	"syscall"
	"time"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

// fault is something that goes wrong while a worker is inside a tool.
type fault struct {
	tool string
	// strike does it to that worker, and returns once the cluster has recovered.
	strike func(*trial, *harness.Process)
}

var faults = []fault{
	{tool: pay, strike: (*trial).kill},
	{tool: lookUp, strike: (*trial).kill},
	{tool: pay, strike: (*trial).freeze},
	{tool: pay, strike: (*trial).restartDatabase},
	{tool: pay, strike: (*trial).kill},
	{tool: pay, strike: (*trial).drain},
}

func (c *trial) kill(worker *harness.Process) {
	worker.Kill()
	c.awaitTakeover(worker, "dead")
	c.replaceWorker(worker)
}

// freeze stops a worker until it has lost its leases. It then wakes up fenced, in the middle of its work.
func (c *trial) freeze(worker *harness.Process) {
	check.NoError(c.t, worker.Signal(syscall.SIGSTOP))
	c.awaitTakeover(worker, "frozen")
	check.NoError(c.t, worker.Signal(syscall.SIGCONT))
}

// restartDatabase counts every held run as struck, since the outage may outlast a lease.
func (c *trial) restartDatabase(*harness.Process) {
	c.markAllStruck()
	start := time.Now()
	c.controlPostgres("restart")
	c.t.Logf("the database restarted in %.1f s", time.Since(start).Seconds())
	c.await("the database", func() bool { return c.db.Ping() == nil })
	c.markAllStruck()
}

// drain stops a worker gently, which strikes no run.
func (c *trial) drain(worker *harness.Process) {
	check.NoError(c.t, worker.Stop())
	check.Equal(c.t, "the runs that a drained worker kept", c.heldBy(worker), nil)
	c.replaceWorker(worker)
}

// awaitTakeover waits until a worker holds no lease. The state is for messages.
func (c *trial) awaitTakeover(worker *harness.Process, state string) {
	start := time.Now()
	heldAtFirst := c.heldBy(worker)
	c.markStruck(heldAtFirst)
	c.await("a "+state+" worker's runs to move on", func() bool {
		held := c.heldBy(worker)
		c.markStruck(held)
		return len(held) == 0
	})
	c.t.Logf("a %s worker's %d runs moved on within %.1f s", state, len(heldAtFirst), time.Since(start).Seconds())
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
