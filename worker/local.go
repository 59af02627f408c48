package worker

import (
	"context"
	"time"

	"github.com/agx-framework/agx/internal/storage"
)

// useLocalQueue makes the table of runs the queue.
func (w *Worker) useLocalQueue() {
	wake := make(chan struct{}, 1)
	w.db.SetQueue(func(tx *storage.Tx, _ *storage.Run) error {
		tx.OnCommit(func() {
			select {
			case wake <- struct{}{}:
			default:
			}
		})
		return nil
	})
	w.run = func(ctx context.Context) error {
		w.dispatch(ctx, wake)
		return nil
	}
}

func (w *Worker) dispatch(ctx context.Context, wake <-chan struct{}) {
	// tried holds each run's row as it was when last taken up, so that one that cannot be worked on waits for the next sweep.
	active, tried := map[string]bool{}, map[string]int64{}
	finished := make(chan string)
	for tick := time.Tick(w.opts.Sweep); ctx.Err() == nil; {
		for _, run := range w.dueLocally(ctx, len(active) < w.opts.Concurrency) {
			if !active[run.ID] && tried[run.ID] != run.Updated && len(active) < w.opts.Concurrency {
				active[run.ID], tried[run.ID] = true, run.Updated
				go func() {
					w.work(ctx, run.ID)
					finished <- run.ID
				}()
			}
		}
		select {
		case id := <-finished:
			delete(active, id)
		case <-tick:
			clear(tried)
		case <-wake:
		case <-ctx.Done():
		}
	}
	for range len(active) {
		<-finished
	}
}

func (w *Worker) dueLocally(ctx context.Context, hasRoom bool) (runs []storage.Run) {
	if !hasRoom {
		return nil
	}
	err := w.db.Read(ctx, func(tx *storage.Tx) error {
		runs = w.due(tx, "")
		return nil
	})
	if err != nil && ctx.Err() == nil {
		w.opts.Logger.ErrorContext(ctx, "looking for runs", "error", err)
	}
	return runs
}
