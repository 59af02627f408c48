package storage

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// The table of runs says which are due, and a queue only tells the workers sooner than their next sweep would. On
// SQLite that is a notification. On PostgreSQL it is a job in River's tables, which package worker writes: if this
// package did, every program with a store would link River.
const (
	// QueueTopic is notified on SQLite when a run is enqueued.
	QueueTopic = "queue"
	// JobKind is the kind of River's jobs. Their arguments have the run's id under "run".
	JobKind = "agx_run"
)

// JobQueue adds a job for a run to a transaction. It must serve every team, and be safe for concurrent use.
type JobQueue func(ctx context.Context, tx *sql.Tx, run *Run) error

// AttachJobQueue has [Tx.Enqueue] write jobs from now on, for as long as the DB is open. The first queue stays: a later
// call changes nothing, so one worker cannot take another's place.
func (db *DB) AttachJobQueue(queue JobQueue) { db.jobQueue.CompareAndSwap(nil, &queue) }

// Enqueue offers a run to the workers, if the transaction commits. Offering it twice does no harm. On PostgreSQL with
// no job queue attached it does nothing, and the run waits for a worker's next sweep.
func (tx *Tx) Enqueue(run *Run) {
	if !tx.db.postgres {
		tx.Notify(QueueTopic)
	}
	queue := tx.db.jobQueue.Load()
	if queue == nil || tx.failed() {
		return
	}
	tx.fail((*queue)(tx.ctx, tx.sql, run))
}

const selectMayBeDue = selectRuns + " WHERE " + runMayBeDue + " AND managed = 1"

// DueRuns returns the managed runs of some teams that need a worker, oldest first: those that are queued, and those
// whose holder has gone.
func (tx *Tx) DueRuns(teams []string) []Run {
	return tx.dueAmong(selectMayBeDue+" ORDER BY seq", teams)
}

// DueRunsWithoutJob is [Tx.DueRuns] less the runs that have a job waiting. It needs River's tables.
func (tx *Tx) DueRunsWithoutJob(teams []string) []Run {
	// After a burst, when statistics are stale, NOT EXISTS may compare every run with every job. EXCEPT never does.
	const withoutJob = `id IN (SELECT id FROM agx_runs WHERE ` + runMayBeDue + `
		EXCEPT SELECT args->>'run' FROM river_job WHERE kind = '` + JobKind + `' AND state = 'available')`
	return tx.dueAmong(selectMayBeDue+" AND "+withoutJob+" ORDER BY seq", teams)
}

// dueAmong leaves out the runs that are held, which SQL alone cannot tell, and those of other teams.
func (tx *Tx) dueAmong(candidates string, teams []string) []Run {
	now := tx.Clock()
	return slices.DeleteFunc(tx.query(candidates).runs(), func(r Run) bool {
		return r.Held(now) || !slices.Contains(teams, r.Team)
	})
}

// queueLockPause is the pause between tries at the lock of MigrateJobQueue.
const queueLockPause = 50 * time.Millisecond

// MigrateJobQueue runs migrate, which makes the job queue's tables, while no other process does so. It gives up
// waiting when ctx ends. It is for PostgreSQL only.
func (db *DB) MigrateJobQueue(ctx context.Context, migrate func() error) error {
	conn, err := db.writer.connections.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()

	if err := awaitSessionLock(ctx, conn, queueMigrationLock); err != nil {
		return err
	}
	defer func() {
		// If this fails the connection is lost, which unlocks too.
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), "SELECT pg_advisory_unlock($1)", queueMigrationLock)
	}()
	return migrate()
}

// awaitSessionLock polls, because waiting inside PostgreSQL would hold a snapshot that the lock's holder may wait for.
func awaitSessionLock(ctx context.Context, conn *sql.Conn, lock int64) error {
	for {
		var locked bool
		err := conn.QueryRowContext(ctx, "SELECT pg_try_advisory_lock($1)", lock).Scan(&locked)
		if err != nil || locked {
			return err
		}
		if err := sleep(ctx, queueLockPause); err != nil {
			return err
		}
	}
}
