package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

// The driver parses a statement each time that it is given the text, which takes longer than running most. So each
// connection keeps the statements that it has run, as PostgreSQL's driver does by itself. The texts are made of
// constants and never hold a value, so there are few of them.

// openPool returns connections to an address that keep their statements.
func openPool(address string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(address)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(keepingConnector{connector}), nil
}

type keepingConnector struct{ driver.Connector }

func (c keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &keepingConn{driverConn: opened.(driverConn), kept: map[string]driverStmt{}}, nil
}

// driverConn and driverStmt are what is used of the driver's own types.
type (
	driverConn interface {
		driver.Conn
		driver.ConnBeginTx
		driver.ConnPrepareContext
		driver.SessionResetter
		driver.Validator
	}
	driverStmt interface {
		driver.Stmt
		driver.StmtExecContext
		driver.StmtQueryContext
	}
)

// keepingConn has one prepared statement for each text, so a query's rows must be closed before it is run again.
type keepingConn struct {
	driverConn
	kept map[string]driverStmt
}

func (c *keepingConn) statement(ctx context.Context, text string) (driverStmt, error) {
	if c.kept[text] == nil {
		prepared, err := c.PrepareContext(ctx, text)
		if err != nil {
			return nil, err
		}
		c.kept[text] = prepared.(driverStmt)
	}
	return c.kept[text], nil
}

func (c *keepingConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.statement(ctx, text)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args)
}

func (c *keepingConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.statement(ctx, text)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args)
}

func (c *keepingConn) Close() error {
	var failures []error
	for _, statement := range c.kept {
		failures = append(failures, statement.Close())
	}
	return errors.Join(append(failures, c.driverConn.Close())...)
}
