package storage

import (
	"context"
	"database/sql"
	"sync"
)

// pool is a set of connections that either read or write, with the statements that have been prepared for them.
type pool struct {
	connections *sql.DB
	options     *sql.TxOptions
	// statements maps a statement's text to its *sql.Stmt. The texts are made of this package's constants and never
	// hold a value, so there are few of them.
	statements sync.Map
}

// prepared returns the prepared form of a statement, or nil if it has none yet.
func (p *pool) prepared(statement string) *sql.Stmt {
	known, ok := p.statements.Load(statement)
	if !ok {
		return nil
	}
	return known.(*sql.Stmt)
}

// prepare spares later transactions the parsing of a statement. If that fails, they only run a little slower.
func (p *pool) prepare(ctx context.Context, statement string) {
	if p.prepared(statement) != nil {
		return
	}
	prepared, err := p.connections.PrepareContext(ctx, statement)
	if err != nil {
		return
	}
	_, raced := p.statements.LoadOrStore(statement, prepared)
	if raced {
		prepared.Close()
	}
}
