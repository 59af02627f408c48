package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	// maxFailuresShown is how many failed lines a summary names, and maxFailureWidth how much it says of each.
	maxFailuresShown = 10
	maxFailureWidth  = 200
)

// failureTally counts a batch's failed lines by their kinds, and keeps the first few.
type failureTally struct {
	first  []string
	byKind map[agx.ErrorKind]int
}

func (t *failureTally) add(result batch.Result) {
	if result.Error == nil || result.Error.Code == batch.CodeNotRun {
		return
	}
	if t.byKind == nil {
		t.byKind = map[agx.ErrorKind]int{}
	}
	t.byKind[result.Error.Kind]++
	if len(t.first) == maxFailuresShown {
		return
	}
	place := fmt.Sprint("line ", result.Line)
	if result.File != "" {
		place += " (" + result.File + ")"
	}
	t.first = append(t.first, textx.Excerpt(place+": "+result.Error.Error(), maxFailureWidth))
}

func (a *app) summarizeBatch(b *batch.Batch, failures *failureTally) {
	a.note("Batch %s: %s", b.ID, formatBatchStatus(b))
	counts := fmt.Sprintf("  lines %d, answered %d, failed %d", b.Lines, b.Answered, b.Failed)
	if left := b.Lines - b.Answered - b.Failed; left > 0 {
		counts += fmt.Sprintf(", without a result %d", left)
	}
	a.note("%s", counts)
	a.note("  calls %d, tokens %d, cost %s", b.Totals.Calls, b.Totals.Tokens(), formatTotalCost(b.Totals))
	a.noteSubmissions(b)

	for _, failure := range failures.first {
		a.note("  %s", failure)
	}
	if len(failures.first) == maxFailuresShown {
		var kinds []string
		for _, kind := range slices.Sorted(maps.Keys(failures.byKind)) {
			kinds = append(kinds, fmt.Sprintf("%s %d", kind, failures.byKind[kind]))
		}
		a.note("  all failures: %s", strings.Join(kinds, ", "))
	}
	a.noteNextSteps(b)
}

func (a *app) noteSubmissions(b *batch.Batch) {
	for _, s := range b.Submissions {
		if s.ID != "" && !s.Collected {
			a.note("  %s has %s: %s, %d of %d lines done", s.Provider, s.ID, s.Status, s.Done, s.Lines)
		}
	}
}

// inDoubt returns the submission that a person must settle, or nil. In any other status the batch has yet to look.
func inDoubt(b *batch.Batch) *batch.Submission {
	i := slices.IndexFunc(b.Submissions, func(s batch.Submission) bool { return s.ID == "" })
	if i < 0 || (b.Status != agent.StatusWaiting && b.Status != agent.StatusCancelled) {
		return nil
	}
	return &b.Submissions[i]
}

// noteNextSteps gives the commands that would take a batch further.
func (a *app) noteNextSteps(b *batch.Batch) {
	flags := pathFlag("--config", config.File(a.configPath))
	if provider := b.Values[movedMark]; provider != "" {
		flags += " --provider " + shellWord(provider) + " --base-url URL"
	}
	resume := "agx batch run --resume " + b.ID + flags
	isUncollected := func(s batch.Submission) bool { return !s.Collected }

	switch {
	case inDoubt(b) != nil:
		a.noteDoubt(inDoubt(b), resume)
	case b.Status == agent.StatusCancelled && slices.ContainsFunc(b.Submissions, isUncollected):
		a.note("To stop it at the provider, and collect what was answered: agx batch cancel %s%s", b.ID, flags)
	case b.Status == agent.StatusCancelled || b.Status == agent.StatusCompleted:
		if b.Answered < b.Lines {
			a.note("To run only the lines that have no answer: agx batch run --failed %s%s", b.ID, flags)
		}
	case b.Reason == agent.ReasonUSD:
		a.note("To go on: %s --usd DOLLARS", resume)
	case b.Status != agent.StatusRunning:
		a.note("To go on: %s", resume)
	}
}

func (a *app) noteDoubt(s *batch.Submission, resume string) {
	a.note("%d lines for %s:%s were being submitted at %s, and it is not known whether the provider got them.",
		s.Lines, s.Provider, s.Model, formatTime(s.SubmittedAt))
	if len(s.Candidates) > 0 {
		a.note("These of its batches could be the one: %s", strings.Join(s.Candidates, ", "))
	} else {
		a.note("It has listed no such batch so far. To look again: %s", resume)
	}
	a.note("If it has the batch: %s --submitted PROVIDERS_ID", resume)
	a.note("To submit them again: %s --submitted %s", resume, batch.NotSubmitted)
}
