//go:build unix

package chaos

import (
	"context"
	"os"
	"strconv"
	"sync"
	"testing"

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
	total, flags := trialSize(t)
	c := &trial{cluster: newCluster(t, flags...), struck: map[string]bool{}}

	ctx, stopApproving := context.WithCancel(t.Context())
	var approving sync.WaitGroup
	approving.Go(func() { c.approveAll(ctx) })
	defer approving.Wait()
	defer stopApproving()

	// Each fault has an equal share of the runs. The last of its share makes sure that a worker enters the tool.
	for i, fault := range faults {
		runsByThen := total * (i + 1) / len(faults)
		for len(c.runs) < runsByThen-1 {
			c.startRun()
		}
		worker := c.workerInside(fault.tool, c.startRun)
		fault.strike(c, worker)
	}
	settled := c.finish()

	c.checkPayments()
	unknown := 0
	for _, id := range c.runs {
		unknown += c.checkJournal(id)
	}
	if unknown == 0 {
		t.Error("no fault caught a run inside pay")
	}
	t.Logf("%d runs; %d were held at a fault, %d had an unknown outcome, and %d of those needed a person",
		total, len(c.struck), unknown, settled)
	for _, server := range c.servers {
		check.NoError(t, server.Stop())
	}
}

// trialSize returns the number of runs, and the flags for every process.
func trialSize(t *testing.T) (runs int, flags []string) {
	setting := os.Getenv("AGX_CHAOS_RUNS")
	if setting == "" {
		return 30, []string{"--lease", "3s"}
	}
	runs, err := strconv.Atoi(setting)
	if err != nil || runs < len(faults) {
		t.Fatalf("AGX_CHAOS_RUNS must be a number of at least %d", len(faults))
	}
	return runs, nil
}

func (c *trial) startRun() {
	id := c.start(len(c.runs))
	c.runs = append(c.runs, id)
}

// finish settles each unknown outcome until every run has ended, and then stops the workers.
// It returns how many it settled.
func (c *trial) finish() int {
	settled := 0
	c.await("every run to end", func() bool {
		for _, call := range c.waiting(c.t.Context(), agent.WaitOutcome) {
			if err := c.settle(call); err == nil {
				settled++
			}
		}
		return c.openRuns() == 0
	})
	for _, worker := range c.workers {
		check.NoError(c.t, worker.Stop())
	}
	return settled
}

// checkPayments fails unless each run paid exactly once, and nothing else paid at all.
func (c *trial) checkPayments() {
	paid := c.payments()
	for _, id := range c.runs {
		check.Equal(c.t, "payments of run "+id, paid[id], 1)
	}
	check.Equal(c.t, "runs that paid", len(paid), len(c.runs))
}

// checkJournal fails unless a run completed, with no gap in its events and one good result for each tool call.
// It returns the number of unknown outcomes, which only a payment that a fault struck may have.
func (c *trial) checkJournal(id string) int {
	var ending agent.Event // not always the last: a woken worker still records what its model call cost
	runningTool := ""
	results := map[string]int{}
	unknown := 0
	for i, event := range c.events(id) {
		check.Equal(c.t, "the number of an event of run "+id, event.Sequence, i+1)
		switch {
		case event.Name == agent.RunEnded:
			ending = event
		case event.Name == agent.ToolStarted:
			runningTool = event.Tool
		case event.Name == agent.ToolFinished:
			runningTool = ""
			results[event.Call]++
			if results[event.Call] > 1 || event.Part.IsError {
				c.t.Errorf("run %s: result %d of %s is %q", id, results[event.Call], event.Tool, event.Part.Output)
			}
		case event.WaitsFor == agent.WaitOutcome:
			unknown++
			if runningTool != pay || !c.struck[id] {
				c.t.Errorf("run %s waited for a person inside %q; held at a fault: %t", id, runningTool, c.struck[id])
			}
		}
	}
	if ending.Status != agent.StatusCompleted {
		c.t.Errorf("run %s ended as %q: %s", id, ending.Status, ending.Detail)
	}
	return unknown
}
