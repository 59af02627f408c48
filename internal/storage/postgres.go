package storage

import (
	"context"
	"database/sql"
)

// The keys of PostgreSQL's advisory locks. Processes of different versions share them, so they never change. Each is
// held by a transaction and never by a session, which a pooler would keep alive after its process had gone.
const (
	migrationLock      int64 = 0x616778 // "agx"
	queueMigrationLock       = migrationLock + 1
	deleteLock               = migrationLock<<8 | 'd'
	replyLock                = migrationLock<<8 | 'r'
)

// Postgres is what package postgres makes of its driver.
type Postgres struct {
	// Pool holds the connections. Each transaction on them has the store's [Settings], but a statement outside of one
	// only on an [OwnSession].
	Pool   *sql.DB
	Driver Driver
	// IsReadOnly reports whether the server refused a statement because it is a replica, or the role may not write.
	IsReadOnly func(error) bool
	// IsLockTimeout reports whether a statement gave up waiting for a lock.
	IsLockTimeout func(error) bool
	// Listen runs StartListening on a connection of its own, and passes each notification's payload to receive. It
	// returns when ctx ends or the connection fails, and with ErrCannotListen if no connection could receive any.
	Listen func(ctx context.Context, receive func(payload string)) error
}

// OwnSession marks a driver's connection that has one of the server's sessions to itself, with the store's [Settings].
type OwnSession interface{ HasOwnSession() }

// OpenPostgres makes or updates the tables in a PostgreSQL database. It fails with ErrTooNew, and changes nothing, if
// they have a later version. Older tables that it may not change are opened for reading. The pool is closed with the
// DB, or at once if there is an error.
func OpenPostgres(ctx context.Context, server Postgres) (*DB, error) {
	snapshot := &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}
	db := &DB{
		reader:   &pool{connections: server.Pool, options: snapshot},
		writer:   &pool{connections: server.Pool},
		postgres: true,
		driver:   server.Driver,
		server:   server,
		hub:      hub{listen: server.Listen},
	}

	err := WhyInspected(ctx)
	isInspected := err != nil
	if !isInspected {
		err = db.upgradeServer(ctx)
	}
	if isInspected || server.IsReadOnly(err) {
		err = db.keepToReading(ctx, err)
	}
	if err != nil {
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
