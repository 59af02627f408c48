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

const selectMayBeDue = selectRuns + " WHERE " + runMayBeDue + " AND managed = 1 AND due_at <= $1"

// DueRuns returns the managed runs that need a worker, oldest first: those that are queued and not delayed, those that
// wait for a time that has come, and those whose holder has gone. Versions holds the worker's teams, as for
// [Tx.AnnounceWorker].
func (tx *Tx) DueRuns(versions map[string]string) []Run {
	return tx.dueAmong(selectMayBeDue+" ORDER BY seq", versions)
}

// DueRunsWithoutJob is [Tx.DueRuns] less the runs that have a job waiting. It needs River's tables.
func (tx *Tx) DueRunsWithoutJob(versions map[string]string) []Run {
	// After a burst, when statistics are stale, NOT EXISTS may compare every run with every job. EXCEPT never does.
	const withoutJob = `id IN (SELECT id FROM agx_runs WHERE ` + runMayBeDue + `
		EXCEPT SELECT args->>'run' FROM river_job
		WHERE ` + jobIsOurs + ` AND (state = 'available' OR ` + jobIsNear + `))`
	return tx.dueAmong(selectMayBeDue+" AND "+withoutJob+" ORDER BY seq", versions)
}

// dueAmong leaves out the runs that are held, which SQL alone cannot tell, and those that are for other workers.
func (tx *Tx) dueAmong(candidates string, versions map[string]string) []Run {
	served := map[string]map[string]bool{}
	now := tx.Clock()

	return slices.DeleteFunc(tx.query(candidates, now).runs(), func(r Run) bool {
		own, hasTeam := versions[r.Team]
		if !hasTeam || tx.MayBeHeld(&r, now) {
			return true
		}
		if own == r.TeamVersion {
			return false
		}
		if served[r.Team] == nil {
			served[r.Team] = tx.ServedVersions(r.Team)
		}
		return served[r.Team][r.TeamVersion]
	})
}

// NextDue returns how long it is until the next delayed or waiting run is due, if there is one.
func (tx *Tx) NextDue() (wait time.Duration, found bool) {
	const statement = "SELECT min(due_at) FROM agx_runs WHERE " + runIsOpen + " AND due_at > $1"
	now := tx.Clock()
	var due sql.NullInt64
	tx.query(statement, now).row(&due)
	return time.Duration(due.Int64-now) * time.Microsecond, due.Valid
}
