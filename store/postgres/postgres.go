// Package postgres opens a store in PostgreSQL, which many processes and machines can share. Call [Open], and see
// package store for what to do with the result.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

const (
	// maxConnections bounds one store's pool. Listening for notifications takes one more.
	maxConnections = 12
	// defaultConnectTimeout applies when the URL has no connect_timeout.
	defaultConnectTimeout = 10 * time.Second
	// describedStatements bounds the statements whose types a connection remembers.
	describedStatements = 512
)

// lateParameters names the parameters of a URL that a pooler would refuse from a client that is connecting. They are
// set afterwards.
var lateParameters = []string{"search_path", "statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout"}

// Open connects to the database at a postgres:// URL, and makes or updates its tables. Their names begin with agx_, and
// they are in the first schema of the search path, which ?search_path=name chooses. The store opens up to 13
// connections, and the caller closes it. The context bounds only the opening.
//
// The URL may lead to a pooler such as PgBouncer, in session or transaction mode. It may also lead to a replica, or
// name a role that only reads. The store can then be read, also if an earlier version of AGX made it, and a write fails
// at once.
//
// If a later version of AGX made the tables, Open leaves them as they are and fails with [store.ErrTooNew]. No error
// quotes the URL's password.
func Open(ctx context.Context, url string) (*store.Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // it is not wrapped, because it may quote the password
		return nil, errors.New("opening the store: its address is not a valid postgres:// URL")
	}
	settings := takeSettings(config)
	adjust(config)

	pool := sql.OpenDB(connector{Connector: stdlib.GetConnector(*config), config: config, settings: settings})
	pool.SetMaxOpenConns(maxConnections)
	pool.SetMaxIdleConns(maxConnections)

	db, err := storage.OpenPostgres(ctx, storage.Postgres{
		Pool:          pool,
		Driver:        storage.Driver{IsTransient: isTransient, IsOutage: isOutage},
		IsReadOnly:    isReadOnly,
		IsLockTimeout: isLockTimeout,
		Listen:        listener{config: config, pool: pool}.listen,
	})
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	return storage.Bind(new(store.Store), db, storage.Scope{}), nil
}

// takeSettings moves the late parameters out of a configuration, and returns them with the store's own settings.
func takeSettings(config *pgx.ConnConfig) storage.Settings {
	settings := storage.Settings{}
	for _, name := range lateParameters {
		if value, given := config.RuntimeParams[name]; given {
			settings[name] = value
			delete(config.RuntimeParams, name)
		}
	}
	maps.Copy(settings, storage.NewSettings())
	return settings
}

// adjust makes the driver's configuration fit the store.
func adjust(config *pgx.ConnConfig) {
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = defaultConnectTimeout
	}

	// A URL that asks for another mode wants no named statements. Of the modes that have none, only this one both knows
	// the arguments' types and keeps each statement to one round trip.
	if config.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement || config.StatementCacheCapacity <= 0 {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	config.DescriptionCacheCapacity = describedStatements

	// After a failover the old primary may stay up as a replica. Only a new connection finds the new one.
	survives := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, failure *pgconn.PgError) bool {
		return failure.Code != readOnlyTransaction && survives(conn, failure)
	}
}
