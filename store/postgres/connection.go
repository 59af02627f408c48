package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/agx-framework/agx/internal/storage"
)

// A pooler in transaction mode gives each transaction whichever of the server's sessions is free. So behind one, a
// connection keeps nothing in its session: it makes its settings in each transaction, and names no prepared statement.
// The server must then plan each statement every time, which a direct connection is spared.
//
// The two are told apart by the process id that a client is given as it connects. A pooler has to make one up.

// connector opens the pool's connections.
type connector struct {
	driver.Connector
	config   *pgx.ConnConfig
	settings storage.Settings
}

// Connect implements [driver.Connector].
func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn := opened.(*stdlib.Conn)

	// A pooler lets a client in even when it has lost its server, and then keeps it waiting.
	ctx, cancel := context.WithTimeout(ctx, c.config.ConnectTimeout)
	defer cancel()
	set, err := conn.Conn().Exec(ctx, c.settings.ForSession(conn.Conn().PgConn().PID()))
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("setting up a connection: %w", err)
	}
	if set.RowsAffected() == 0 {
		return pooledConn{Conn: conn, settings: c.settings}, nil
	}
	return directConn{conn}, nil
}

// directConn is a connection that has a session of its own, with the store's settings.
type directConn struct{ *stdlib.Conn }

// HasOwnSession implements [storage.OwnSession].
func (directConn) HasOwnSession() {}

// BeginTx implements [driver.ConnBeginTx].
func (c directConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.BeginTx(ctx, options)
	if err != nil {
		return nil, failedToBegin(ctx, c.Conn, err)
	}
	return tx, nil
}

// failedToBegin has the pool try another connection if this one turns out to have died while it was idle, as they all
// do in a restart. Nothing has been done on it, so that is safe.
func failedToBegin(ctx context.Context, conn *stdlib.Conn, err error) error {
	if ctx.Err() == nil && conn.Conn().IsClosed() {
		return fmt.Errorf("%w: %w", driver.ErrBadConn, err)
	}
	return err
}

// pooledConn is a connection to a pooler.
type pooledConn struct {
	*stdlib.Conn
	settings storage.Settings
}

// BeginTx implements [driver.ConnBeginTx].
func (c pooledConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	wanted := sql.TxOptions{Isolation: sql.IsolationLevel(options.Isolation), ReadOnly: options.ReadOnly}
	tx, err := c.Conn.Conn().BeginTx(ctx, pgx.TxOptions{BeginQuery: c.settings.ForTransaction(wanted)})
	if err != nil {
		defer c.Close() // a setting that was refused has left the transaction open
		return nil, failedToBegin(ctx, c.Conn, err)
	}
	return pooledTx{ctx: ctx, tx: tx}, nil
}

// ExecContext implements [driver.ExecerContext].
func (c pooledConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	return c.Conn.ExecContext(ctx, text, unnamed(args))
}

// QueryContext implements [driver.QueryerContext].
func (c pooledConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	return c.Conn.QueryContext(ctx, text, unnamed(args))
}

// unnamed adds the argument that has the driver send a statement whole, and remember only its types.
func unnamed(args []driver.NamedValue) []driver.NamedValue {
	return slices.Concat([]driver.NamedValue{{Value: pgx.QueryExecModeCacheDescribe}}, args)
}

// pooledTx is a driver.Tx, whose methods take no context.
type pooledTx struct {
	ctx context.Context
	tx  pgx.Tx
}

func (t pooledTx) Commit() error   { return t.tx.Commit(t.ctx) }
func (t pooledTx) Rollback() error { return t.tx.Rollback(t.ctx) }
