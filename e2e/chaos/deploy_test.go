//go:build unix

package chaos

import (
	"slices"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/payments"
	"github.com/agx-framework/agx/internal/check"
)

// rollingDeploy replaces every process, one at a time, by one with changed instructions. While both kinds of worker are
// there, each must get the runs of its own kind of server. The approver leaves before the last old worker does, so that
// some runs wait across the change.
func (c *trial) rollingDeploy() {
	old := slices.Clone(c.workers)
	c.teamFile = payments.ChangedFile
	c.addWorker()
	c.replaceServer(0)

	for _, id := range c.startBatchAt(0) {
		c.checkFirstInstructions(id, true)
	}
	for _, worker := range old[1:] {
		c.stopWorker(worker)
		c.addWorker()
	}

	resume := c.approver.pause()
	waiting := c.startBatchAt(1)
	for _, id := range waiting {
		c.checkFirstInstructions(id, false)
		harness.Await(c.t, "a run to wait for approval", func() bool {
			run, _ := c.anyServer().Run(c.t.Context(), id)
			return run.Status == agent.StatusWaiting
		})
	}
	c.replaceServer(1)
	c.stopWorker(old[0])

	resume()
	for _, id := range waiting {
		harness.Await(c.t, "a run that waited to go on under the new instructions", func() bool {
			return slices.ContainsFunc(c.requestsOf(id), payments.IsChanged)
		})
	}
}

// checkFirstInstructions waits for a run's first request, which must have the changed instructions or must not.
func (c *trial) checkFirstInstructions(run string, changed bool) {
	harness.Await(c.t, "a run to ask a model", func() bool { return len(c.requestsOf(run)) > 0 })
	first := c.requestsOf(run)[0]
	check.Equal(c.t, "whether run "+run+" began under the new instructions", payments.IsChanged(first), changed)
}

// requestsOf returns the bodies of those that a run has been served.
func (c *trial) requestsOf(run string) []string {
	var bodies []string
	for _, request := range c.provider.Served() {
		if c.runOf(request.Body) == run {
			bodies = append(bodies, request.Body)
		}
	}
	return bodies
}
