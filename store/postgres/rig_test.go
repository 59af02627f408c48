package postgres_test

import (
	"database/sql"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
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

// relay stands between a store and its server, to count and to cut.
type relay struct {
	address  string
	listener net.Listener
	// sends counts what clients have sent in one piece. Each waits for its answer, so these are round trips.
	sends atomic.Int64

	mu   sync.Mutex
	open []net.Conn
}

func newRelay(t *testing.T, address string) *relay {
	t.Helper()
	target, err := url.Parse(address)
	check.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.NoError(t, err)
	server := target.Host
	target.Host = listener.Addr().String()

	r := &relay{address: target.String(), listener: listener}
	t.Cleanup(r.stop)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.pass(client, server)
		}
	}()
	return r
}

func (r *relay) pass(client net.Conn, host string) {
	defer client.Close()
	server, err := net.Dial("tcp", host)
	if err != nil {
		return
	}
	r.mu.Lock()
	r.open = append(r.open, client, server)
	r.mu.Unlock()

	go func() {
		defer server.Close()
		_, _ = io.Copy(server, io.TeeReader(client, r))
	}()
	_, _ = io.Copy(client, server)
}

func (r *relay) Write(sent []byte) (int, error) {
	r.sends.Add(1)
	return len(sent), nil
}

// cut ends the open connections without a word, as a crash does.
func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.open {
		conn.Close()
	}
	r.open = nil
}

func (r *relay) stop() {
	r.listener.Close()
	r.cut()
}
