package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// River's tables may be shared with another program, so AGX never leads River's clients: a leader schedules, rescues
// and deletes everyone's jobs by its own settings. What AGX's jobs need of that is here, and touches no others. All of
// it is for PostgreSQL only.

// ErrForeignQueue says that River's tables are there, but that AGX can neither use them as they are nor change them.
var ErrForeignQueue = errors.New("the tables of River in the store's schema cannot be used")

// JobTables is the queue library's means to make its tables, in the transaction and the schema that it is given.
type JobTables interface {
	// AreWhole reports whether every migration has been applied.
	AreWhole(ctx context.Context, tx *sql.Tx, schema string) (bool, error)
	// MigrateOnce applies the next migration.
	MigrateOnce(ctx context.Context, tx *sql.Tx, schema string) error
}

// MakeJobTables makes the job queue's tables beside the store's, unless they are there. It never changes tables that it
// did not begin, and fails with ErrForeignQueue if those are out of date or closed to this role.
//
// Each migration has a transaction of its own, which also holds the lock that makes processes take turns. So it needs
// one connection, and leaves nothing locked if the process dies.
func (db *DB) MakeJobTables(ctx context.Context, tables JobTables) error {
	var whole bool
	err := db.Read(ctx, func(tx *Tx) (err error) {
		whole, err = tx.hasJobTables(tables)
		return err
	})
	for err == nil && !whole {
		err = db.Write(ctx, func(tx *Tx) (err error) {
			whole, err = tx.extendJobTables(tables)
			return err
		})
	}
	return err
}

// selectJobRights says whether the role has the rights that a worker needs. It is NULL if River has no tables.
const selectJobRights = `SELECT bool_and(CASE c.relkind
		WHEN 'S' THEN has_sequence_privilege(c.oid, privilege) ELSE has_table_privilege(c.oid, privilege) END)
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN (VALUES
		('river_migration', 'SELECT'), ('river_job_id_seq', 'USAGE, UPDATE'),
		('river_job', 'SELECT'), ('river_job', 'INSERT'), ('river_job', 'UPDATE'), ('river_job', 'DELETE'),
		('river_queue', 'SELECT'), ('river_queue', 'INSERT'), ('river_queue', 'UPDATE')
	) needed (name, privilege) ON c.relname = needed.name
	WHERE n.nspname = current_schema()`

// hasJobTables reports whether the tables are ready for use. It is no error that AGX has yet to make or finish them.
func (tx *Tx) hasJobTables(tables JobTables) (whole bool, err error) {
	var mayUse sql.NullBool
	tx.query(selectJobRights).row(&mayUse)
	if !mayUse.Valid || tx.query("SELECT 1 FROM agx_queue_setup").exists() {
		return false, nil
	}
	if !mayUse.Bool {
		return false, fmt.Errorf("%w: this role may not write to them", ErrForeignQueue)
	}

	whole, err = tables.AreWhole(tx.ctx, tx.onServer(), tx.schema())
	if err == nil && !whole {
		return false, fmt.Errorf("%w: another program has them at an older version", ErrForeignQueue)
	}
	return whole, err
}

// extendJobTables applies one migration, if one is left, and reports whether the tables are then whole.
func (tx *Tx) extendJobTables(tables JobTables) (whole bool, err error) {
	tx.takeTurns(queueMigrationLock)
	whole, err = tx.hasJobTables(tables)
	if err != nil || whole {
		return whole, err
	}

	schema := tx.schema()
	tx.exec("DELETE FROM agx_queue_setup")
	if err := tables.MigrateOnce(tx.ctx, tx.onServer(), schema); err != nil {
		return false, err
	}
	whole, err = tables.AreWhole(tx.ctx, tx.onServer(), schema)
	if !whole {
		tx.exec("INSERT INTO agx_queue_setup VALUES ($1)", Now())
	}
	return whole, err
}

const selectSchema = "SELECT coalesce(current_schema(), '')"

func (tx *Tx) schema() (name string) {
	tx.query(selectSchema).row(&name)
	return name
}

// JobSchema returns the schema that the queue's statements must name, or "" if they find it by themselves. Behind a
// pooler, only a transaction has the URL's search path.
func (db *DB) JobSchema(ctx context.Context) (string, error) {
	var outside, inside string
	if err := db.Pool().QueryRowContext(ctx, selectSchema).Scan(&outside); err != nil {
		return "", err
	}
	err := db.Read(ctx, func(tx *Tx) error {
		inside = tx.schema()
		return nil
	})
	if inside == outside {
		return "", err
	}
	return inside, err
}

// JobLookAhead is how long before its time a scheduled job is made available. It is still not given out any sooner.
const JobLookAhead = time.Second

// Conditions on River's jobs.
const (
	jobIsOurs = "kind = '" + JobKind + "'"
	// jobIsNear goes with a condition on the queue. It names every priority that River has, since its index has the
	// priority before the time. Without them all of the queue's scheduled jobs would be read.
	jobIsNear = `state = 'scheduled' AND priority IN (1, 2, 3, 4)
		AND scheduled_at <= now() + interval '1 second'` // JobLookAhead
)

// ReleaseScheduledJobs makes the jobs available whose time is near, in queues that are AGX's own. Any number of workers
// may do so at once.
func (tx *Tx) ReleaseScheduledJobs(queues []string) {
	tx.exec(`UPDATE river_job SET state = 'available' WHERE id = ANY (ARRAY(
		SELECT id FROM river_job WHERE queue = ANY ($1) AND `+jobIsNear+` FOR UPDATE SKIP LOCKED))`, queues)
}

// DeleteOldJobs deletes some of the jobs that ended longer ago than keep, or whose worker has been silent for longer
// than stuck. It reports whether there may be more.
func (tx *Tx) DeleteOldJobs(keep, stuck time.Duration) (more bool) {
	const batch = 5000
	const statement = `DELETE FROM river_job WHERE id = ANY (ARRAY(SELECT id FROM river_job WHERE ` + jobIsOurs + ` AND (
			state IN ('cancelled', 'completed', 'discarded') AND finalized_at < now() - make_interval(secs => $1)
			OR state = 'running' AND attempted_at < now() - make_interval(secs => $2))
		LIMIT $3 FOR UPDATE SKIP LOCKED))`
	return tx.exec(statement, keep.Seconds(), stuck.Seconds(), batch) == batch
}
