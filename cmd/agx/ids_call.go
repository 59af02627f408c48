package main

import (
	"context"
	"slices"
	"strings"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/lookup"
	"github.com/agx-framework/agx/store"
)

// callID looks among all the calls that a run has had, and not only those that wait. So when a command is repeated,
// its words name the same call or are ambiguous, and never decide on one that nobody has seen.
func callID(ctx context.Context, runs *agent.Runner, run *agent.Run, typed string) (string, error) {
	isWhole := slices.ContainsFunc(run.Waiting, func(w agent.Waiting) bool { return w.Call == typed })
	if typed == "" || isWhole { // the usual case needs none of the run's events
		return typed, nil
	}
	calls, err := readRunCalls(ctx, runs, run)
	if err != nil {
		return "", err
	}
	source := idSource{noun: "call", find: calls.beginningWith, newest: calls.onlyOneToWait}
	return source.wholeID(ctx, runs.Store(), typed, toChange)
}

// runCalls is what a run's events say of its tool calls.
type runCalls struct {
	run *agent.Run
	// all has each call once, with its tool as the title.
	all []lookup.Candidate
	// steps holds the ids of those that are a workflow's steps.
	steps map[string]bool
	waits int
}

func readRunCalls(ctx context.Context, runs *agent.Runner, run *agent.Run) (runCalls, error) {
	calls := runCalls{run: run, steps: map[string]bool{}}
	seen := map[string]bool{}
	err := eachEvent(ctx, runs, run, 0, func(ev agent.Event) {
		if ev.Name == agent.RunWaiting {
			calls.waits++
		}
		if ev.Step != "" || ev.Name == agent.RunSignalled {
			calls.steps[ev.Call] = true
		}
		if ev.Call != "" && !seen[ev.Call] {
			seen[ev.Call] = true
			calls.all = append(calls.all, lookup.Candidate{ID: ev.Call, Title: ev.Tool})
		}
	})
	return calls, err
}

// shortestWithStarts keeps starts to the long ids that providers draw at random. Where calls are numbered, a start of
// call_12 may be the whole id of another. So may a start of a step's id, however long that is.
const shortestWithStarts = 16

// beginningWith minds letter case, since a provider's ids have both.
func (c runCalls) beginningWith(_ context.Context, _ *store.Store, text string, _ int) ([]lookup.Candidate, error) {
	var found []lookup.Candidate
	for _, call := range c.all {
		takesStart := len(call.ID) >= shortestWithStarts && !c.steps[call.ID]
		if call.ID == text || (takesStart && strings.HasPrefix(call.ID, text)) {
			found = append(found, call)
		}
	}
	return found, nil
}

func (c runCalls) onlyOneToWait() (string, error) {
	switch {
	case len(c.run.Waiting) == 0:
		return "", usageError("no call of run %s is waiting, so %s names none", c.run.ID, lastWord)
	case c.waits > 1:
		const format = "more than one call of the run has waited, so give --call an id; they are in: agx agent show %s"
		return "", usageError(format, c.run.ID)
	}
	return c.run.Waiting[0].Call, nil
}
