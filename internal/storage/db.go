package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// The errors that callers tell apart, with errors.Is. Package store exports them.
var (
	// ErrNotFound says that a row does not exist, or that the caller's scope does not see it.
	ErrNotFound = errors.New("not found")
	// ErrConflict says that something changed since the caller read it.
	ErrConflict = errors.New("conflict")
	// ErrTooNew says that the tables, or a run's entries, are of a later version than this program knows.
	ErrTooNew = errors.New("the store was made by a newer version of AGX")
)

// Conflictf returns an error that matches ErrConflict, and whose text is only the reason given.
func Conflictf(format string, args ...any) error { return conflictError(fmt.Sprintf(format, args...)) }

type conflictError string

func (e conflictError) Error() string { return string(e) }

func (conflictError) Unwrap() error { return ErrConflict }

// Driver tells the errors of an engine's driver apart.
type Driver struct {
	// IsTransient reports whether a transaction only met another, and so may succeed if it is run again at once.
	IsTransient func(error) bool
	// IsOutage reports whether the database is down, full or out of reach.
	IsOutage func(error) bool
}

// DB is an open database. It is safe for concurrent use. Get one from [OpenSQLite] or [OpenPostgres].
type DB struct {
	// reader and writer share their connections on PostgreSQL. On SQLite the writer has one of its own.
	reader, writer *pool
	postgres       bool
	driver         Driver
	// server and openedOnPrimary are zero on SQLite.
	server          Postgres
	openedOnPrimary bool

	// refusal is the error of every write, if the DB was opened only for reading. Its tables may then be older.
	refusal error
	older   *olderTables

	group    group
	extender extender
	notifier notifier
	flusher  flusher
	hub      hub
	health   health
	backlog  backlog
	jobQueue atomic.Pointer[JobQueue]

	runCounts keptCounts
}

// IsServer reports whether the database is a PostgreSQL server, as opposed to a SQLite file. A server can be shared
// between machines, and may come back by itself after a failure.
func (db *DB) IsServer() bool { return db.postgres }

// Pool returns the connections that write, for a library that keeps tables of its own in the database, and for tests.
// On SQLite there is only one, so it must not be used from inside [DB.Write]. The DB closes it.
func (db *DB) Pool() *sql.DB { return db.writer.connections }

// Close stops listening for notifications and closes the connections. It may be called more than once.
func (db *DB) Close() error {
	db.backlog.close()
	db.flushLast()
	db.notifier.close()
	db.hub.close()
	return errors.Join(db.reader.connections.Close(), db.writer.connections.Close())
}

// Read runs work on one snapshot of the database. It returns the error of the first statement that failed, or else
// that of work. Work runs again after a transient failure, so it must set its results rather than add to them.
func (db *DB) Read(ctx context.Context, work func(*Tx) error) error {
	if db.older != nil {
		work = db.older.adapt(work)
	}
	return db.retry(ctx, func() error { return db.transact(ctx, db.reader, work) })
}

// Write runs work in a transaction, and returns nil once that is durable. If work or one of its statements fails,
// nothing is stored, and the error is returned as by [DB.Read]. A store that can only be read gives ErrReadOnly. If
// the commit itself fails, see [InDoubt].
//
// Write gives up when ctx ends, whether it is waiting for its turn, for a lock or for another try. On SQLite a
// statement that has begun is finished first, and so is a commit that the write shares with others.
//
// Work may run more than once, and on another goroutine, but never after Write has returned. It must not call Write:
// SQLite has one writer, which would be waiting for itself.
func (db *DB) Write(ctx context.Context, work func(*Tx) error) error {
	err := db.write(ctx, work)
	db.noteWrite(ctx, err)
	return err
}

// uncutTimeout outlasts the lock of a process that has frozen.
const uncutTimeout = 15 * time.Second

// WriteUncut is [DB.Write] for something that its caller must undo if it leaves. PostgreSQL may still commit a write
// that the end of ctx has cut, even after the undoing, so there it goes on.
func (db *DB) WriteUncut(ctx context.Context, work func(*Tx) error) error {
	if !db.postgres || ctx.Err() != nil {
		return db.Write(ctx, work)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), uncutTimeout)
	defer cancel()
	return db.Write(ctx, work)
}

func (db *DB) write(ctx context.Context, work func(*Tx) error) error {
	if db.refusal != nil {
		return db.refusal
	}
	if !db.postgres {
		return db.group.write(db, write{ctx: ctx, work: work})
	}
	err := db.retry(ctx, func() error { return db.transact(ctx, db.writer, work) })
	return db.explainRefusal(err)
}

const (
	// maxTries bounds the attempts at a transaction that keeps failing transiently.
	maxTries = 10
	// retryStep is how much the longest pause between attempts grows with each.
	retryStep = 20 * time.Millisecond
)

// retry repeats an attempt while it fails transiently. The pauses are random, so that two transactions that have
// collided do not collide again.
func (db *DB) retry(ctx context.Context, attempt func() error) error {
	for tries := 1; ; tries++ {
		err := attempt()
		if err == nil {
			return nil
		}
		transient := db.driver.IsTransient(err) || errors.Is(err, errStale)
		if !transient || tries == maxTries {
			return err
		}

		longestPause := time.Duration(tries) * retryStep
		if err := sleep(ctx, rand.N(longestPause)); err != nil {
			return err
		}
	}
}
