package storage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// On PostgreSQL a migration needs tables to itself, while processes of the version before go on using them. As long as
// it waits for a table, all who come after it wait too. So it waits only briefly, lets go, leaves the others alone for
// twice as long, and tries again.
const (
	firstLockWait = 100 * time.Millisecond
	// longestLockWait is above the second after which PostgreSQL ends a deadlock, or has an autovacuum give way.
	longestLockWait = 1200 * time.Millisecond
	// upgradePatience is how long the attempts go on.
	upgradePatience = 5 * time.Minute
	// turnPause is the pause between tries at the migration's lock. Waiting for it inside PostgreSQL would take up one
	// of a pooler's connections.
	turnPause = 20 * time.Millisecond
)

var (
	errTablesInUse = errors.New("a long transaction, such as a backup, is using the tables")
	errNotItsTurn  = errors.New("another process is upgrading the tables")
)

// upgradeServer brings the tables up to date. A database that is up to date, or too new, is only read.
func (db *DB) upgradeServer(ctx context.Context) error {
	var version int
	err := db.Read(ctx, func(tx *Tx) (err error) {
		db.openedOnPrimary = tx.isOnPrimary()
		version, err = tx.version()
		return err
	})
	if err != nil || version == Version {
		return err
	}

	start := time.Now()
	lockWait := firstLockWait
	for {
		err := db.transact(ctx, db.writer, func(tx *Tx) error { return tx.migrateOrGiveWay(lockWait) })
		if !errors.Is(err, errTablesInUse) && !errors.Is(err, errNotItsTurn) {
			return err
		}
		if time.Since(start) > upgradePatience {
			return fmt.Errorf("gave up upgrading the tables after %v: %w", upgradePatience, err)
		}

		if errors.Is(err, errTablesInUse) && lockWait < longestLockWait {
			lockWait = min(2*lockWait, longestLockWait)
			if lockWait == longestLockWait {
				slog.WarnContext(ctx, "store: waiting to upgrade the tables", "reason", err)
			}
		}
		if err := sleep(ctx, turnPause); err != nil {
			return fmt.Errorf("waiting to upgrade the tables: %w", err)
		}
	}
}

// migrateOrGiveWay makes one attempt. If the tables are in use it pauses before it gives up its turn, or several
// processes that start at once would fill each other's pauses.
func (tx *Tx) migrateOrGiveWay(lockWait time.Duration) error {
	var hasTurn bool
	tx.query("SELECT pg_try_advisory_xact_lock($1)", migrationLock).row(&hasTurn)
	if !hasTurn {
		return errNotItsTurn
	}
	stored, err := tx.version()
	if err != nil || stored == Version {
		return err
	}

	tx.exec("SAVEPOINT unlocked")
	tx.exec("SELECT set_config('lock_timeout', $1, true)", fmt.Sprint(lockWait.Milliseconds()))
	if stored > 0 {
		// Workers lock a run before anything else. In any other order, nearly every attempt would deadlock with one.
		tx.exec("LOCK TABLE agx_runs")
		// A foreign key needs this lock, and a recorder writes a conversation before its calls.
		tx.exec("LOCK TABLE agx_conversations IN SHARE ROW EXCLUSIVE MODE")
	}
	err = tx.migrate()
	if !tx.db.server.IsLockTimeout(err) && !tx.db.driver.IsTransient(err) {
		return err
	}

	tx.err = nil
	tx.exec("ROLLBACK TO unlocked")
	tx.fail(sleep(tx.ctx, 2*lockWait))
	return errTablesInUse
}
