package storage

import (
	"context"
	"database/sql"
)

// The statements that package postgres runs on a connection of its driver's own type, which this package cannot name.
const (
	// SetUpSession is for every new connection of the pool. With it, a process that freezes inside a transaction does
	// not keep a run locked.
	SetUpSession = "SET idle_in_transaction_session_timeout = '10s'"
	// StartListening is for the connection that receives notifications.
	StartListening = "LISTEN " + channel
)

// The keys of PostgreSQL's advisory locks. Processes of different versions share them, so they never change.
const (
	migrationLock      int64 = 0x616778 // "agx"
	queueMigrationLock       = migrationLock + 1
	deleteLock               = migrationLock<<8 | 'd'
)

// Postgres is what package postgres makes of its driver.
type Postgres struct {
	// Pool holds the connections, each of which has run SetUpSession.
	Pool   *sql.DB
	Driver Driver
	// Listen runs StartListening on a connection of its own, and passes each notification's payload to receive. It
	// returns when ctx ends or the connection fails.
	Listen func(ctx context.Context, receive func(payload string)) error
}

// OpenPostgres makes or updates the tables in a PostgreSQL database. It fails with ErrTooNew, and changes nothing, if
// they have a later version. The pool is closed with the DB, or at once if there is an error.
func OpenPostgres(ctx context.Context, server Postgres) (*DB, error) {
	snapshot := &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}
	db := &DB{
		reader:   &pool{connections: server.Pool, options: snapshot},
		writer:   &pool{connections: server.Pool},
		postgres: true,
		driver:   server.Driver,
		hub:      hub{listen: server.Listen},
	}
	if err := db.upgrade(ctx); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// takeTurns waits until no other transaction holds a lock, and holds it until this one ends. On SQLite, writing
// transactions take turns already.
func (tx *Tx) takeTurns(lock int64) {
	if tx.db.postgres {
		tx.exec("SELECT pg_advisory_xact_lock($1)", lock)
	}
}
