package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/agx-framework/agx/internal/storage"
)

// Get returns a run.
func (r *Runner) Get(ctx context.Context, id string) (run *Run, err error) {
	err = r.db().Read(ctx, func(tx *storage.Tx) error {
		j, err := openJournal(tx, r.scope(), id)
		if err != nil {
			return err
		}
		s, err := j.state()
		run = j.describe(s)
		return err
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

// List returns a page of runs, the newest first.
func (r *Runner) List(ctx context.Context, f Filter) ([]*Run, error) {
	limit := min(cmp.Or(max(f.Limit, 0), 50), 500)
	filter := storage.RunFilter{Scope: r.scope(), Status: string(f.Status), Before: f.Before, Limit: limit}
	if f.Status == StatusInterrupted {
		filter.Status = storage.RunRunning
		filter.Limit = 0 // SQL cannot tell which holders are alive
	} else if !f.Status.Ended() && !slices.Contains([]Status{"", StatusQueued, StatusRunning, StatusWaiting}, f.Status) {
		return nil, invalid("status", "%q is not a run's status", f.Status)
	}
	var runs []*Run
	err := r.db().Read(ctx, func(tx *storage.Tx) error {
		runs = []*Run{}
		now := tx.Clock()
		for _, row := range tx.ListRuns(filter) {
			if len(runs) == limit || (f.Status == StatusInterrupted && row.Held(now)) {
				continue
			}
			j := journal{tx, &row}
			s, err := j.state()
			if err != nil { // one damaged import must not hide the others
				s = fold([]*entry{{Type: entryEnded, Detail: err.Error()}})
			}
			run := j.describe(s)
			run.Messages, runs = nil, append(runs, run)
		}
		return nil
	})
	return runs, err
}
