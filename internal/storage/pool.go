package storage

import (
	"context"
	"database/sql"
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
	if err := db.beginInFile(ctx, conn, p); err != nil {
		conn.Close()
		return nil, err
	}
	return &fileTransaction{Conn: conn}, nil
}

func (db *DB) beginInFile(ctx context.Context, conn *sql.Conn, p *pool) error {
	if p != db.writer && !p.skipsFlush {
		_, err := conn.ExecContext(ctx, "BEGIN")
		return err
	}
	if err := db.flusher.setSkipping(ctx, conn, p.skipsFlush); err != nil {
		return err
	}
	_, err := conn.ExecContext(ctx, "BEGIN IMMEDIATE") // take the lock here, where SQLite can wait for it
	return err
}

// fileTransaction does without a *sql.Tx, which starts a goroutine for itself and one for each query. Waking those
// takes a tenth of the time of a small commit.
type fileTransaction struct {
	*sql.Conn
	committed bool
}

func (t *fileTransaction) Commit() error {
	_, err := t.ExecContext(context.Background(), "COMMIT")
	t.committed = err == nil
	return err
}

// Rollback also gives the connection back.
func (t *fileTransaction) Rollback() (err error) {
	defer t.Close()
	if !t.committed {
		_, err = t.ExecContext(context.Background(), "ROLLBACK")
	}
	return err
}
