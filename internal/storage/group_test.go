package storage

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/agx-framework/agx/internal/check"
)

func isBusy(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code() == codes.SQLITE_BUSY
}

// openNotes opens a file that has a table of notes beside AGX's own.
func openNotes(t *testing.T, path string) *DB {
	t.Helper()
	open := func(address string) (*sql.DB, error) { return sql.Open("sqlite", address) }
	db, err := OpenSQLite(t.Context(), path, open, Driver{IsTransient: isBusy, IsOutage: isBusy})
	check.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	_, err = db.Pool().Exec("CREATE TABLE IF NOT EXISTS notes (n INTEGER)")
	check.NoError(t, err)
	return db
}

// withNotes runs a test in a bubble, where synctest.Wait returns once every other write is queued.
func withNotes(t *testing.T, test func(t *testing.T, db *DB)) {
	synctest.Test(t, func(t *testing.T) { test(t, openNotes(t, filepath.Join(t.TempDir(), "notes.db"))) })
}

func addNote(tx *Tx) error {
	tx.exec("INSERT INTO notes VALUES (1)")
	return nil
}

func countNotes(t *testing.T, db *DB) (count int) {
	t.Helper()
	check.NoError(t, db.Pool().QueryRow("SELECT count(*) FROM notes").Scan(&count))
	return count
}

// writeAsOneGroup queues the works, in order, behind a write that waits for them all. It returns their errors.
func writeAsOneGroup(t *testing.T, db *DB, works ...func(*Tx) error) []error {
	errs := make([]error, len(works))
	var writers sync.WaitGroup
	check.NoError(t, db.Write(t.Context(), func(*Tx) error {
		for i, work := range works {
			writers.Go(func() {
				defer func() { _ = recover() }() // as an HTTP server does
				errs[i] = db.Write(t.Context(), work)
			})
			synctest.Wait()
		}
		return nil
	}))
	writers.Wait()
	return errs
}

func TestGroupIsCommittedTogether(t *testing.T) {
	withNotes(t, func(t *testing.T, db *DB) {
		const writes = maxGroup + 2
		writesIn := map[*Tx]int{}
		var last *Tx
		counted := func(tx *Tx) error {
			writesIn[tx]++
			last = tx
			return addNote(tx)
		}
		errs := writeAsOneGroup(t, db, slices.Repeat([]func(*Tx) error{counted}, writes)...)
		check.NoError(t, errors.Join(errs...))
		check.Equal(t, "notes", countNotes(t, db), writes)
		check.Equal(t, "transactions", len(writesIn), 2)
		check.Equal(t, "writes in the second", writesIn[last], 2)
	})
}

func TestFailedWriteSparesItsGroup(t *testing.T) {
	withNotes(t, func(t *testing.T, db *DB) {
		conflicting := func(tx *Tx) error { return errors.Join(addNote(tx), ErrConflict) }
		errs := writeAsOneGroup(t, db, addNote, conflicting, addNote)
		check.NoError(t, errs[0])
		check.ErrorIs(t, errs[1], ErrConflict)
		check.NoError(t, errs[2])
		check.Equal(t, "notes", countNotes(t, db), 2)
	})
}

func TestPanicInAGroupAcknowledgesNothing(t *testing.T) {
	withNotes(t, func(t *testing.T, db *DB) {
		errs := writeAsOneGroup(t, db, func(*Tx) error { panic("a bug") }, addNote)
		check.ErrorIs(t, errs[1], errInterrupted)
		check.Equal(t, "notes", countNotes(t, db), 0)
		check.NoError(t, db.Write(t.Context(), addNote))
	})
}

func TestQueuedWriteEndsWithItsContext(t *testing.T) {
	withNotes(t, func(t *testing.T, db *DB) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var impatient, patient error
		check.NoError(t, db.Write(t.Context(), func(*Tx) error {
			go func() { impatient = db.Write(ctx, addNote) }()
			synctest.Wait()
			go func() { patient = db.Write(t.Context(), addNote) }()
			cancel()
			synctest.Wait()
			check.ErrorIs(t, impatient, context.Canceled) // while the write before it is still running
			return nil
		}))
		synctest.Wait()
		check.NoError(t, patient)
		check.Equal(t, "notes", countNotes(t, db), 1)
	})
}

func TestRunningWriteEndsWithItsContext(t *testing.T) {
	withNotes(t, func(t *testing.T, db *DB) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err := db.Write(ctx, func(tx *Tx) error {
			check.NoError(t, addNote(tx))
			cancel()
			return addNote(tx)
		})
		check.ErrorIs(t, err, context.Canceled)
		check.Equal(t, "notes", countNotes(t, db), 0)
	})
}

func TestFollowerEndsWithItsOwnContext(t *testing.T) {
	withNotes(t, func(t *testing.T, db *DB) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var leader, follower error
		check.NoError(t, db.Write(t.Context(), func(*Tx) error {
			go func() { leader = db.Write(t.Context(), addNote) }()
			synctest.Wait()
			go func() {
				follower = db.Write(ctx, func(tx *Tx) error {
					cancel()
					return addNote(tx)
				})
			}()
			synctest.Wait()
			return nil
		}))
		synctest.Wait()
		check.NoError(t, leader)
		check.ErrorIs(t, follower, context.Canceled)
		check.Equal(t, "notes", countNotes(t, db), 1)
	})
}

func TestWaitForAnotherProcessEndsWithItsContext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.db")
	db := openNotes(t, path)
	other := openNotes(t, path)

	// The context ends after more tries than a transient failure gets, which shows that the write was still waiting.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tries := 0
	db.driver.IsTransient = func(err error) bool {
		tries++
		if tries > maxTries {
			cancel()
		}
		return isBusy(err)
	}

	check.NoError(t, other.Write(t.Context(), func(*Tx) error {
		check.ErrorIs(t, db.Write(ctx, addNote), context.Canceled)
		return nil
	}))
	check.NoError(t, db.Write(t.Context(), addNote))
	check.Equal(t, "notes", countNotes(t, db), 1)
}
