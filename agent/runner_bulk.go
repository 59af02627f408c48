package agent

import (
	"context"
	"errors"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Selection picks the runs for [Runner.CancelAll] and [Runner.RequeueAll].
type Selection struct {
	// Status is needed, so that no slip can pick every run. StatusRunning also picks the interrupted ones.
	Status Status `json:"status"`
	// Team is a team's name. Empty picks every team's runs.
	Team string `json:"team,omitzero"`
}

// BulkResult says what became of the runs that a [Selection] picked.
type BulkResult struct {
	// Changed counts those that were cancelled or queued.
	Changed int `json:"changed"`
	// Skipped counts those that could not be.
	Skipped int `json:"skipped"`
	// Reasons maps the ids of the first hundred of those to why.
	Reasons map[string]string `json:"reasons,omitempty"`
}

const maxBulkReasons = 100

// CancelAll is [Runner.Cancel] for each run that a selection picks, the newest first. It leaves alone a run whose
// status changes before its turn. If the store fails or ctx ends, the result says what was done, and calling it again
// goes on. An evaluation's trials end with that, unless their own team is picked.
func (r *Runner) CancelAll(ctx context.Context, pick Selection) (BulkResult, error) {
	if pick.Status == StatusCompleted || pick.Status == StatusCancelled {
		return BulkResult{}, errs.Invalid("status", "a run that is %s cannot be cancelled", pick.Status)
	}
	return r.changeAll(ctx, pick, func(j journal, _ []*entry, s *state) error {
		if pick.Team == "" && storage.IsTrialTeam(j.Row.Team) {
			return errMovedOn // it ends with its evaluation, which would otherwise count it as an error
		}
		return r.cancel(j, s)
	})
}

// RequeueAll hands each run that a selection picks back to the workers, with new limits if any are set, and otherwise
// works as [Runner.CancelAll] does. It needs no team, since the workers check their own.
//
// It skips the runs that [Runner.Requeue] refuses, and those that no worker has had, which are their own program's.
//
// StatusWaiting needs a Team, and is for a workflow whose code no longer has the wait that its runs are at.
func (r *Runner) RequeueAll(ctx context.Context, pick Selection, limits Limits) (BulkResult, error) {
	switch {
	case pick.Status == StatusRunning || pick.Status == StatusCompleted || pick.Status == StatusCancelled:
		return BulkResult{}, errs.Invalid("status", "a run that is %s cannot be resumed", pick.Status)
	case pick.Status == StatusWaiting && pick.Team == "":
		return BulkResult{}, errs.Invalid("status", "a run that is waiting cannot be resumed, but for a named workflow's")
	}
	if err := limits.check(); err != nil {
		return BulkResult{}, err
	}

	return r.changeAll(ctx, pick, func(j journal, entries []*entry, s *state) error {
		if pick.Status == StatusWaiting && !s.hasWorkflow() {
			return storage.Conflictf("the run has no workflow at work, and goes on with a decision")
		}
		return r.requeueManaged(ctx, j, entries, s, limits)
	})
}

// errMovedOn is for a run that no longer has the status that it was picked for.
var errMovedOn = errors.New("the run has moved on")

// changeAll gives each run a transaction of its own, so that workers and servers go on meanwhile.
func (r *Runner) changeAll(
	ctx context.Context, pick Selection, do func(journal, []*entry, *state) error,
) (result BulkResult, err error) {
	ids, err := r.selectRuns(ctx, pick)
	if err != nil {
		return result, err
	}

	for _, id := range ids {
		_, err := r.change(ctx, id, func(j journal, entries []*entry, s *state) error {
			if j.status() != pick.Status && Status(j.Row.Status) != pick.Status {
				return errMovedOn
			}
			return do(j, entries, s)
		})
		_, isAboutTheRun := errors.AsType[*agx.Error](err) // a damaged journal, or one of a newer version
		switch {
		case err == nil:
			result.Changed++
		case errors.Is(err, errMovedOn) || errors.Is(err, store.ErrNotFound):
		case errors.Is(err, store.ErrConflict) || isAboutTheRun:
			result.skip(id, err)
		default:
			return result, err
		}
	}
	return result, nil
}

// selectRuns returns the ids as they are now, so that a run which comes back to the status is not taken twice.
func (r *Runner) selectRuns(ctx context.Context, pick Selection) ([]string, error) {
	if !pick.Status.known() {
		return nil, errs.Invalid("status", "name the status of the runs, such as failed; %q is not one", pick.Status)
	}
	filter := storage.RunFilter{Scope: r.scope(), Status: string(pick.Status), Team: pick.Team, Teams: access.Teams(ctx)}
	if pick.Status == StatusInterrupted {
		filter.Status = storage.RunRunning
	}

	var ids []string
	err := r.db().Read(ctx, func(tx *storage.Tx) error {
		ids = nil
		for _, row := range tx.ListRuns(filter) {
			ids = append(ids, row.ID)
		}
		return nil
	})
	return ids, err
}

func (b *BulkResult) skip(id string, reason error) {
	b.Skipped++
	if b.Reasons == nil {
		b.Reasons = map[string]string{}
	}
	if len(b.Reasons) < maxBulkReasons {
		b.Reasons[id] = reason.Error()
	}
}
