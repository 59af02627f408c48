package worker

import (
	"context"
	"sync"
	"time"

	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/storage"
)

const (
	// announceEvery is how often a worker says which teams it has, and announceTerm for how long that holds.
	announceEvery = 5 * time.Second
	announceTerm  = 3 * announceEvery
)

// announce tells other workers which versions of the teams this one has, so that they leave it the runs of those. When
// ctx ends it takes that back, before it has drained. The function that it returns does so too, and waits for it.
func (w *Worker) announce(ctx context.Context) (withdraw func()) {
	id := ids.UUID()
	ctx, stop := context.WithCancel(ctx)
	say := func(versions map[string]string) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), announceEvery)
		defer cancel()
		// If this fails, another worker may take a run that this one could have had, or wait one term longer to.
		_ = w.db.Write(ctx, func(tx *storage.Tx) error {
			tx.AnnounceWorker(id, versions, announceTerm)
			return nil
		})
	}
	say(w.versions)

	var announcing sync.WaitGroup
	announcing.Go(func() {
		ticks := time.Tick(announceEvery)
		for {
			select {
			case <-ticks:
				say(w.versions)
			case <-ctx.Done():
				say(nil)
				return
			}
		}
	})
	return func() {
		stop()
		announcing.Wait()
	}
}
