package worker

import (
	"context"
	"time"

	"github.com/agx-framework/agx/internal/storage"
)

// localQueue is the table of runs itself. It is the queue on SQLite, and where River's tables cannot be used. The
// worker reads it when this process queues a run, when a run of its own leaves room for another, when a delay ends, and
// at each sweep.
type localQueue struct{ worker *Worker }

func (q localQueue) serve(ctx context.Context) error {
	// Subscribing comes before the first read, so that no run can slip in between.
	enqueued, unsubscribe := q.worker.db.Subscribe(storage.QueueTopic, 1)
	defer unsubscribe()
	sweep := time.NewTicker(q.worker.opts.Sweep)
	defer sweep.Stop()

	d := &dispatcher{
		worker:   q.worker,
		inFlight: map[string]bool{},
		finished: make(chan string),
		tried:    map[string]int64{},
	}
	for ctx.Err() == nil {
		d.fill(ctx)
		select {
		case id := <-d.finished:
			delete(d.inFlight, id)
		case <-sweep.C:
			d.forget()
		case <-enqueued:
		case <-d.nextDue:
		case <-ctx.Done():
		}
	}

	for range len(d.inFlight) {
		<-d.finished
	}
	return nil
}

// dispatcher gives each due run a goroutine, up to the worker's concurrency. Only serve's goroutine uses it.
type dispatcher struct {
	worker *Worker
	// inFlight holds the ids of the runs being worked on. Each one's goroutine sends its id to finished.
	inFlight map[string]bool
	finished chan string
	// backlog holds the first of the due runs that there was no room for. Without it, the store would be read once for
	// each run of a long queue.
	backlog []storage.Run
	// tried holds each run's Updated from when it was last taken up. A run that is due again with the same one could
	// not be worked on. It waits for the next sweep, so that the worker does not spin on it.
	tried map[string]int64
	// nextDue receives when the next delayed run is due. It is nil until there has been one.
	nextDue <-chan time.Time
}

func (d *dispatcher) hasRoom() bool { return len(d.inFlight) < d.worker.opts.Concurrency }

// isTaken reports whether a run is being worked on, or has been tried as it is.
func (d *dispatcher) isTaken(run *storage.Run) bool {
	return d.inFlight[run.ID] || d.tried[run.ID] == run.Updated
}

// fill takes up runs while there is room: from the backlog, and once that is used up, from the store.
func (d *dispatcher) fill(ctx context.Context) {
	d.takeUpBacklog(ctx)
	if d.hasRoom() {
		d.backlog = d.readDue(ctx)
		d.takeUpBacklog(ctx)
	}
}

func (d *dispatcher) takeUpBacklog(ctx context.Context) {
	for len(d.backlog) > 0 && d.hasRoom() {
		run := d.backlog[0]
		d.backlog = d.backlog[1:]
		if d.isTaken(&run) {
			continue
		}

		d.inFlight[run.ID] = true
		d.tried[run.ID] = run.Updated
		go func() {
			d.worker.work(ctx, run.ID)
			d.finished <- run.ID
		}()
	}
}

// forget has the next fill start afresh. Runs that are older than the backlog may have become due, and go first.
func (d *dispatcher) forget() {
	clear(d.tried)
	d.backlog = nil
}

func (d *dispatcher) readDue(ctx context.Context) []storage.Run {
	w := d.worker
	var runs []storage.Run
	err := w.db.Read(ctx, func(tx *storage.Tx) error {
		// This comes first, so that a run cannot become due between the two unseen.
		if wait, found := tx.NextDue(w.versions); found {
			d.nextDue = time.After(wait)
		}
		runs = tx.DueRuns(storage.DueFilter{Versions: w.versions, Skip: d.isTaken, Enough: w.opts.Concurrency})
		return nil
	})
	if err != nil && ctx.Err() == nil {
		w.opts.Logger.ErrorContext(ctx, "looking for runs", "error", err)
	}
	return runs
}
