package agent

import (
	"context"
	"errors"
	"time"

	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/storage"
)

// driveThroughSleeps is drive for Run and Resume. No worker will wake a run that is not managed, so its caller waits
// for it, though with no lease.
func (r *Runner) driveThroughSleeps(ctx context.Context, d *driver, onEvent func(Event)) (*Run, error) {
	for {
		run, err := d.drive(ctx, onEvent)
		if err != nil || run.Status != StatusQueued || d.row.Managed || d.wakeAt.IsZero() {
			return run, err
		}
		if d.clock != nil {
			d.clock.Skip(d.untilWake())
		}

		d, run, err = r.resumeWhenDue(ctx, run)
		if d == nil {
			return run, err
		}
	}
}

// resumeWhenDue returns as resume does, but with the run as it fell asleep if there is no later word of it.
// Another caller may be waiting for the same run. Whichever is second goes on waiting.
func (r *Runner) resumeWhenDue(ctx context.Context, asleep *Run) (*driver, *Run, error) {
	notifications, unsubscribe := r.db().Subscribe(durable.Topic(asleep.ID), 1)
	defer unsubscribe()
	for ctx.Err() == nil {
		wait := r.untilFree(ctx, asleep.ID)
		if wait > 0 {
			select {
			case <-ctx.Done():
			case <-notifications:
			case <-time.After(min(wait, pollEvery)):
			}
			continue
		}

		d, run, err := r.resume(ctx, asleep.ID, ResumeOptions{unlessEnded: true})
		switch {
		case d != nil || run != nil:
			return d, run, err
		case !errors.Is(err, ErrBusy):
			return nil, asleep, err
		}
	}
	return nil, asleep, ctx.Err()
}

// untilFree returns how long to wait before looking at a sleeping run again, or 0 if it is to be resumed.
func (r *Runner) untilFree(ctx context.Context, id string) (wait time.Duration) {
	err := r.db().Read(ctx, func(tx *storage.Tx) error {
		row, err := tx.Run(storage.Scope{}, id)
		switch {
		case err != nil:
			return err
		case row.Status == storage.RunRunning && row.Held(tx.Clock()):
			wait = pollEvery
		case row.Status == storage.RunQueued && flow.ClockFrom(ctx) == nil:
			wait = max(time.Duration(row.Due-tx.Clock()), 0) * time.Microsecond
		}
		return nil
	})
	if r.db().IsOutage(err) {
		return pollEvery
	}
	return wait
}
