package worker

import (
	"context"
	"time"

	"github.com/agx-framework/agx/internal/storage"
)

// useLocalQueue makes the table of runs the queue.
func (w *Worker) useLocalQueue() {
	w.run = func(ctx context.Context) error {
		wake, unsubscribe := w.db.Subscribe(storage.QueueTopic, 1)
		defer unsubscribe()
		w.dispatch(ctx, wake)
		return nil
	}
}

func (w *Worker) dispatch(ctx context.Context, wake <-chan string) {
	// tried holds each run's row as it was when last taken up, so that one that cannot be worked on waits for the next sweep.
	active, tried := map[string]bool{}, map[string]int64{}
	finished := make(chan string)
	var backlog []storage.Run // kept between turns, or a long queue would be read once for each run in it
	takeUp := func() (hasRoom bool) {
		for ; len(backlog) > 0 && len(active) < w.opts.Concurrency; backlog = backlog[1:] {
			if run := backlog[0]; !active[run.ID] && tried[run.ID] != run.Updated {
				active[run.ID], tried[run.ID] = true, run.Updated
				go func() {
					w.work(ctx, run.ID)
					finished <- run.ID
				}()
			}
		}
		return len(active) < w.opts.Concurrency
	}
	for tick := time.Tick(w.opts.Sweep); ctx.Err() == nil; {
		if takeUp() {
			backlog = w.dueLocally(ctx)
			takeUp()
		}
		select {
		case id := <-finished:
			delete(active, id)
		case <-tick:
			clear(tried)
			backlog = nil // older runs may have become due
		case <-wake:
		case <-ctx.Done():
		}
	}
	for range len(active) {
		<-finished
	}
}

func (w *Worker) dueLocally(ctx context.Context) (runs []storage.Run) {
	err := w.db.Read(ctx, func(tx *storage.Tx) error {
		runs = tx.DueRuns(w.runner.Teams())
		return nil
	})
	if err != nil && ctx.Err() == nil {
		w.opts.Logger.ErrorContext(ctx, "looking for runs", "error", err)
	}
	return runs
}
