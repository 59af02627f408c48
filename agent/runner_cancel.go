package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/storage"
)

// Cancel ends a run for good, wherever it is running, and returns at once. A call that has not started is recorded as
// not run. A tool that is running gets Options.Grace to finish, and its result is still recorded, after RunEnded. If it
// gives none, its outcome is recorded as unknown.
//
// Cancelling a run again changes nothing, and cancelling a completed one fails with store.ErrConflict.
// So does cancelling one that goes on as its fork.
func (r *Runner) Cancel(ctx context.Context, id string) (*Run, error) {
	return r.change(ctx, id, func(j journal, _ []*entry, s *state) error { return r.cancel(j, s) })
}

func (r *Runner) cancel(j journal, s *state) error {
	if _, err := j.cancelledForks(s); err != nil {
		return err
	}
	switch Status(j.Row.Status) {
	case StatusCancelled:
		return r.cancelTrials(j)
	case StatusCompleted:
		return storage.Conflictf("the run has already completed")
	}

	ended := &entry{Type: entryEnded, Status: StatusCancelled}
	r.addCutCalls(ended, j, s)
	j.noteRunningTools(s)
	live := j.Tx.LiveAttempts(j.Row)
	if err := j.closeCalls(s, func(c *toolCall) bool { return !live[c.firstID] }); err != nil {
		return err
	}
	if err := j.endExternally(s, ended); err != nil {
		return err
	}
	return r.cancelTrials(j)
}

// cancelTrials ends the runs that an evaluation has begun. Nobody else could take them up, and they would keep their
// conversations from being deleted.
func (r *Runner) cancelTrials(j journal) error {
	if j.Row.Team != storage.EvalTeam {
		return nil
	}
	cancelIfOpen := func(trial journal, _ []*entry, s *state) error {
		if !trial.Row.IsOpen() { // it has ended since it was listed
			return nil
		}
		return r.cancel(trial, s)
	}
	for _, status := range []Status{StatusQueued, StatusRunning, StatusWaiting} {
		filter := storage.RunFilter{Scope: storage.OwnedBy(j.Row.Owner), Status: string(status)}
		filter.Team = storage.TrialTeam(j.Row.ID)
		for _, row := range j.Tx.ListRuns(filter) {
			_, err := r.changeWithin(j.Tx, row.ID, cancelIfOpen)
			_, isDamaged := errors.AsType[*agx.Error](err) // it must not keep the evaluation going
			if err != nil && !isDamaged {
				return err
			}
		}
	}
	return nil
}

// noteRunningTools speaks for the holder of a run that is about to lose its lease. It may not have said yet which tools
// it is running, and until it does the conversation could be deleted under them.
func (j journal) noteRunningTools(s *state) {
	if j.status() != StatusRunning {
		return
	}
	for _, c := range s.openCalls() {
		if c.started && c.waiting == nil {
			j.Tx.SaveAttempt(j.Row, storage.Attempt{Action: c.firstID, Holder: j.Row.Holder, AliveUntil: j.Row.LeaseUntil})
		}
	}
}

// closeCalls gives some open calls the result of a run that will not go on. The caller saves the row.
func (j journal) closeCalls(s *state, pick func(*toolCall) bool) error {
	if s.unknown != "" {
		return nil // what it does not know may have started or settled any of them
	}
	for _, c := range s.openCalls() {
		if !pick(c) {
			continue
		}
		closed := stamped(c.givenUp())
		s.apply(closed)
		if err := j.Append(closed); err != nil {
			return err
		}
	}
	return nil
}

// givenUp returns the entry that closes a call whose run has ended for good. It says truly how far the call had come.
func (c *toolCall) givenUp() *entry {
	e := c.closedUnfinished()
	e.GivenUp = true
	return e
}

func (c *toolCall) closedUnfinished() *entry {
	switch {
	case c.isStep() && (c.kind != flow.KindFunction || !c.mayHaveRun()):
		return c.finishedWith(c.answerWith(errorResult("The workflow ended before this step did.")))
	case c.crew != nil && c.crew.lead.isWorkflow():
		return c.finishedInDoubt(errorResult("The run ended with this workflow halfway. Its steps may have taken effect."))
	case c.isDelegated():
		return c.finishedWith(c.answerWith(errorResult("The run ended before the agents had answered.")))
	case c.mayHaveRun() || (c.waiting != nil && c.waiting.WaitsFor == WaitResult):
		return c.finishedInDoubt(errorResult("The run ended with this call under way. It may or may not have taken effect."))
	case c.waiting != nil && c.waiting.WaitsFor == WaitAnswer, len(c.answers) > 0:
		return c.finishedWith(c.answerWith(errorResult("The run ended while this call had a question for the user.")))
	}
	return c.finishedWith(c.answerWith(errorResult("The call was not run, because the run ended first.")))
}

// finishCancelled closes the calls whose attempts in this process have ended, since no driver will come to do so. Once
// the last of the lead's has a result, the conversation gets them.
func (j journal) finishCancelled(s *state, ended []string) error {
	length := j.Row.Length
	liveElsewhere := j.Tx.LiveAttempts(j.Row)
	isOver := func(c *toolCall) bool { return slices.Contains(ended, c.firstID) && !liveElsewhere[c.firstID] }
	if err := j.closeCalls(s, isOver); err != nil {
		return err
	}
	if j.Row.Length != length {
		j.Save()
	}

	stored, isLast := j.storedTurns(s)
	if results := s.lead().messages[stored:]; isLast && len(results) > 0 {
		j.addToConversation(results, StatusCancelled)
	}
	return nil
}
