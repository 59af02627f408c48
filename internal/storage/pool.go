package storage

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

// pool is a set of connections that either read or write.
type pool struct {
	connections *sql.DB
	// options are for PostgreSQL.
	options *sql.TxOptions
	// skipsFlush is for SQLite's writer, whose commits then do not wait for the disk.
	skipsFlush bool
}

// transaction is a *sql.Tx on PostgreSQL, and a *fileTransaction on SQLite.
type transaction interface {
	ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, statement string, args ...any) (*sql.Rows, error)
	Commit() error
	// Rollback must always be called. It has no effect after a commit.
	Rollback() error
}

func (db *DB) begin(ctx context.Context, p *pool) (transaction, error) {
	if db.postgres {
		return p.connections.BeginTx(ctx, p.options)
	}

	conn, err := p.connections.Conn(ctx)
	if err != nil {
		return nil, err
	}
	begun := &fileTransaction{Conn: conn, skipsFlush: p.skipsFlush}
	if err := begun.begin(ctx, p == db.writer || p.skipsFlush); err != nil {
		begun.release()
		return nil, err
	}
	return begun, nil
}

// fileTransaction does without a *sql.Tx, which starts a goroutine for itself and one for each query. Waking those
// takes a tenth of the time of a small commit.
type fileTransaction struct {
	*sql.Conn
	skipsFlush bool
	committed  bool
}

func (t *fileTransaction) begin(ctx context.Context, writes bool) error {
	if t.skipsFlush {
		// With a write-ahead log, this can lose the commit but cannot damage the file.
		if _, err := t.ExecContext(ctx, "PRAGMA synchronous = NORMAL"); err != nil {
			return err
		}
	}
	statement := "BEGIN"
	if writes {
		statement = "BEGIN IMMEDIATE" // take the lock here, where SQLite can wait for it
	}
	_, err := t.ExecContext(ctx, statement)
	return err
}

// release gives the connection back. One that cannot be made to flush again is closed instead.
func (t *fileTransaction) release() {
	defer t.Close()
	if !t.skipsFlush {
		return
	}
	if _, err := t.ExecContext(context.Background(), "PRAGMA synchronous = FULL"); err != nil {
		_ = t.Raw(func(any) error { return driver.ErrBadConn }) // it returns that error
	}
}

func (t *fileTransaction) Commit() error {
	_, err := t.ExecContext(context.Background(), "COMMIT")
	t.committed = err == nil
	return err
}

// Rollback also gives the connection back.
func (t *fileTransaction) Rollback() (err error) {
	defer t.release()
	if !t.committed {
		_, err = t.ExecContext(context.Background(), "ROLLBACK")
	}
	return err
}
