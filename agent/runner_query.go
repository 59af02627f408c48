package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/agx-framework/agx/internal/access"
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

// HasWorker reports whether a run is managed, and some live worker on the store has its team.
func (r *Runner) HasWorker(ctx context.Context, id string) (found bool, err error) {
	err = r.db().Read(ctx, func(tx *storage.Tx) error {
		row, err := tx.Run(r.scope(), id)
		found = err == nil && tx.HasWorker(row)
		return err
	})
	return found, err
}

// Filter picks runs. A run must match every field that is set, so the zero Filter picks all.
type Filter struct {
	// Search picks the runs of which one message has all of these words, under the rules of [store.Filter.Search].
	//
	// A run's messages are its prompt and those sent to it, from the moment that they are stored, and the turns that it
	// adds to its conversation when it ends. Those are of the agent that answers the user, with tools' results, and never
	// of inner agents. An imported run also has the messages that follow it, up to its conversation's next run.
	// For a run that the first release started in this store, every message of its conversation counts.
	Search string
	// Status StatusRunning also picks the interrupted runs.
	Status Status
	// Team is a team's name.
	Team string
	// Owner is the name of one owner, and does not cover its users. It only narrows what a runner from [Runner.As] sees.
	Owner string
	// Since and Until bound a run's CreatedAt. Since is inclusive, and Until exclusive.
	Since, Until time.Time
	// Limit is the size of a page: 50 by default, 500 at most.
	Limit int
	// Before is the id of the last run of the page before.
	Before string
}

// parse checks the filter's conditions, and returns them as package storage takes them.
func (f Filter) parse() (storage.RunFilter, error) {
	filter := storage.RunFilter{
		Status: string(f.Status),
		Team:   f.Team,
		Owner:  f.Owner,
		Since:  f.Since,
		Until:  f.Until,
		Before: f.Before,
	}
	if f.Status != "" && !f.Status.known() {
		return filter, errs.Invalid("status", "%q is not a run's status", f.Status)
	}
	search, err := storage.ParseSearch(f.Search)
	filter.Search = search
	return filter, err
}

// List returns a page of runs, the newest first, without their Messages.
// With StatusWaiting, it is the record of what needs a person.
//
// A status or a search that is not valid gives an error of kind invalid_input.
func (r *Runner) List(ctx context.Context, f Filter) ([]*Run, error) {
	filter, err := f.parse()
	if err != nil {
		return nil, err
	}
	if filter.Search != nil {
		if err := r.db().UpdateSearchIndex(ctx); err != nil {
			return nil, err
		}
	}

	size := min(cmp.Or(max(f.Limit, 0), defaultPage), maxPage)
	filter.Scope = r.scope()
	filter.Teams = access.Teams(ctx)
	filter.Limit = size
	if f.Status == StatusInterrupted { // the store cannot tell which holders are alive, so all must be looked at
		filter.Status = storage.RunRunning
		filter.Limit = 0
	}

	var runs []*Run
	var stale []string
	err = r.db().Read(ctx, func(tx *storage.Tx) error {
		runs = []*Run{}
		stale = nil
		now := tx.Clock()
		for _, row := range tx.ListRuns(filter) {
			if len(runs) == size {
				break
			}
			if f.Status == StatusInterrupted && row.Held(now) {
				continue
			}
			j := journalOf(tx, &row)
			run := j.describeFromRow()
			if run == nil {
				run = j.describeForList()
				stale = append(stale, row.ID)
			}
			runs = append(runs, run)
		}
		return nil
	})
	if err == nil && stale != nil {
		r.refreshRows(ctx, stale)
	}
	return runs, err
}

// describeForList reads the journal. One damaged import must not hide the other runs, so it says so in its Detail.
func (j journal) describeForList() *Run {
	entries, err := j.All()
	if err != nil {
		entries = []*entry{{Type: entryEnded, Detail: err.Error()}}
	}
	run := j.describe(fold(entries))
	run.Messages = nil
	return run
}

// refreshTimeout bounds how long a list waits to save the next one some work.
const refreshTimeout = 2 * time.Second

// refreshRows stores what a list shows of runs that were imported, or last written by the first release, so that their
// journals are read only once. A store that cannot be written loses nothing but that.
func (r *Runner) refreshRows(ctx context.Context, ids []string) {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	for _, id := range ids {
		err := r.db().Write(ctx, func(tx *storage.Tx) error {
			if j, entries, err := r.load(tx, id); err == nil {
				j.saveForLists(fold(entries))
			}
			return nil
		})
		if err != nil {
			return
		}
	}
}
