package storage

import (
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// The statuses of a run that has not ended, as package agent spells them. Any other status is that of a run that has.
const (
	RunQueued  = "queued"
	RunRunning = "running"
	RunWaiting = "waiting"
)

// The statuses of a run that has ended for good.
const (
	runCompleted = "completed"
	runCancelled = "cancelled"
)

// runIsOpen is a condition with literals and not arguments, so that PostgreSQL's planner knows how many rows it picks.
const runIsOpen = "status IN ('" + RunQueued + "', '" + RunRunning + "', '" + RunWaiting + "')"

// Run is a row of agx_runs. Changes to it are stored by [Tx.SaveRun].
type Run struct {
	// Seq is the row's number, which grows with each new run. It is 0 until the run is inserted.
	Seq int64
	// Conversation is the Seq of the conversation that the run writes to.
	Conversation int64
	// ID is the name by which users know it, and is unique across owners.
	ID     string
	Owner  string
	Team   string
	Status string
	// Created and Updated are times as [Now] gives them.
	Created, Updated int64
	// Length is the number of entries in its journal.
	Length int
	// IdempotencyKey is unique among the owner's runs, if it is set. It must be [Clean].
	IdempotencyKey sql.NullString
	// Imported says that the run came from an export, and has not been resumed here.
	Imported bool
	// Managed says that workers carry it on, and not the process that started it.
	Managed bool
	// Holder names the process that has the lease, or is empty.
	Holder string
	// Epoch is the number of the latest lease.
	Epoch int64
	// LeaseUntil is when that lease lapses, on [Tx.Clock].
	LeaseUntil int64
	// Due is the time, on that clock, before which workers leave a queued or waiting run alone. If it is 0, a queued
	// run is due at once, and a waiting one never.
	Due int64
	// TeamVersion says which definition of its team it last went on under. It is empty if version 1 started it.
	TeamVersion string
	// History is how many messages its conversation had before it. It is for [Tx.InsertRun] to store, and is not loaded.
	History int
	// Details is for [Tx.InsertRun] to store, and is not loaded. See run_summary.go.
	Details jsonx.Value
	// Summary is for [Tx.SaveRun] to store unless it is empty, and is not loaded. See run_summary.go.
	Summary jsonx.Value

	// stored is what the database is known to hold of the fields that seldom change.
	stored seldomChanged
}

type seldomChanged struct {
	status, holder, teamVersion string
	imported, managed           bool
	epoch, leaseUntil, due      int64
}

func (r *Run) seldomChanged() seldomChanged {
	return seldomChanged{
		status: r.Status, holder: r.Holder, teamVersion: r.TeamVersion,
		imported: r.Imported, managed: r.Managed,
		epoch: r.Epoch, leaseUntil: r.LeaseUntil, due: r.Due,
	}
}

// IsOpen reports whether the run has not ended.
func (r *Run) IsOpen() bool { return isOpen(r.Status) }

func isOpen(status string) bool {
	return status == RunQueued || status == RunRunning || status == RunWaiting
}

// runColumns names the columns that Run.destinations receives.
const runColumns = `seq, conversation, id, owner, team, status, created_at, updated_at, length,
	idempotency_key, imported, managed, holder, epoch, lease_until, due_at, team_version`

const selectRuns = "SELECT " + runColumns + " FROM agx_runs"

func (r *Run) destinations() []any {
	return []any{
		&r.Seq, &r.Conversation, &r.ID, &r.Owner, &r.Team, &r.Status, &r.Created, &r.Updated, &r.Length,
		&r.IdempotencyKey, &r.Imported, &r.Managed, &r.Holder, &r.Epoch, &r.LeaseUntil, &r.Due, &r.TeamVersion,
	}
}

// run returns the only row of a query that begins with selectRuns, or nil.
func (q query) run() *Run {
	r := new(Run)
	found := q.row(r.destinations()...)
	if !found {
		return nil
	}
	r.stored = r.seldomChanged()
	return r
}

// runs returns the rows of a query that begins with selectRuns.
func (q query) runs() []Run {
	var all []Run
	var r Run
	q.each(r.destinations(), func() {
		r.stored = r.seldomChanged()
		all = append(all, r)
	})
	return all
}

// Run returns the run with an id, or ErrNotFound if the scope sees none. In a writing transaction the row is locked,
// which no other method that returns runs does.
func (tx *Tx) Run(scope Scope, id string) (*Run, error) {
	r := tx.query(selectRuns+" WHERE id = $1"+tx.forUpdate(), Clean(id)).run()
	if r == nil || !scope.Sees(r.Owner) {
		return nil, fmt.Errorf("run %q: %w", id, ErrNotFound)
	}
	return r, nil
}

// RunByIdempotencyKey returns the run that an owner started with a key, or nil.
func (tx *Tx) RunByIdempotencyKey(owner, key string) *Run {
	return tx.query(selectRuns+" WHERE owner = $1 AND idempotency_key = $2", owner, Clean(key)).run()
}

// OpenRun returns a run of the conversation that has not ended, or nil.
func (tx *Tx) OpenRun(c *Conversation) *Run {
	return tx.query(selectRuns+" WHERE conversation = $1 AND "+runIsOpen+" LIMIT 1", c.Seq).run()
}

// CheckNotBusy fails with ErrConflict while a run has more to add to a conversation. Its turns are added when it ends,
// and a cancelled tool's result when that does, so a message would land before them, as if the agent had seen it.
func (tx *Tx) CheckNotBusy(c *Conversation) error {
	run := tx.LastRun(c)
	switch {
	case run == nil || run.Imported:
		return nil
	case run.IsOpen():
		const format = "run %s of this conversation is %s, and would not see the message; wait for it to end, or cancel it"
		return Conflictf(format, run.ID, run.Status)
	case tx.holdsOf(run).Halfway:
		return HalfwayConflict(run)
	}
	return tx.checkNoLiveAttempt(run)
}

// HalfwayConflict says why the conversation of a run that is [Holds.Halfway] does not go on.
func HalfwayConflict(r *Run) error {
	return Conflictf("run %s is %s with a workflow that is not done; resume it, or cancel it", r.ID, r.Status)
}

// LaterRun returns a run that began after r in the same conversation, or nil. To keep one from starting meanwhile, lock
// the conversation first.
func (tx *Tx) LaterRun(r *Run) *Run {
	return tx.query(selectRuns+" WHERE conversation = $1 AND seq > $2 LIMIT 1", r.Conversation, r.Seq).run()
}

// LastRun returns a conversation's newest run, or nil.
func (tx *Tx) LastRun(c *Conversation) *Run {
	return tx.query(selectRuns+" WHERE conversation = $1 ORDER BY seq DESC LIMIT 1", c.Seq).run()
}

// RunBefore returns the run that came just before one in its conversation, or nil.
func (tx *Tx) RunBefore(r *Run) *Run {
	const earlier = " WHERE conversation = $1 AND seq < $2 ORDER BY seq DESC LIMIT 1"
	return tx.query(selectRuns+earlier, r.Conversation, r.Seq).run()
}

// RunWithEntry returns the run of r's conversation whose journal has an entry with an id, or nil.
func (tx *Tx) RunWithEntry(r *Run, id string) *Run {
	const hasEntry = ` WHERE conversation = $1
		AND EXISTS (SELECT 1 FROM agx_entries e WHERE e.run = agx_runs.seq AND e.id = $2) LIMIT 1`
	return tx.query(selectRuns+hasEntry, r.Conversation, Clean(id)).run()
}

// RunsOf returns a conversation's runs, oldest first.
func (tx *Tx) RunsOf(c *Conversation) []Run {
	return tx.query(selectRuns+" WHERE conversation = $1 ORDER BY seq", c.Seq).runs()
}

// RunFilter picks runs. A zero field picks all.
type RunFilter struct {
	Scope Scope
	// Status is a status as it is stored. A run whose holder has gone is still RunRunning: see [Run.Held].
	Status string
	Team   string
	// Teams, unless it is empty, leaves out the runs of all other teams.
	Teams []string
	// Owner leaves out the runs of all other owners. Scope holds even so.
	Owner string
	// Since and Until bound the time at which a run was created. Until is exclusive.
	Since, Until time.Time
	// Search finds the newest messages only if [DB.UpdateSearchIndex] has been called since they were stored.
	Search Search
	// Before picks the runs that are older than the one with this id, and none if there is no such run.
	Before string
	Limit  int
}

// ListRuns returns the runs that a filter picks, the newest first.
func (tx *Tx) ListRuns(f RunFilter) []Run {
	var w where
	w.seenBy(f.Scope)
	if f.Owner != "" {
		w.seenBy(OwnedBy(f.Owner))
	}
	w.during("created_at", f.Since, f.Until)
	newestFirst := "seq DESC"
	if f.Status != "" {
		newestFirst = tx.pickStatus(&w, f.Status)
	}
	if f.Team != "" {
		w.and("team = ?", Clean(f.Team))
	}
	if len(f.Teams) > 0 {
		var teams []string
		for _, team := range f.Teams {
			teams = append(teams, w.bind(Clean(team)))
		}
		w.and("team IN (" + strings.Join(teams, ", ") + ")")
	}
	if f.Before != "" {
		w.and("seq < (SELECT seq FROM agx_runs WHERE id = ?)", Clean(f.Before))
	}
	if f.Search != nil {
		w.and("seq IN (" + tx.runsWith(&w, f.Search) + ")")
	}

	statement := selectRuns + w.clause() + " ORDER BY " + newestFirst
	if f.Limit > 0 {
		statement += " LIMIT " + w.bind(f.Limit)
	}
	return tx.query(statement, w.args...).runs()
}

// pickStatus adds the condition that a run has a status, in the form in which each engine finds the few runs with one
// among the many with another. It returns the order that goes with it.
func (tx *Tx) pickStatus(w *where, status string) (newestFirst string) {
	switch {
	case tx.db.postgres && isOpen(status):
		// Once many runs sleep, the planner expects to meet one soon among the newest of all, though they may be the
		// oldest. A range keeps the status in the order, which only an index of statuses can then give.
		w.and("status BETWEEN '" + status + "' AND '" + status + "'")
		return "status DESC, seq DESC"
	case tx.db.postgres || status == runCompleted:
		w.and("status = ?", Clean(status))
	default:
		// SQLite keeps no statistics, and must be told that few runs have not completed.
		w.and("likelihood(status = ?, 0.000001)", Clean(status))
	}
	return "seq DESC"
}

// InsertRun stores a new run as it is, and sets its Seq.
func (tx *Tx) InsertRun(r *Run) {
	const statement = `INSERT INTO agx_runs (conversation, id, owner, team, status, created_at, updated_at, length,
		idempotency_key, imported, managed, holder, epoch, lease_until, own_epoch, team_version, history, details)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $13, $15, $16, $17)`
	details := tx.pack(r.Conversation, r.Details)
	r.Seq = tx.insert(statement,
		r.Conversation, r.ID, r.Owner, Clean(r.Team), Clean(r.Status), r.Created, r.Updated, r.Length,
		r.IdempotencyKey, flag(r.Imported), flag(r.Managed), r.Holder, r.Epoch, r.LeaseUntil, r.TeamVersion, r.History,
		details)
}

// SaveReach notes that a run has just added to its conversation, so that no later message counts for it in a search.
func (tx *Tx) SaveReach(r *Run, c *Conversation) {
	tx.exec("UPDATE agx_runs SET reach = $2 WHERE seq = $1", r.Seq, c.Length)
}

// SaveRun sets a run's Updated to now, and writes all that can change. The run must have come from [Tx.Run] or
// [Tx.InsertRun] in this transaction.
func (tx *Tx) SaveRun(r *Run) {
	const setProgress = "UPDATE agx_runs SET updated_at = $2, length = $3, summary = coalesce($4, summary)"
	r.Updated = Now()
	summary := sql.Null[[]byte]{V: tx.pack(r.Conversation, r.Summary), Valid: len(r.Summary) > 0}

	if r.stored == r.seldomChanged() { // fast path: it spares the index of statuses a write, and the fence a check
		tx.exec(setProgress+" WHERE seq = $1", r.Seq, r.Updated, r.Length, summary)
		return
	}
	const setRest = `, status = $5, imported = $6, managed = $7, holder = $8, epoch = $9, own_epoch = $9,
		lease_until = $10, due_at = $11, team_version = $12`
	tx.exec(setProgress+setRest+" WHERE seq = $1", r.Seq, r.Updated, r.Length, summary,
		Clean(r.Status), flag(r.Imported), flag(r.Managed), r.Holder, r.Epoch, r.LeaseUntil, r.Due, r.TeamVersion)
	r.stored = r.seldomChanged()
}
