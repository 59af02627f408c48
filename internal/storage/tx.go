package storage

import (
	"context"
	"database/sql"
)

// Tx is a transaction, valid only inside the function that [DB.Read] or [DB.Write] gave it to. It is not safe for
// concurrent use.
//
// A Tx keeps the first error of a statement, and runs none after it: its methods then find nothing and change nothing.
// Read and Write return that error in place of the function's own. So most methods return no error, and a caller can
// run several without checking each.
type Tx struct {
	db   *DB
	pool *pool
	sql  transaction
	err  error

	// caller is the context of whoever the work is being done for. It is checked before each statement.
	caller context.Context
	// ctx is the context that the driver is given. On SQLite it never ends, because watching a context would cost the
	// driver a goroutine for each statement.
	ctx context.Context

	// older is set while the tables are of an older version.
	older *olderTables

	afterCommit []func()
}

// transact makes one attempt at a transaction.
func (db *DB) transact(ctx context.Context, pool *pool, work func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	driverCtx := ctx
	if !db.postgres {
		driverCtx = context.WithoutCancel(ctx)
	}
	begun, err := db.begin(driverCtx, pool)
	if err != nil {
		return err
	}
	tx := &Tx{db: db, pool: pool, sql: begun, caller: ctx, ctx: driverCtx}
	defer tx.end()

	err = work(tx)
	if tx.err != nil {
		return tx.err
	}
	if err != nil {
		return err
	}

	err = begun.Commit()
	if err != nil && db.postgres {
		return doubtError{err}
	}
	if err != nil {
		return err
	}
	for _, f := range tx.afterCommit {
		f()
	}
	return nil
}

// end gives the connection back.
func (tx *Tx) end() { _ = tx.sql.Rollback() } // it fails only if the transaction has ended by itself

// onServer returns the transaction for a library that keeps tables of its own in PostgreSQL. On SQLite it is nil.
func (tx *Tx) onServer() *sql.Tx {
	begun, _ := tx.sql.(*sql.Tx)
	return begun
}

// onCommit has f run once the transaction is durable, and not at all if it fails.
func (tx *Tx) onCommit(f func()) { tx.afterCommit = append(tx.afterCommit, f) }

// fail keeps an error, unless there is an earlier one.
func (tx *Tx) fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// checkCaller fails the transaction if its caller's context has ended.
func (tx *Tx) checkCaller() { tx.fail(tx.caller.Err()) }

// failed reports whether the transaction may run no more statements.
func (tx *Tx) failed() bool { return tx.err != nil }

// forUpdate returns the clause that locks the rows which a writing transaction reads. SQLite needs none, since its
// writer has the whole file locked.
func (tx *Tx) forUpdate() string {
	if tx.db.postgres && tx.pool == tx.db.writer {
		return " FOR UPDATE"
	}
	return ""
}
