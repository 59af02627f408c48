package agent

import (
	"context"
	"errors"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// outage is how long a driver keeps trying a database that fails. It may hold a result that nothing else has.
const outage = 2 * time.Minute

// persist writes to the run's journal, through a restart of the database.
func (d *driver) persist(ctx context.Context, write func(journal) error) error {
	patience := outage
	if !d.db().Postgres { // a file does not come back by itself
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
	err = d.persist(ctx, func(j journal) (err error) {
		defer func() { row = *j.row }()
		if all = nil; j.row.Length > known && len(d.batch) > 0 && j.holds(known, d.batch[len(d.batch)-1], len(d.batch)) {
			return nil // an earlier attempt went through, though its answer was lost
		}
		if j.row.Epoch != d.row.Epoch {
			return nil
		}
		if j.row.Length == known {
			return d.write(j)
		}
		if err = j.append(d.batch[:d.facts]...); err == nil {
			j.save()
			all, err = j.entries(0)
		}
		return err
	})
	switch {
	case err != nil:
		return false, err
	case row.Epoch != d.row.Epoch:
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

// fence stops the work of a driver that was replaced or cancelled. A replaced
// one lets its tools finish, since their results settle their calls.
func (d *driver) fence(status Status) {
	d.fenced, d.batch = true, d.batch[:d.facts]
	if d.stopModels(); status == StatusCancelled {
		d.stopTools()
	}
}

func (d *driver) handOverFacts(ctx context.Context) error {
	facts := d.batch
	d.batch, d.facts = nil, 0
	return d.recordLate(ctx, facts...)
}

// recordLate stores, with no lease, the results of tools and what model calls cost.
func (d *driver) recordLate(ctx context.Context, facts ...*entry) error {
	if len(facts) == 0 {
		return nil
	}
	return d.persist(ctx, func(j journal) error {
		s, err := j.state()
		for _, e := range facts {
			switch c := s.calls[e.Call]; {
			case err != nil:
			case e.Type == entryToolFinished && c != nil && c.result == nil:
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

// heartbeat renews the lease, and reports the journal's length when it may have grown, or -1 when the lease is lost.
func (d *driver) heartbeat() (wake <-chan int, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	lengths, stopped := make(chan int, 1), make(chan struct{})
	news, unsubscribe := d.db().Subscribe(controlTopic(d.row.ID), 1)
	id, epoch := d.row.ID, d.row.Epoch
	go func() {
		defer close(stopped)
		for tick := time.Tick(d.lease / 5); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			case <-news:
			}
			length := -1
			err := d.db().Write(ctx, func(tx *storage.Tx) error {
				tx.Query("UPDATE agx_runs SET lease_until = $3 WHERE id = $1 AND epoch = $2 AND holder <> '' RETURNING length",
					id, epoch, tx.Clock()+d.lease.Microseconds()).Row(&length)
				return nil
			})
			if err == nil { // otherwise the next beat tries again
				select {
				case lengths <- length:
				default:
				}
			}
		}
	}()
	return lengths, func() {
		cancel()
		unsubscribe()
		<-stopped
	}
}
