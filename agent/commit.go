package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// outage is how long a driver keeps trying a database that fails. It may hold a result that nothing else has.
const outage = 2 * time.Minute

// persist writes to the run's journal, through a restart of the database.
func (d *driver) persist(ctx context.Context, write func(journal) error) error {
	patience := outage
	if !d.db().IsServer() { // a file does not come back by itself
		patience = time.Second
	}
	for start := time.Now(); ; time.Sleep(250 * time.Millisecond) {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		err := d.db().Write(attempt, func(tx *storage.Tx) error {
			j, err := openJournal(tx, storage.Scope{}, d.row.ID)
			if err != nil {
				return err
			}
			return write(j)
		})
		if cancel(); err == nil {
			return nil
		}
		if errors.Is(err, storage.ErrNotFound) || time.Since(start) > patience || (ctx.Err() != nil && time.Since(start) > d.grace) {
			return &agx.Error{Kind: agx.KindStore, Message: "writing the run's journal: " + err.Error(), Err: err}
		}
	}
}

// commit makes the batch durable, and lets the run go when nothing is under way.
// If others have written meanwhile it keeps only the facts, reads the journal
// again, and reports that the plan was overtaken.
func (d *driver) commit(ctx context.Context) (overtaken bool, err error) {
	known := d.state.length - len(d.batch)
	var row storage.Run
	var all []*entry
	var fenced bool
	err = d.persist(ctx, func(j journal) (err error) {
		defer func() { row = *j.row }()
		all, fenced = nil, j.row.Epoch != d.row.Epoch || j.row.Holder == ""
		switch {
		case j.row.Length > known && len(d.batch) > 0 && j.holds(known, d.batch[len(d.batch)-1], len(d.batch)):
			// An earlier attempt went through, though its answer was lost. If idle, it let the run go itself.
			fenced = j.row.Epoch != d.row.Epoch || (fenced && !d.idle())
		case fenced:
		case j.row.Length == known:
			err = d.write(j)
		default:
			all, err = j.merge(known, d.batch[:d.facts])
		}
		return err
	})
	switch {
	case err != nil:
		return false, err
	case fenced:
		d.fence(Status(row.Status))
		return true, nil
	case all != nil:
		d.state, d.batch = fold(all), all[known:]
		d.announce(ctx)
		return true, nil
	}
	d.row.Status, d.row.Updated = row.Status, row.Updated
	return false, nil
}

// merge appends facts behind what others wrote after a number, but for those
// about a call that the others settled, and returns the whole journal.
func (j journal) merge(after int, facts []*entry) ([]*entry, error) {
	others, err := j.entries(after)
	if err != nil {
		return nil, err
	}
	err = j.append(slices.DeleteFunc(slices.Clone(facts), func(fact *entry) bool {
		return slices.ContainsFunc(others, func(e *entry) bool { return e.Result != nil && e.Call == fact.Call })
	})...)
	if err != nil {
		return nil, err
	}
	j.save()
	return j.entries(0)
}

// holds reports whether an entry stands n places after a number.
func (j journal) holds(after int, e *entry, n int) bool {
	bodies := j.tx.Entries(j.row, after+n-1, 1)
	return len(bodies) == 1 && bodies[0].Get("id").Is(e.ID)
}

func (d *driver) write(j journal) error {
	if err := j.append(d.batch...); err != nil {
		return err
	}
	switch ended := d.state.ended; {
	case ended != nil:
		j.flush(d.state.lead().messages[d.flushed:], ended.Status)
		j.release(ended.Status)
	case d.idle() && d.leaving:
		j.release(StatusQueued)
	case d.idle():
		j.release(StatusWaiting)
	}
	j.save()
	return nil
}

// fence stops the work of a driver that no longer has the run. Unless that
// was cancelled it lets its tools finish, since their results settle their calls.
func (d *driver) fence(status Status) {
	d.fenced, d.batch = true, d.batch[:d.facts]
	if d.stopModels(); status == StatusCancelled {
		d.stopTools()
	}
}

func (d *driver) handOverFacts(ctx context.Context) error {
	err := d.recordLate(ctx, d.batch...)
	if err == nil {
		d.batch, d.facts = nil, 0
	}
	return err
}

// recordLate stores, with no lease, the results of tools and what model calls cost.
func (d *driver) recordLate(ctx context.Context, facts ...*entry) error {
	if len(facts) == 0 {
		return nil
	}
	return d.persist(ctx, func(j journal) error {
		s, err := j.state()
		for _, e := range facts {
			switch {
			case err != nil:
			case s.takesLate(e):
				_, err = j.interject(s, e)
			case len(e.calls) > 0:
				spent := &entry{ID: e.ID, Type: entryModelFailed, At: e.At, Agent: e.Agent, Totals: e.Totals, Attempts: e.Attempts, calls: e.calls}
				spent.Detail = "the reply came after the run had left this process"
				err = j.append(spent)
				j.save()
			}
		}
		return err
	})
}
