package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/storage"
)

// A driver that no longer has its run starts nothing more. But its tools may still be acting on the world, and its
// requests have been paid for, so it stays until they have reported, and records what still matters.

// fence stops the work of a driver that no longer has the run, whose status is now as given. The tools in flight
// get to finish, since their results settle their calls, though after a cancellation only within their grace.
func (d *driver) fence(status Status) {
	d.fenced = true
	d.batch.Intentions = nil
	d.stopModels()
	if status == StatusCancelled {
		d.cancel()
		d.beginGrace()
	}
}

// giveUp is for a journal that cannot be written. If the run was deleted, there is nothing left to work for.
func (d *driver) giveUp(err error) {
	d.storeErr = err
	if errors.Is(err, storage.ErrNotFound) {
		d.fence(StatusCancelled)
	} else {
		d.fence(StatusInterrupted)
	}
}

// saveWithoutLease is all that a fenced driver still does. It also looks at the run when it has nothing to save, since
// that may have been cancelled under another holder, and since its last word closes the calls that had no outcome.
func (d *driver) saveWithoutLease(ctx context.Context) {
	facts := d.batch.Facts
	if len(facts) == 0 && d.storeErr != nil {
		return
	}
	ended := slices.DeleteFunc(slices.Clone(d.started), d.isStillRunning)

	var status Status
	err := d.lease.Write(ctx, func(j durable.Journal[*entry]) error {
		status = Status(j.Row.Status)
		return journal{j}.appendLate(facts, ended)
	})
	if err == nil {
		d.batch.Facts = nil
		d.fence(status)
		return
	}
	d.giveUp(err)
	if d.idle() { // or else it tries again with the next report
		d.keepForLater(facts, err)
	}
}

// isStillRunning takes a call's first id, and reports whether the tool that was started for it has yet to return.
func (d *driver) isStillRunning(call string) bool {
	_, isAbandoned := d.abandoned.Load(call)
	c := d.state.calls[call]
	return isAbandoned || (c != nil && d.toolsInFlight[c.id])
}

// saveLate is appendLate for what comes too late for the driver's loop. Any goroutine may call it. It has nobody to
// tell of a failure: if that is for good, a person settles the call.
func (d *driver) saveLate(facts []*entry, ended ...string) {
	if err := d.lease.Write(context.Background(), appendingLate(facts, ended)); err != nil {
		d.keepForLater(facts, err)
	}
}

// keepForLater takes facts that could not be written. They are when the store is back, or if the
// run is gone by then, what they cost is put in the ledger.
func (d *driver) keepForLater(facts []*entry, failure error) {
	db := d.runner.db()
	if len(facts) > 0 && db.IsOutage(failure) {
		d.lease.WriteLater(appendingLate(facts, nil))
	}
	for _, fact := range facts {
		calls, _ := fact.ProviderCalls() // what does not encode could not have been stored either
		db.KeepSpend(d.owner, calls)
	}
}

func appendingLate(facts []*entry, ended []string) func(durable.Journal[*entry]) error {
	return func(j durable.Journal[*entry]) error { return journal{j}.appendLate(facts, ended) }
}

// appendLate records what still matters of facts that come outside the lease: the reports of tools, and what requests
// to a model cost. Ended holds the first ids of the calls whose attempts have ended, with or without a report.
func (j journal) appendLate(facts []*entry, ended []string) error {
	entries, err := j.All()
	if err != nil {
		return err
	}
	s := fold(entries)

	for _, fact := range facts {
		if err := j.appendLateFact(s, fact); err != nil {
			return err
		}
	}
	for _, call := range ended {
		j.Tx.EndAttempt(j.Row, call, process.Self())
	}
	if s.endedAs(StatusCancelled) {
		if err := j.finishCancelled(s, ended); err != nil {
			return err
		}
	}
	if j.Row.Length != len(entries) {
		j.saveForLists(s)
	}
	return nil
}

func (j journal) appendLateFact(s *state, fact *entry) error {
	if s.acceptsLate(fact) {
		fact.Call = s.calls[fact.Call].id // it may have been asked about again meanwhile
		s.apply(fact)
		return j.AppendExternal(fact)
	}
	if len(fact.calls) == 0 {
		return nil
	}

	// A late reply is not used, since the agent may have been asked again, but it was paid for.
	paid := &entry{
		ID:       fact.ID,
		Type:     entryModelFailed,
		At:       fact.At,
		Agent:    fact.Agent,
		Parent:   fact.Parent,
		Totals:   fact.Totals,
		Attempts: fact.Attempts,
		Late:     true,
		Detail:   "the reply came too late to be used",
		calls:    fact.calls,
	}
	if fact.Type == entryModelUsed {
		paid = fact
	}
	length := j.Row.Length
	if err := j.Append(paid); err != nil {
		return err
	}
	if j.Row.Length != length { // or else it was there already
		s.apply(paid)
		j.Save()
	}
	return nil
}
