// Package postgres opens a store in PostgreSQL, which many processes and machines can share. Call [Open], and see
// package store for what to do with the result.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

const (
	// maxConnections bounds one store's pool. Listening for notifications takes one more.
	maxConnections = 12
	// defaultConnectTimeout applies when the URL has no connect_timeout.
	defaultConnectTimeout = 10 * time.Second
)

// Open connects to the database at a postgres:// URL, and makes or updates its tables. Their names begin with agx_, and
// they are in the first schema of the search path, which ?search_path=name chooses. The store opens up to 13
// connections, and the caller closes it. The context bounds only the opening.
//
// If a later version of AGX made the tables, Open leaves them as they are and fails with [store.ErrTooNew]. No error
// quotes the URL's password.
func Open(ctx context.Context, url string) (*store.Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // it is not wrapped, because it may quote the password
		return nil, errors.New("opening the store: its address is not a valid postgres:// URL")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = defaultConnectTimeout
	}

	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(setUpSession))
	pool.SetMaxOpenConns(maxConnections)
	pool.SetMaxIdleConns(maxConnections)

	db, err := storage.OpenPostgres(ctx, storage.Postgres{
		Pool:   pool,
		Driver: storage.Driver{IsTransient: isTransient, IsOutage: isOutage},
		Listen: func(ctx context.Context, receive func(payload string)) error {
			return listen(ctx, config, receive)
		},
	})
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	return storage.Bind(new(store.Store), db, storage.Scope{}), nil
}

func setUpSession(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, storage.SetUpSession)
	return err
}

// listen passes notifications to receive until ctx ends or its connection fails. That connection is not from the pool,
// since it is held for as long as the store is open.
func listen(ctx context.Context, config *pgx.ConnConfig, receive func(payload string)) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))

	if _, err := conn.Exec(ctx, storage.StartListening); err != nil {
		return err
	}
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		receive(notification.Payload)
	}
}
