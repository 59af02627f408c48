package agent

import (
	"cmp"
	"context"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
)

// The sizes of a page of runs.
const (
	defaultPage = 50
	maxPage     = 500
)

// Get returns a run as it stands, from any process. Unlike Run and Resume, it gives no error for an unfinished one.
func (r *Runner) Get(ctx context.Context, id string) (*Run, error) {
	var run *Run
	err := r.db().Read(ctx, func(tx *storage.Tx) error {
		j, entries, err := r.load(tx, id)
		if err != nil {
			return err
		}
		run = j.describe(fold(entries))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return run, nil
}

// Filter picks runs. A zero field picks all.
type Filter struct {
	// Status StatusRunning also picks the interrupted runs.
	Status Status
	// Limit is the size of a page: 50 by default, 500 at most.
	Limit int
	// Before is the id of the last run of the page before.
	Before string
}

// List returns a page of runs, the newest first, without their Messages.
// With StatusWaiting, it is the record of what needs a person.
func (r *Runner) List(ctx context.Context, f Filter) ([]*Run, error) {
	if f.Status != "" && !f.Status.known() {
		return nil, errs.Invalid("status", "%q is not a run's status", f.Status)
	}
	size := min(cmp.Or(max(f.Limit, 0), defaultPage), maxPage)
	filter := storage.RunFilter{Scope: r.scope(), Status: string(f.Status), Before: f.Before, Limit: size}
	if f.Status == StatusInterrupted { // the store cannot tell which holders are alive, so all must be looked at
		filter.Status = storage.RunRunning
		filter.Limit = 0
	}

	var runs []*Run
	err := r.db().Read(ctx, func(tx *storage.Tx) error {
		runs = []*Run{}
		now := tx.Clock()
		for _, row := range tx.ListRuns(filter) {
			if len(runs) == size {
				break
			}
			if f.Status != StatusInterrupted || !row.Held(now) {
				runs = append(runs, listed(journalOf(tx, &row)))
			}
		}
		return nil
	})
	return runs, err
}

// listed describes a run for a list. One damaged import must not hide the others, so it says so in its Detail.
func listed(j journal) *Run {
	entries, err := j.All()
	if err != nil {
		entries = []*entry{{Type: entryEnded, Detail: err.Error()}}
	}
	run := j.describe(fold(entries))
	run.Messages = nil
	return run
}
