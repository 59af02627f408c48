package batch

import (
	"context"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
)

// Cancel ends a batch for good, wherever it is running. The calls under way get Options.Grace, and their results are
// still stored. What a provider has is cancelled there, and Cancel waits for that, which may take some minutes, to
// collect the lines that were answered. If it is cut short, call it again.
//
// It fails with store.ErrConflict if the batch has completed.
func (r *Runner) Cancel(ctx context.Context, id string) (*Batch, error) {
	if _, err := findTable(ctx, r.store(), id); err != nil {
		return nil, err
	}
	if _, err := r.runs.Cancel(ctx, id); err != nil {
		return nil, err
	}
	if err := r.windUp(ctx, id, false); err != nil {
		return nil, err
	}
	return r.Get(ctx, id)
}

// windUp does for a cancelled batch what its run no longer can.
func (r *Runner) windUp(ctx context.Context, id string, noWait bool) error {
	t, err := findTable(ctx, r.store(), id)
	if err != nil {
		return err
	}
	rec, err := t.record(ctx)
	if err != nil || !rec.isAtProvider() {
		return err
	}
	if r.client == nil {
		return errs.Invalid("", "a provider has some of the batch, and the runner has no client to tell it")
	}
	return r.courierFor(ctx, t).windUp(ctx, noWait)
}

// courierFor returns one that works outside the run, and so submits nothing.
func (r *Runner) courierFor(ctx context.Context, t table) *courier {
	return &courier{table: t, client: r.client, allowed: flow.Allowance{Stopping: ctx}}
}
