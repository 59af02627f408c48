package postgres_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/postgres"
)

func TestEveryModeOfTheDriverWorks(t *testing.T) {
	eachRoute(t, func(t *testing.T, address, direct string) {
		modes := []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"}
		for i, mode := range modes {
			st := stores.Open(t, stores.WithParameter(t, address, "default_query_exec_mode", mode))
			create(t, st, "A heron's \x00 \\ nest"+strings.Repeat(" high", 300))
			check.Equal(t, "found with "+mode, found(t, st, "heron"), i+1)
		}
		stored := ask[int](t, connect(t, direct), "SELECT count(*) FROM agx_conversations")
		check.Equal(t, "conversations in the URL's schema", stored, len(modes))
	})
}

func TestTransactionHasTheSettings(t *testing.T) {
	eachRoute(t, func(t *testing.T, address, direct string) {
		path := ask[string](t, connect(t, direct), "SELECT current_schema()") + `, "it's \ odd"`
		address = stores.WithParameter(t, address, "search_path", path)
		address = stores.WithParameter(t, address, "statement_timeout", "7min")

		snapshot := &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}
		tx, err := storage.Of(stores.Open(t, address)).Pool().BeginTx(t.Context(), snapshot)
		check.NoError(t, err)
		for name, want := range map[string]string{
			"search_path":                         path,
			"statement_timeout":                   "7min",
			"idle_in_transaction_session_timeout": "10s",
			"transaction_isolation":               "repeatable read",
			"transaction_read_only":               "on",
		} {
			check.Equal(t, name, ask[string](t, tx, "SHOW "+name), want)
		}
		check.NoError(t, tx.Rollback())
	})
}

func TestBadSettingIsNamed(t *testing.T) {
	eachRoute(t, func(t *testing.T, address, _ string) {
		_, err := postgres.Open(t.Context(), stores.WithParameter(t, address, "lock_timeout", "soon"))
		if err == nil || !strings.Contains(err.Error(), "lock_timeout") {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestNothingIsLeftInAPoolersSession(t *testing.T) {
	address := stores.Pooler(t, stores.Address(t, "postgres"), "default_pool_size = 1")
	st := stores.Open(t, address)
	create(t, st, "A heron")
	notifications, unsubscribe := storage.Of(st).Subscribe("birds", 1)
	defer unsubscribe()
	eventually(t, "the store to hear itself", func() bool {
		storage.Of(st).Publish(t.Context(), "birds", "heron")
		return len(notifications) > 0
	})

	server, _, _ := strings.Cut(address, "?")
	next := connect(t, server+"?sslmode=disable&default_query_exec_mode=exec")
	for _, left := range []string{
		"pg_settings WHERE source = 'session' AND name <> 'application_name'",
		"pg_prepared_statements",
		"pg_listening_channels()",
		"pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()",
	} {
		check.Equal(t, left, ask[int](t, next, "SELECT count(*) FROM "+left), 0)
	}
}

func TestPoolerCostsNoRoundTrip(t *testing.T) {
	eachRoute(t, func(t *testing.T, address, _ string) {
		relay := stores.NewRelay(t, address)
		db := storage.Of(stores.Open(t, relay.Address))
		fewest := int64(100) // the driver adds some for a new statement, and for a connection that has been idle
		for range 5 {
			before := relay.Sends()
			check.NoError(t, db.Write(t.Context(), func(tx *storage.Tx) error {
				tx.Key("none")
				return nil
			}))
			fewest = min(fewest, relay.Sends()-before)
		}
		check.Equal(t, "round trips to begin, ask and commit", fewest, 3)
	})
}

func TestDirectConnectionKeepsItsStatements(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "postgres"))
	create(t, st, "A heron")
	const prepared = "SELECT EXISTS (SELECT FROM pg_prepared_statements WHERE statement LIKE 'INSERT INTO agx_messages%')"
	check.Equal(t, "prepared", ask[bool](t, storage.Of(st).Pool(), prepared), true)
}

// fillPool leaves the store with several idle connections that have just been used, and so are not tested first.
func fillPool(t *testing.T, st *store.Store) {
	for range 2 {
		var open []*sql.Tx
		for range 5 {
			open = append(open, begin(t, storage.Of(st).Pool()))
		}
		for _, tx := range open {
			check.NoError(t, tx.Commit())
		}
	}
}

func TestConnectionThatDiedIdleIsReplaced(t *testing.T) {
	eachRoute(t, func(t *testing.T, address, _ string) {
		relay := stores.NewRelay(t, address)
		st := stores.Open(t, relay.Address)
		fillPool(t, st)
		relay.Cut()
		create(t, st, "A heron")

		fillPool(t, st)
		relay.Cut()
		check.Equal(t, "found", found(t, st, "heron"), 1)
	})
}

func TestLostServerIsAnOutage(t *testing.T) {
	eachRoute(t, func(t *testing.T, address, direct string) {
		relay := stores.NewRelay(t, address)
		db := storage.Of(stores.Open(t, relay.Address))
		other := connect(t, direct)
		endBackend := func() {
			run(t, other, "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE relation = 'agx_keys'::regclass")
		}
		for _, fault := range []func(){endBackend, relay.Cut, relay.Stop} {
			err := db.Write(t.Context(), func(tx *storage.Tx) error {
				tx.HasKeys()
				fault()
				return nil
			})
			if !db.IsOutage(err) {
				t.Errorf("%v is no outage", err)
			}
		}
		if _, err := db.StoredVersion(t.Context()); !db.IsOutage(err) {
			t.Errorf("%v is no outage", err)
		}
	})
}

func TestPoolerWithoutItsServerIsAnOutage(t *testing.T) {
	relay := stores.NewRelay(t, stores.Address(t, "postgres"))
	st := stores.Open(t, stores.Pooler(t, relay.Address, "query_wait_timeout = 0.1", "client_login_timeout = 0.1"))
	relay.Stop()
	if err := st.Ping(t.Context()); !storage.Of(st).IsOutage(err) {
		t.Errorf("%v is no outage", err)
	}
}

func TestServerThatTurnsReadOnlyIsLeftForANewConnection(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "postgres"))
	run(t, storage.Of(st).Pool(), "SET default_transaction_read_only = on")
	_, err := st.Create(t.Context(), agx.User("A heron"))
	check.ErrorIs(t, err, storage.ErrReadOnly)
	check.Equal(t, "an outage", storage.Of(st).IsOutage(err), true)
	create(t, st, "A heron")
}
