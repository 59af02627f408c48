package agent

import (
	"context"
	"errors"
	"time"

	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/storage"
)

// addFact records what a job has done. Facts are kept, whatever else turns out to be in the journal.
func (d *driver) addFact(e *entry) {
	d.apply(e)
	d.batch.Facts = append(d.batch.Facts, e)
}

// addIntention records what the driver has decided. If others have written meanwhile, it is dropped and decided anew.
func (d *driver) addIntention(e *entry) {
	d.apply(e)
	d.batch.Intentions = append(d.batch.Intentions, e)
}

func (d *driver) apply(e *entry) {
	e.ElapsedMS = time.Since(d.began).Milliseconds()
	d.state.apply(stamped(e))
}

// commit tries to make the batch durable, and reports whether the planned jobs may start. If they may not,
// and there is no error, either the state has been brought up to date for planning again, or the driver is fenced.
func (d *driver) commit(ctx context.Context) (committed bool, err error) {
	batch := d.batch
	batch.Release = string(d.releaseAs())
	if ended := d.state.ended; ended != nil && batch.Release == string(ended.Status) {
		batch.Also = func(j durable.Journal[*entry]) {
			journal{j}.addToConversation(d.state.lead().messages[d.inConversation:], ended.Status)
		}
	}
	result, err := d.lease.Commit(ctx, batch)
	if err != nil {
		return false, err
	}

	switch result.Outcome {
	case durable.Fenced:
		d.fence(Status(result.Row.Status))
		return false, nil
	case durable.Overtaken:
		// The old state has the dropped intentions in it, so it is computed again.
		d.state = fold(result.Journal)
		d.batch = durable.Batch[*entry]{}
		d.announce(ctx, result.Journal[len(result.Journal)-result.New:])
		if d.lease.TooNew() != nil {
			d.stopModels()
		}
		return false, nil
	}
	d.row = result.Row
	d.batch = durable.Batch[*entry]{}
	d.announce(ctx, batch.Entries())
	return true, nil
}

// releaseAs returns the status to leave the run in with this commit, or "" to keep the lease.
func (d *driver) releaseAs() Status {
	switch {
	case !d.idle():
		return ""
	case d.lease.TooNew() != nil:
		return StatusQueued
	case d.state.ended != nil:
		return d.state.ended.Status
	case d.leaving:
		return StatusQueued
	}
	return StatusWaiting
}

// announce tells the listeners of entries that are now durable, and are the last ones that the state has.
func (d *driver) announce(ctx context.Context, entries []*entry) {
	d.inConversation = d.state.inConversation
	before := d.state.length - len(entries)
	for i, e := range entries {
		d.events.sendDurable(e, before+i+1)
		if onWait := d.runner.hooks.OnWait; onWait != nil && e.Type == entryWaiting {
			d.panics.guard("OnWait", func() { onWait(ctx, e.waiting(d.runID)) })
		}
	}
}

// fence stops the work of a driver that no longer has the run, whose status is now as given.
// Unless it was cancelled, the tools in flight get to finish, since their results settle their calls.
func (d *driver) fence(status Status) {
	d.fenced = true
	d.batch.Intentions = nil
	d.stopModels()
	if status == StatusCancelled {
		d.stopTools()
	}
}

// giveUp is for a journal that cannot be written. The tools in flight will try again with their results, in case the
// database is back by then. But if the run was deleted with its conversation, there is nothing left to work for.
func (d *driver) giveUp(err error) {
	d.storeErr = err
	if errors.Is(err, storage.ErrNotFound) {
		d.fence(StatusCancelled)
	} else {
		d.fence(StatusInterrupted)
	}
}

// saveFactsWithoutLease is all that a fenced driver still does.
func (d *driver) saveFactsWithoutLease(ctx context.Context) {
	if err := d.saveLate(ctx, d.batch.Facts...); err != nil {
		d.giveUp(err)
		return
	}
	d.batch.Facts = nil
}

// saveLate stores the facts that still matter when they come too late for the driver's
// loop: the results of tools, and what requests to a model cost. Any goroutine may call it.
func (d *driver) saveLate(ctx context.Context, facts ...*entry) error {
	if len(facts) == 0 {
		return nil
	}
	return d.lease.Write(ctx, func(j durable.Journal[*entry]) error {
		entries, err := j.All()
		if err != nil {
			return err
		}
		s := fold(entries)
		for _, fact := range facts {
			if err := appendLate(j, s, fact); err != nil {
				return err
			}
		}
		return nil
	})
}

func appendLate(j durable.Journal[*entry], s *state, fact *entry) error {
	if s.acceptsLate(fact) {
		s.apply(fact)
		return j.AppendExternal(fact)
	}
	if len(fact.calls) == 0 {
		return nil
	}
	// A late reply is not used, since the agent may have been asked again, but it was paid for.
	err := j.Append(&entry{
		ID:       fact.ID,
		Type:     entryModelFailed,
		At:       fact.At,
		Agent:    fact.Agent,
		Totals:   fact.Totals,
		Attempts: fact.Attempts,
		Late:     true,
		Detail:   "the reply came too late to be used",
		calls:    fact.calls,
	})
	j.Save()
	return err
}
