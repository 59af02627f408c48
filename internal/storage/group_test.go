package storage

import (
	"database/sql"
	"errors"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/agx-framework/agx/internal/check"
)

// writeAsOneGroup queues the works, in order, behind a write that waits for them all. It returns their errors, and the rows stored.
func writeAsOneGroup(t *testing.T, works ...func(*Tx) error) (errs []error, stored int) {
	conns, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "group.db"))
	check.NoError(t, err)
	defer conns.Close()
	conns.SetMaxOpenConns(1)
	db := &DB{writer: &pool{connections: conns}, isTransient: func(error) bool { return false }}
	queued := func() int {
		db.group.mu.Lock()
		defer db.group.mu.Unlock()
		return len(db.group.waiting)
	}
	errs = make([]error, len(works))
	var writers sync.WaitGroup
	check.NoError(t, db.Write(t.Context(), func(tx *Tx) error {
		tx.exec("CREATE TABLE notes (n INTEGER)")
		for i, work := range works {
			writers.Go(func() {
				defer func() { _ = recover() }() // as an HTTP server does
				errs[i] = db.Write(t.Context(), work)
			})
			for queued() <= i {
				runtime.Gosched()
			}
		}
		return nil
	}))
	writers.Wait()
	check.NoError(t, conns.QueryRow("SELECT count(*) FROM notes").Scan(&stored))
	return errs, stored
}

func addNote(tx *Tx) error {
	tx.exec("INSERT INTO notes VALUES (1)")
	return nil
}

func TestGroupIsCommittedTogether(t *testing.T) {
	if errs, stored := writeAsOneGroup(t, addNote, addNote, addNote); errors.Join(errs...) != nil || stored != 3 {
		t.Errorf("the errors are %v, with %d rows", errs, stored)
	}
}

func TestFailedWriteSparesItsGroup(t *testing.T) {
	errs, stored := writeAsOneGroup(t, addNote, func(tx *Tx) error { return errors.Join(addNote(tx), ErrConflict) }, addNote)
	if errs[0] != nil || !errors.Is(errs[1], ErrConflict) || errs[2] != nil || stored != 2 {
		t.Errorf("the errors are %v, with %d rows", errs, stored)
	}
}

func TestPanicInAGroupAcknowledgesNothing(t *testing.T) {
	errs, stored := writeAsOneGroup(t, func(*Tx) error { panic("a bug") }, addNote)
	if !errors.Is(errs[1], errInterrupted) || stored != 0 {
		t.Errorf("the errors are %v, with %d rows", errs, stored)
	}
}
