package storage

import (
	"context"
	"database/sql"
	"time"
)

// The table of runs says which are due, and a queue only tells the workers sooner than their next sweep would. On
// SQLite that is a notification. On PostgreSQL it is a job in River's tables, which package worker writes: if this
// package did, every program with a store would link River.
const (
	// QueueTopic is notified when a run is enqueued, unless a job is written for it.
	QueueTopic = "queue"
	// JobKind is the kind of River's jobs. Their arguments have the run's id under "run".
	JobKind = "agx_run"
)

// JobQueue adds a job for a run to a transaction, to be given out at a time, or at once if that is zero. It must serve
// every team, and be safe for concurrent use.
type JobQueue func(ctx context.Context, tx *sql.Tx, run *Run, at time.Time) error

// AttachJobQueue has [Tx.Enqueue] write jobs from now on, for as long as the DB is open. The first queue stays: a later
// call changes nothing, so one worker cannot take another's place.
func (db *DB) AttachJobQueue(queue JobQueue) { db.jobQueue.CompareAndSwap(nil, &queue) }

// Enqueue offers a run to the workers after a delay, if the transaction commits. Offering it twice does no harm. On
// PostgreSQL with no job queue attached, the run may have to wait for a worker's next sweep.
func (tx *Tx) Enqueue(run *Run, delay time.Duration) {
	queue := tx.db.jobQueue.Load()
	if queue == nil {
		tx.Notify(QueueTopic)
		return
	}

	var at time.Time
	if delay > 0 { // on the clock that says when the run is due, or its job might come too soon and be wasted
		at = Time(tx.Clock()).Add(delay)
	}
	if !tx.failed() {
		tx.fail((*queue)(tx.ctx, tx.onServer(), run, at))
	}
}
