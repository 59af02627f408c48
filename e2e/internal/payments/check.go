package payments

import (
	"maps"
	"slices"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

// CheckPaid fails the test unless each run began each of its payments exactly once, and nothing else paid at all.
func (team *Team) CheckPaid(runs []string) {
	paid := team.Paid()
	once := slices.Repeat([]int{1}, PerRun)
	for _, id := range runs {
		check.Equal(team.t, "attempts at the payments of run "+id, slices.Collect(maps.Values(paid[id])), once)
	}
	check.Equal(team.t, "runs that paid", len(paid), len(runs))
}

// CheckJournal fails the test unless a run completed, with no gap in its events and one good result for each tool
// call, and unless each payment was put to a person once, and approved once.
func (team *Team) CheckJournal(id string, events []agent.Event) {
	t := team.t
	var ending agent.Event // not always the last: a woken worker still records what its model call cost
	var asked, approved int
	results := map[string]int{}
	for i, event := range events {
		check.Equal(t, "the number of an event of run "+id, event.Sequence, i+1)
		switch {
		case event.Name == agent.RunEnded:
			ending = event
		case event.Name == agent.ToolFinished:
			results[event.Call]++
			if results[event.Call] > 1 || event.Part.IsError {
				t.Errorf("run %s: result %d of %s is %q", id, results[event.Call], event.Tool, event.Part.Output)
			}
		case event.WaitsFor == agent.WaitApproval:
			asked++
		case event.Action == agent.Approve:
			approved++
		}
	}
	if ending.Status != agent.StatusCompleted {
		t.Errorf("run %s ended as %q: %s", id, ending.Status, ending.Detail)
	}
	check.Equal(t, "approvals that run "+id+" asked for", asked, PerRun)
	check.Equal(t, "approvals that run "+id+" got", approved, PerRun)
}
