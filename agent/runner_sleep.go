package agent

import (
	"context"
	"time"

	"github.com/agx-framework/agx/internal/durable"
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
		if err := d.sleep(ctx); err != nil {
			return run, err
		}

		asleep := run
		d, run, err = r.resume(ctx, run.ID, ResumeOptions{})
		if run == nil && d == nil {
			return asleep, err
		}
		if d == nil {
			return run, err
		}
	}
}

// sleep is for a driver that has let its run go. It returns when that is due, or someone has written to it.
func (d *driver) sleep(ctx context.Context) error {
	if d.clock != nil {
		d.clock.Skip(d.untilWake())
		return ctx.Err()
	}
	notifications, unsubscribe := d.runner.db().Subscribe(durable.Topic(d.runID), 1)
	defer unsubscribe()
	due := d.alarm()
	polls := time.Tick(pollEvery)

	for !d.hasMovedOn(ctx) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-due:
			return nil
		case <-notifications:
		case <-polls:
		}
	}
	return nil
}

// hasMovedOn reports whether the run has changed since the driver's last commit. A store that fails may be back by the
// time that the run is due.
func (d *driver) hasMovedOn(ctx context.Context) (movedOn bool) {
	_ = d.runner.db().Read(ctx, func(tx *storage.Tx) error {
		row, err := tx.Run(storage.Scope{}, d.runID)
		movedOn = err != nil || row.Length != d.row.Length
		return nil
	})
	return movedOn
}
