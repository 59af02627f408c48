package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/display"
)

func (a *app) summarizeBatch(b *batch.Batch, tally *resultTally) {
	a.note("Batch %s: %s", b.ID, formatBatchStatus(b))
	counts := fmt.Sprintf("  lines %d, answered %d, failed %d", b.Lines, b.Answered, b.Failed)
	if left := b.Lines - b.Answered - b.Failed; left > 0 {
		counts += fmt.Sprintf(", without a result %d", left)
	}
	a.note("%s", counts)
	a.note("  calls %d, tokens %d, cost %s", b.Totals.Calls, b.Totals.Tokens(), display.Cost(b.Totals))
	a.noteSubmissions(b)
	a.noteTally(tally)
	a.noteNextSteps(b)
}

// noteSubmissions says how a batch stands with its providers.
func (a *app) noteSubmissions(b *batch.Batch) {
	for _, s := range b.Submissions {
		switch {
		case s.Collected:
		case s.ID == "":
			a.note("  %s has not confirmed a submission of %d lines", s.Provider, s.Lines)
		default:
			a.note("  %s has %s: %s, %d of %d lines done", s.Provider, s.ID, s.Status, s.Done, s.Lines)
		}
	}
	if b.Status == agent.StatusQueued && b.Detail != "" {
		a.note("  held up: %s", b.Detail)
	}
}

// isAtProvider reports whether a provider has, or may have, lines whose results are not stored.
func isAtProvider(b *batch.Batch) bool {
	return slices.ContainsFunc(b.Submissions, func(s batch.Submission) bool { return !s.Collected })
}

// inDoubt returns the submission that a person must settle, or nil. In any other status the batch has yet to look.
func inDoubt(b *batch.Batch) *batch.Submission {
	i := slices.IndexFunc(b.Submissions, func(s batch.Submission) bool { return s.ID == "" })
	if i < 0 || (b.Status != agent.StatusWaiting && b.Status != agent.StatusCancelled) {
		return nil
	}
	return &b.Submissions[i]
}

// flagsToGoOn returns those that a later command on a batch or an evaluation must repeat.
func (a *app) flagsToGoOn(marks map[string]string) string {
	flags := pathFlag("--config", config.File(a.configPath)) + a.recordings.flags()
	if provider := marks[movedMark]; provider != "" {
		flags += " --provider " + shellWord(provider) + " --base-url URL"
	}
	return flags
}

// noteNextSteps gives the commands that would take a batch further.
func (a *app) noteNextSteps(b *batch.Batch) {
	flags := a.flagsToGoOn(b.Values)
	resume := "agx batch run --resume " + b.ID + flags
	again := "agx batch run --failed " + b.ID + flags
	if b.ProviderBatch { // they would otherwise cost twice as much
		again += " --provider-batch"
	}

	switch {
	case inDoubt(b) != nil:
		a.noteDoubt(b, resume)
	case b.Status == agent.StatusCancelled && isAtProvider(b):
		a.note("To stop it at the provider, and collect what was answered: agx batch cancel %s%s", b.ID, flags)
	case b.Status == agent.StatusCancelled || b.Status == agent.StatusCompleted:
		if b.Answered < b.Lines {
			a.note("To run only the lines that have no answer: %s", again)
		}
	case b.Reason == agent.ReasonUSD:
		a.note("To go on: %s --usd DOLLARS", resume)
	case b.Managed && !b.Status.Ended():
		a.note("It is left to agx worker --batches. To see how it stands: agx batch list %s", b.ID)
	case b.Status != agent.StatusRunning:
		a.note("To go on: %s", resume)
	}
}

func (a *app) noteDoubt(b *batch.Batch, resume string) {
	s := inDoubt(b)
	a.note("%d lines for %s:%s were being submitted at %s, and it is not known whether the provider got them.",
		s.Lines, s.Provider, s.Model, formatTime(s.SubmittedAt))
	if len(s.Candidates) > 0 {
		a.note("These of its batches could be the one: %s", strings.Join(s.Candidates, ", "))
		a.note("Once that has ended, its results will show it. To look again: %s", resume)
	} else {
		a.note("It has listed no such batch so far. To look again: %s", resume)
	}
	a.note("If it has the batch: %s --submitted PROVIDERS_ID", resume)
	if b.Status == agent.StatusCancelled {
		a.note("If it has not: %s --submitted %s", resume, batch.NotSubmitted)
		return
	}
	a.note("To submit them again: %s --submitted %s", resume, batch.NotSubmitted)
}
