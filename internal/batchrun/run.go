package batchrun

import (
	"context"
	"time"

	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// BusyPause is how often a run is looked at while another process has it.
const BusyPause = 250 * time.Millisecond

// Sleep waits, or returns the context's error if that ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// RunByKey returns the id of the run that the store's owner has started with an idempotency key, or "".
func RunByKey(ctx context.Context, st *store.Store, key string) (id string, err error) {
	if key == "" {
		return "", nil
	}
	err = storage.Of(st).Read(ctx, func(tx *storage.Tx) error {
		if run := tx.RunByIdempotencyKey(storage.Clean(storage.ScopeOf(st).Owner), key); run != nil {
			id = run.ID
		}
		return nil
	})
	return id, err
}
