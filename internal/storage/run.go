package storage

import (
	"database/sql"
	"fmt"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/process"
)

// Run is a row of agx_runs.
type Run struct {
	Seq, Conversation       int64
	ID, Owner, Team, Status string
	Created, Updated        int64
	// Length is the number of entries in its journal.
	Length            int
	IdempotencyKey    sql.NullString
	Imported, Managed bool
	// Holder, Epoch and LeaseUntil say who runs it, and until when on the database's clock.
	Holder            string
	Epoch, LeaseUntil int64

	saved indexed
}

// indexed is the part of a run that rarely changes.
type indexed struct {
	status            string
	imported, managed bool
}

// RunColumns are the columns that Run.Fields receives.
const RunColumns = "seq, conversation, id, owner, team, status, created_at, updated_at, length, idempotency_key, imported, managed, holder, epoch, lease_until"

// Fields returns the destinations for RunColumns.
func (r *Run) Fields() []any {
	return []any{
		&r.Seq, &r.Conversation, &r.ID, &r.Owner, &r.Team, &r.Status, &r.Created, &r.Updated, &r.Length,
		&r.IdempotencyKey, &r.Imported, &r.Managed, &r.Holder, &r.Epoch, &r.LeaseUntil,
	}
}

// Run returns a run that the scope sees, locked if the transaction writes.
func (tx *Tx) Run(scope Scope, id string) (*Run, error) {
	r := new(Run)
	if !tx.Query("SELECT "+RunColumns+" FROM agx_runs WHERE id = $1"+tx.ForUpdate(), Clean(id)).Row(r.Fields()...) || !scope.Sees(r.Owner) {
		return nil, fmt.Errorf("run %q: %w", id, ErrNotFound)
	}
	r.saved = indexed{r.Status, r.Imported, r.Managed}
	return r, nil
}

// Runs returns the runs that the rest of a SELECT picks.
func (tx *Tx) Runs(rest string, args ...any) []Run {
	var runs []Run
	var r Run
	tx.Query("SELECT "+RunColumns+" FROM agx_runs"+rest, args...).Each(func() { runs = append(runs, r) }, r.Fields()...)
	return runs
}

// InsertRun stores a new run.
func (tx *Tx) InsertRun(r *Run) {
	r.Seq = tx.Insert(`INSERT INTO agx_runs (conversation, id, owner, team, status, created_at, updated_at, length, idempotency_key, imported, managed, holder, epoch, lease_until)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		r.Conversation, r.ID, r.Owner, Clean(r.Team), Clean(r.Status), r.Created, r.Updated, r.Length, r.IdempotencyKey,
		Flag(r.Imported), Flag(r.Managed), r.Holder, r.Epoch, r.LeaseUntil)
}

// InsertEntry stores a journal's entry under a number, counted from 1. It reports false if the id is already there.
func (tx *Tx) InsertEntry(r *Run, number int, id string, body jsonx.Value) bool {
	return tx.Exec("INSERT INTO agx_entries (run, number, id, body) VALUES ($1, $2, $3, $4) ON CONFLICT (run, id) DO NOTHING",
		r.Seq, number, Clean(id), tx.Pack(r.Conversation, body)) == 1
}

// Entries returns at most limit of the entries that follow a number.
func (tx *Tx) Entries(r *Run, after, limit int) []jsonx.Value {
	return tx.Query("SELECT body FROM agx_entries WHERE run = $1 AND number > $2 AND number <= $3 ORDER BY number", r.Seq, after, after+limit).Bodies()
}

// SaveRun writes what can change in a run's row.
func (tx *Tx) SaveRun(r *Run) {
	r.Updated = Now()
	if r.saved == (indexed{r.Status, r.Imported, r.Managed}) { // leaving the status out spares its index a write
		tx.Exec("UPDATE agx_runs SET updated_at = $2, length = $3, holder = $4, epoch = $5, lease_until = $6 WHERE seq = $1",
			r.Seq, r.Updated, r.Length, r.Holder, r.Epoch, r.LeaseUntil)
		return
	}
	tx.Exec("UPDATE agx_runs SET updated_at = $2, length = $3, holder = $4, epoch = $5, lease_until = $6, status = $7, imported = $8, managed = $9 WHERE seq = $1",
		r.Seq, r.Updated, r.Length, r.Holder, r.Epoch, r.LeaseUntil, r.Status, Flag(r.Imported), Flag(r.Managed))
	r.saved = indexed{r.Status, r.Imported, r.Managed}
}

// Clock returns the time by which leases are judged. On PostgreSQL that is the server's, since machines' clocks differ.
func (tx *Tx) Clock() (now int64) {
	if !tx.Postgres {
		return Now()
	}
	tx.Query("SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)").Row(&now)
	return now
}

// Held reports whether a live process has the run. One that died on this machine is noticed at once.
func (r *Run) Held(now int64) bool {
	return r.Holder != "" && r.LeaseUntil > now && !process.Died(r.Holder)
}

// Queue offers a run to the workers, within a transaction.
type Queue func(tx *Tx, run *Run) error

// SetQueue sets where runs are offered. With no queue they wait for a worker's next sweep.
func (db *DB) SetQueue(q Queue) { db.queue.Store(&q) }

// Enqueue offers a run to the workers if the transaction commits.
func (tx *Tx) Enqueue(run *Run) {
	if q := tx.queue.Load(); q != nil && *q != nil && tx.Err == nil {
		tx.Err = (*q)(tx, run)
	}
}
