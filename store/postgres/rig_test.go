package postgres_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// eachRoute runs a test on a new store, directly and through a pooler. Direct is the store's own address in both.
func eachRoute(t *testing.T, test func(t *testing.T, address, direct string)) {
	t.Run("direct", func(t *testing.T) {
		direct := stores.Address(t, "postgres")
		test(t, direct, direct)
	})
	t.Run("pooled", func(t *testing.T) {
		direct := stores.Address(t, "postgres")
		test(t, stores.Pooler(t, direct), direct)
	})
}

// connect returns the connections of another program.
func connect(t *testing.T, address string) *sql.DB {
	t.Helper()
	db, err := sql.Open("pgx", address)
	check.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// querier is a pool or a transaction.
type querier interface {
	QueryRow(query string, args ...any) *sql.Row
	Exec(query string, args ...any) (sql.Result, error)
}

func ask[T any](t *testing.T, db querier, query string) (answer T) {
	t.Helper()
	check.NoError(t, db.QueryRow(query).Scan(&answer))
	return answer
}

func run(t *testing.T, db querier, statement string) {
	t.Helper()
	_, err := db.Exec(statement)
	check.NoError(t, err)
}

func begin(t *testing.T, db *sql.DB) *sql.Tx {
	t.Helper()
	tx, err := db.Begin()
	check.NoError(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	return tx
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	giveUp := time.Now().Add(time.Minute)
	for !holds() {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func create(t *testing.T, st *store.Store, text string) {
	t.Helper()
	_, err := st.Create(t.Context(), agx.User(text))
	check.NoError(t, err)
}

func found(t *testing.T, st *store.Store, words string) int {
	t.Helper()
	page, err := st.List(t.Context(), store.Filter{Search: words})
	check.NoError(t, err)
	return len(page.Conversations)
}
