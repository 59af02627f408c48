// Package postgres opens a store in PostgreSQL, which many processes and machines can share.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// maxConnections bounds one process's pool. Streams of runs take one more.
const maxConnections = 12

// Open connects to the database at a postgres:// URL, and makes or updates its
// tables, whose names begin with agx_, in the first schema of the search path.
func Open(ctx context.Context, url string) (*store.Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, errors.New("opening the store: its address is not a valid postgres:// URL") // the cause may quote the password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// A process that freezes inside a transaction must not keep a run locked.
		_, err := conn.Exec(ctx, "SET idle_in_transaction_session_timeout = '10s'")
		return err
	}))
	pool.SetMaxOpenConns(maxConnections)
	pool.SetMaxIdleConns(maxConnections)
	db := &storage.DB{Reader: pool, Writer: pool, Postgres: true, Passing: isPassing}
	db.Listen = func(ctx context.Context, channel string, receive func(string)) error {
		return listen(ctx, config, channel, receive)
	}
	version, err := db.StoredVersion(ctx)
	if err == nil && version < storage.Version {
		err = db.Migrate(ctx)
	}
	if err != nil {
		db.Close()
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	return storage.Bind(new(store.Store), db, storage.Scope{}), nil
}

// isPassing covers deadlocks, and races for a unique key or for content that is being deleted.
func isPassing(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{"40001", "40P01", "23503", "23505"}, e.Code)
}

func listen(ctx context.Context, config *pgx.ConnConfig, channel string, receive func(string)) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	_, err = conn.Exec(ctx, "LISTEN "+pgx.Identifier{channel}.Sanitize())
	for err == nil {
		var n *pgconn.Notification
		if n, err = conn.WaitForNotification(ctx); err == nil {
			receive(n.Payload)
		}
	}
	return err
}
