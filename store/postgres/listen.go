package postgres

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"

	"github.com/agx-framework/agx/internal/storage"
)

// sessionChecks is how often checkOwnSession looks, since a busy pooler may give the same session by chance.
const sessionChecks = 8

// listener receives a store's notifications. Its connection is not from the pool, since it is held for as long as the
// store is open.
type listener struct {
	config *pgx.ConnConfig
	pool   *sql.DB
}

// listen passes notifications to receive until ctx ends or its connection fails.
func (l listener) listen(ctx context.Context, receive func(payload string)) error {
	conn, err := pgx.ConnectConfig(ctx, l.config)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))

	if err := l.checkOwnSession(ctx, conn); err != nil {
		return err
	}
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

// checkOwnSession fails with storage.ErrCannotListen behind a pooler in transaction mode, which would leave a session
// listening and pass its notifications to other clients. In session mode a connection stays with one of the server's
// processes, and no other connection gets that one.
func (l listener) checkOwnSession(ctx context.Context, conn *pgx.Conn) error {
	own, err := backendOf(ctx, conn)
	if err != nil || own == conn.PgConn().PID() {
		return err
	}

	for range sessionChecks {
		again, err := backendOf(ctx, conn)
		if err != nil {
			return err
		}
		var others uint32
		if err := l.pool.QueryRowContext(ctx, storage.SelectBackend).Scan(&others); err != nil {
			return err
		}
		if again != own || others == own {
			return storage.ErrCannotListen
		}
	}
	return nil
}

func backendOf(ctx context.Context, conn *pgx.Conn) (id uint32, err error) {
	err = conn.QueryRow(ctx, storage.SelectBackend, pgx.QueryExecModeExec).Scan(&id)
	return id, err
}
