// Package storage is the SQL beneath package store and the agents' journal.
// SQLite and PostgreSQL run the same statements, but for searching and locking.
package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// The errors that callers tell apart.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	ErrTooNew   = errors.New("the store was made by a newer version of AGX")
)

// errStale has a transaction run again, because another deleted a row that it had read.
var errStale = fmt.Errorf("a conversation was deleted meanwhile: %w", ErrConflict)

// DB is an open database.
type DB struct {
	// Reader and Writer are one pool on PostgreSQL. SQLite has one writing connection.
	Reader, Writer *sql.DB
	Postgres       bool
	// Passing reports whether a transaction that failed so should be tried again.
	Passing func(error) bool
	// Listen passes the payloads of a PostgreSQL channel to receive, until ctx ends or the connection fails.
	Listen func(ctx context.Context, channel string, receive func(payload string)) error
	// Hub carries news between the users of this database.
	Hub Hub

	statements [2]sync.Map // query to *sql.Stmt, for reading and for writing
	group      group
	queue      atomic.Pointer[Queue]
}

// Close closes the connections.
func (db *DB) Close() error {
	db.Hub.close()
	return errors.Join(db.Reader.Close(), db.Writer.Close())
}

// Now returns the time as it is stored.
func Now() int64 { return time.Now().UnixMicro() }

// Time reads a stored time.
func Time(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// Tx is a transaction. It keeps its first error and does nothing after it, so
// code can run several statements and check once.
type Tx struct {
	*DB
	// SQL is the transaction itself, for a queue that joins it.
	SQL *sql.Tx
	Ctx context.Context
	Err error

	writing    bool
	unprepared []string
	committed  []func()
}

// Read runs work on one snapshot of the database.
func (db *DB) Read(ctx context.Context, work func(*Tx) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if db.Postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	return db.retry(ctx, func() error { return db.transact(ctx, db.Reader, options, work) })
}

// Write runs work in a transaction, and returns once that is durable. Work may run more than once.
func (db *DB) Write(ctx context.Context, work func(*Tx) error) error {
	if !db.Postgres {
		return db.group.write(ctx, db, work)
	}
	return db.writeAlone(ctx, work)
}

func (db *DB) writeAlone(ctx context.Context, work func(*Tx) error) error {
	return db.retry(ctx, func() error { return db.transact(ctx, db.Writer, nil, work) })
}

func (db *DB) retry(ctx context.Context, attempt func() error) error {
	for tries := 1; ; tries++ {
		err := attempt()
		if err == nil || tries == 10 || (!db.Passing(err) && !errors.Is(err, errStale)) || ctx.Err() != nil {
			return err
		}
		time.Sleep(rand.N(time.Duration(tries) * 20 * time.Millisecond))
	}
}

func (db *DB) transact(ctx context.Context, pool *sql.DB, options *sql.TxOptions, work func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !db.Postgres { // watching a context costs SQLite's driver a goroutine a statement
		ctx = context.WithoutCancel(ctx)
	}
	begun, err := pool.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	tx := &Tx{DB: db, SQL: begun, Ctx: ctx, writing: options == nil}
	defer tx.prepare(pool)
	defer begun.Rollback() //nolint:errcheck // it has no effect after a commit
	if err = work(tx); tx.Err != nil {
		return tx.Err
	}
	if err == nil {
		err = begun.Commit()
	}
	if err == nil {
		for _, f := range tx.committed {
			f()
		}
	}
	return err
}

// OnCommit has f run once the transaction is durable.
func (tx *Tx) OnCommit(f func()) { tx.committed = append(tx.committed, f) }

func (tx *Tx) cache() *sync.Map {
	if tx.writing {
		return &tx.statements[1]
	}
	return &tx.statements[0]
}

// statement returns a query's prepared form, or nil. The PostgreSQL driver prepares by itself.
func (tx *Tx) statement(query string) *sql.Stmt {
	if tx.Postgres {
		return nil
	}
	if known, ok := tx.cache().Load(query); ok {
		return tx.SQL.StmtContext(tx.Ctx, known.(*sql.Stmt))
	}
	tx.unprepared = append(tx.unprepared, query)
	return nil
}

// prepare runs after the transaction, which held the connection that it needs.
func (tx *Tx) prepare(pool *sql.DB) {
	for _, query := range tx.unprepared {
		if _, known := tx.cache().Load(query); known {
			continue
		}
		if stmt, err := pool.PrepareContext(tx.Ctx, query); err == nil {
			if _, raced := tx.cache().LoadOrStore(query, stmt); raced {
				stmt.Close()
			}
		}
	}
}

// Exec runs a statement and returns the number of rows that it changed.
func (tx *Tx) Exec(query string, args ...any) (changed int64) {
	if result := tx.exec(query, args); tx.Err == nil {
		changed, tx.Err = result.RowsAffected()
	}
	return changed
}

func (tx *Tx) exec(query string, args []any) (result sql.Result) {
	if tx.Err != nil {
		return nil
	}
	if stmt := tx.statement(query); stmt != nil {
		result, tx.Err = stmt.ExecContext(tx.Ctx, args...)
	} else {
		result, tx.Err = tx.SQL.ExecContext(tx.Ctx, query, args...)
	}
	return result
}

// Query is a statement with its arguments.
type Query struct {
	tx   *Tx
	text string
	args []any
}

// Query prepares to read rows.
func (tx *Tx) Query(text string, args ...any) Query { return Query{tx, text, args} }

// Each scans every row into the destinations and then calls visit, which must not use the transaction.
func (q Query) Each(visit func(), into ...any) {
	tx := q.tx
	if tx.Err != nil {
		return
	}
	var rows *sql.Rows
	if stmt := tx.statement(q.text); stmt != nil {
		rows, tx.Err = stmt.QueryContext(tx.Ctx, q.args...)
	} else {
		rows, tx.Err = tx.SQL.QueryContext(tx.Ctx, q.text, q.args...)
	}
	if tx.Err != nil {
		return
	}
	defer rows.Close()
	for rows.Next() {
		if tx.Err = rows.Scan(into...); tx.Err != nil {
			return
		}
		visit()
	}
	tx.Err = rows.Err()
}

// Row scans the only row, and reports whether there was one.
func (q Query) Row(into ...any) (found bool) {
	q.Each(func() { found = true }, into...)
	return found
}

// ForUpdate is the clause that locks the rows read. A SQLite writer has the whole file locked.
func (tx *Tx) ForUpdate() string {
	if tx.Postgres && tx.writing {
		return " FOR UPDATE"
	}
	return ""
}

// Insert runs an INSERT into a table with a seq column, and returns the new row's.
func (tx *Tx) Insert(query string, args ...any) (seq int64) {
	if tx.Postgres {
		tx.Query(query+" RETURNING seq", args...).Row(&seq)
	} else if result := tx.exec(query, args); tx.Err == nil { // RETURNING would cost SQLite a temporary table
		seq, tx.Err = result.LastInsertId()
	}
	return seq
}

// Flag is a boolean as it is stored.
func Flag(b bool) int {
	if b {
		return 1
	}
	return 0
}
