package storage

import (
	"time"

	"github.com/agx-framework/agx/internal/process"
)

// Clock returns the time by which leases are judged, in the unit of [Now]. On PostgreSQL it is the server's, since the
// clocks of machines differ, and asking costs a statement.
func (tx *Tx) Clock() (now int64) {
	if !tx.db.postgres {
		return Now()
	}
	tx.query("SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)").row(&now)
	return now
}

// Held reports whether a live process has the run, at a time from [Tx.Clock]. A holder that died on this machine is
// noticed at once, and any other when its lease lapses.
func (r *Run) Held(now int64) bool {
	return r.Holder != "" && r.LeaseUntil > now && !process.Died(r.Holder)
}

// MayBeHeld is [Run.Held] for a worker that would take the run over. An outage of the store makes every lease lapse, so
// after one the holders are given a moment to renew. Their model calls would otherwise be paid for twice.
func (tx *Tx) MayBeHeld(r *Run, now int64) bool {
	return r.Held(now) || (r.Holder != "" && tx.db.isRecovering() && !process.Died(r.Holder))
}

// RenewLease makes the lease with an epoch last for a term from now, and returns the length of the run's journal. A
// lease that has lapsed can be renewed, as long as nobody has taken the run over. If somebody has, or the run was
// released or deleted, it changes nothing and reports false.
func (tx *Tx) RenewLease(runID string, epoch int64, term time.Duration) (length int, renewed bool) {
	const statement = `UPDATE agx_runs SET lease_until = $3
		WHERE id = $1 AND epoch = $2 AND holder <> '' RETURNING length`
	until := tx.Clock() + term.Microseconds()
	renewed = tx.query(statement, runID, epoch, until).row(&length)
	return length, renewed
}
