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
	// runsOneStatement is for PostgreSQL. Its transactions have a single statement, which then needs no BEGIN or COMMIT.
	runsOneStatement bool
}

// transaction is a *sql.Tx or an implicitTransaction on PostgreSQL, and a *fileTransaction on SQLite.
type transaction interface {
	ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, statement string, args ...any) (*sql.Rows, error)
	Commit() error
	// Rollback must always be called. It has no effect after a commit.
	Rollback() error
}

func (db *DB) begin(ctx context.Context, p *pool) (transaction, error) {
	if p.runsOneStatement {
		return beginImplicitly(ctx, p)
	}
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

// beginImplicitly saves two round trips on a connection with a session of its own. Behind a pooler it begins as usual,
// since only that gives a statement the store's settings.
func beginImplicitly(ctx context.Context, p *pool) (transaction, error) {
	conn, err := p.connections.Conn(ctx)
	if err != nil {
		return nil, err
	}
	var hasOwnSession bool
	err = conn.Raw(func(driverConn any) error {
		_, hasOwnSession = driverConn.(OwnSession)
		return nil
	})
	if err == nil && hasOwnSession {
		return implicitTransaction{conn}, nil
	}
	conn.Close()
	return p.connections.BeginTx(ctx, p.options)
}

// implicitTransaction is the one that PostgreSQL puts around a statement. That is durable once all its rows have been
// read with no error, and in doubt after any error.
type implicitTransaction struct{ *sql.Conn }

func (implicitTransaction) Commit() error { return nil }

// Rollback only gives the connection back.
func (t implicitTransaction) Rollback() error { return t.Close() }
