package agent

import (
	"context"
	"slices"
	"time"

	"github.com/agx-framework/agx/internal/durable"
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
	d.state.renameIfAskedAgain(e)
	d.state.apply(stamped(e))
}

// commit tries to make the batch durable, and reports whether the planned jobs may start. If they may not,
// and there is no error, either the state has been brought up to date for planning again, or the driver is fenced.
func (d *driver) commit(ctx context.Context) (committed bool, err error) {
	batch := d.batch
	batch.Release = string(d.releaseAs())
	batch.Summary = d.state.storedStanding(d.runID)
	batch.Delay = d.dueIn()
	switch ended := d.state.ended; {
	case ended != nil && batch.Release == string(ended.Status):
		batch.Also = d.addingToConversation(ended.Status)
	case d.state.inConversation > d.inConversation: // the prompt has come through the inbox
		batch.Also = d.addingToConversation(StatusRunning)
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
		d.reviseExecutions()
		d.batch = durable.Batch[*entry]{}
		d.announce(ctx, result.Journal[len(result.Journal)-result.New:])
		if d.lease.TooNew() != nil {
			d.stopModels()
		}
		return false, nil
	}
	d.confirmExecutions()
	d.row = result.Row
	d.batch = durable.Batch[*entry]{}
	d.announce(ctx, batch.Entries())
	return true, nil
}

func (d *driver) addingToConversation(status Status) func(durable.Journal[*entry]) {
	return func(j durable.Journal[*entry]) {
		journal{j}.addToConversation(d.state.lead().messages[d.inConversation:d.state.inConversation], status)
	}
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
	case d.leaving || d.state.delay != nil:
		return StatusQueued
	case !d.wakeAt.IsZero() && !slices.ContainsFunc(d.state.waitingCalls(), d.isWanted):
		return StatusQueued
	}
	return StatusWaiting
}

// dueIn returns how long the workers are to leave the run alone once it is let go, or 0.
func (d *driver) dueIn() time.Duration {
	switch {
	case d.state.delay != nil:
		return d.state.delay.wait()
	case d.wakeAt.IsZero() || d.isWindingUp():
		return 0
	}
	return d.untilWake()
}

// announce tells the listeners of entries that are now durable, and are the last ones that the state has.
func (d *driver) announce(ctx context.Context, entries []*entry) {
	d.inConversation = d.state.inConversation
	before := d.state.length - len(entries)
	for i, e := range entries {
		d.events.sendDurable(e, before+i+1)
		if e.Type == entryWaiting {
			d.tellOfWait(ctx, e)
		}
	}
}

// announceKeptWaits is for a fork's first driver. Whoever was told of those waits has only the first run's id.
func (d *driver) announceKeptWaits(ctx context.Context) {
	if d.state.started.CopiedFrom == "" || d.row.Epoch > 1 {
		return
	}
	for _, c := range d.state.waitingCalls() {
		d.tellOfWait(ctx, c.waiting)
	}
}

func (d *driver) tellOfWait(ctx context.Context, waiting *entry) {
	if onWait := d.runner.hooks.OnWait; onWait != nil {
		d.panics.guard("OnWait", func() { onWait(ctx, waiting.waiting(d.runID)) })
	}
}
