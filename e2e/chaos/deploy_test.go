//go:build unix

package chaos

import (
	"slices"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/meter"
	"github.com/agx-framework/agx/e2e/internal/payments"
)

// rollingDeploy replaces every process, one at a time, by one with changed instructions. For a while old and new
// workers are both at work. The approver leaves before the last old worker does, so that some runs wait across it.
func (c *trial) rollingDeploy() {
	old := slices.Clone(c.workers)
	c.teamFile = payments.ChangedFile
	c.addWorker()
	c.replaceServer(0)

	first := len(c.runs)
	c.startBatchAt(func() harness.API { return c.liveServers()[0].API(c.key) })
	c.awaitRequest("a new run to get the new instructions beside the old workers", c.runs[first], true)
	for _, worker := range old[1:] {
		c.stopWorker(worker)
		c.addWorker()
	}

	resume := c.approver.pause()
	first = len(c.runs)
	c.startBatchAt(func() harness.API { return c.liveServers()[1].API(c.key) })
	waiting := c.runs[first:]
	for _, id := range waiting {
		c.awaitRequest("the old server's run to get the old instructions beside the new workers", id, false)
		harness.Await(c.t, "a run to wait for approval", func() bool {
			run, _ := c.anyServer().Run(c.t.Context(), id)
			return run.Status == agent.StatusWaiting
		})
	}
	c.replaceServer(1)
	c.stopWorker(old[0])

	resume()
	for _, id := range waiting {
		c.awaitRequest("a run that waited to go on under the new instructions", id, true)
	}
}

// awaitRequest waits until a run has asked a model, with the changed instructions or with the first.
func (c *trial) awaitRequest(what, run string, changed bool) {
	harness.Await(c.t, what, func() bool {
		return slices.ContainsFunc(c.provider.Served(), func(r meter.Request) bool {
			return c.runOf(r.Body) == run && payments.IsChanged(r.Body) == changed
		})
	})
}
