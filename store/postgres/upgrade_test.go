package postgres_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/postgres"
)

// makeFirstVersion makes the tables of the first release, with a call and a run in them.
func makeFirstVersion(t *testing.T, address string) *sql.DB {
	t.Helper()
	script, err := os.ReadFile("../../internal/storage/migrations/001.sql")
	check.NoError(t, err)
	forPostgres := strings.NewReplacer(
		"ROW_KEY", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "BYTES", "BYTEA", "postgres:", "", "sqlite:", "--")

	db := connect(t, address)
	run(t, db, forPostgres.Replace(string(script))+`
		CREATE TABLE agx_migrations (version INTEGER PRIMARY KEY);
		INSERT INTO agx_migrations VALUES (1);
		INSERT INTO agx_calls VALUES (DEFAULT, 1, '', 0, 'm', 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, '{}');
		INSERT INTO agx_runs VALUES (DEFAULT, 'r', 1, '', 'a', 'waiting', 0, 0, 0, NULL, 0, 1, '', 1, 0)`)
	return db
}

// openMeanwhile starts several processes. The function that it returns waits until all have opened the store.
func openMeanwhile(t *testing.T, address string) (wait func()) {
	var opening sync.WaitGroup
	for range 3 {
		opening.Go(func() {
			st, err := postgres.Open(t.Context(), address)
			if err != nil {
				t.Error(err)
				return
			}
			st.Close()
		})
	}
	t.Cleanup(opening.Wait)
	return opening.Wait
}

func TestUpgradeGivesWayBehindALongTransaction(t *testing.T) {
	for _, table := range []string{"agx_runs", "agx_calls"} {
		t.Run(table, func(t *testing.T) {
			address := stores.Address(t, "postgres")
			old := makeFirstVersion(t, address)
			long := begin(t, old)
			run(t, long, "SELECT FROM "+table)

			wait := openMeanwhile(t, address)
			eventually(t, "the upgrade to wait", func() bool {
				return ask[bool](t, old, "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = '"+table+"'::regclass")
			})
			run(t, old, "SET LOCAL lock_timeout = '1min'; UPDATE agx_runs SET length = 1; UPDATE agx_calls SET input = 8")
			check.Equal(t, "version meanwhile", ask[int](t, old, "SELECT max(version) FROM agx_migrations"), 1)

			check.NoError(t, long.Commit())
			wait()
			check.Equal(t, "version", ask[int](t, old, "SELECT max(version) FROM agx_migrations"), storage.Version)
		})
	}
}

func TestUpgradeGetsThroughBusyTables(t *testing.T) {
	eachRoute(t, func(t *testing.T, address, direct string) {
		old := makeFirstVersion(t, direct)
		ctx, stop := context.WithCancel(t.Context())
		var busy sync.WaitGroup
		defer busy.Wait()
		defer stop()

		var commits atomic.Int64
		const step = "UPDATE agx_runs SET length = length + 1; SELECT pg_sleep(0.002); UPDATE agx_calls SET input = input + 1"
		const export = "SELECT pg_sleep(0.05); SELECT FROM agx_calls; SELECT FROM agx_runs" // in the other order
		for _, work := range []string{step, step, step, export} {
			busy.Go(func() {
				for ctx.Err() == nil {
					_, err := old.Exec(work)
					if err != nil && !strings.Contains(err.Error(), "deadlock") { // the first release retries those
						t.Error(err)
						return
					}
					commits.Add(1)
				}
			})
		}

		eventually(t, "the work to begin", func() bool { return commits.Load() > 8 })
		openMeanwhile(t, address)()
		upgradedAt := commits.Load()
		eventually(t, "the work to go on", func() bool { return commits.Load() > upgradedAt+8 })
		check.Equal(t, "version", ask[int](t, old, "SELECT max(version) FROM agx_migrations"), storage.Version)
	})
}

// readOnlyWays holds parameters that make a connection like one to a replica, and like one of a role that only reads.
var readOnlyWays = map[string]string{"default_transaction_read_only": "on", "role": "pg_read_all_data"}

func checkRefusesWrites(t *testing.T, st *store.Store) {
	t.Helper()
	_, err := st.Create(t.Context(), agx.User("An egret"))
	check.ErrorIs(t, err, storage.ErrReadOnly)
	check.Equal(t, "worth waiting out", storage.Of(st).IsOutage(err), false)
}

func TestReadOnlyServerIsRead(t *testing.T) {
	address := stores.Address(t, "postgres")
	create(t, stores.Open(t, address), "A heron")
	for name, value := range readOnlyWays {
		st := stores.Open(t, stores.WithParameter(t, address, name, value))
		checkRefusesWrites(t, st)
		check.Equal(t, "found with "+name, found(t, st, "heron"), 1)
	}
}

func TestReadOnlyServerIsReadBeforeAndAfterItsUpgrade(t *testing.T) {
	for name, value := range readOnlyWays {
		address := stores.Address(t, "postgres")
		readOnly := stores.WithParameter(t, address, name, value)
		if _, err := postgres.Open(t.Context(), readOnly); !errors.Is(err, storage.ErrReadOnly) {
			t.Errorf("with %s and no tables, the error is %v", name, err)
		}

		makeFirstVersion(t, address)
		st := stores.Open(t, readOnly)
		checkRefusesWrites(t, st)
		read := func(tx *storage.Tx) error {
			usage := tx.Usage(storage.UsageQuery{ByTeam: true, ByConversation: true, ByMetadata: "customer"})
			if len(usage) != 1 || usage[0].Totals.InputTokens != 7 {
				t.Errorf("with %s, the usage is %v", name, usage)
			}
			check.Equal(t, "runs", len(tx.ListRuns(storage.RunFilter{Status: storage.RunWaiting})), 1)
			search, err := storage.ParseSearch("heron")
			check.NoError(t, err)
			check.Equal(t, "runs found", len(tx.ListRuns(storage.RunFilter{Search: search})), 0)
			check.Equal(t, "the spend of no key", tx.Spend("key", storage.Month), nil)
			return nil
		}
		check.NoError(t, storage.Of(st).Read(t.Context(), read))
		stores.Open(t, address)
		check.NoError(t, storage.Of(st).Read(t.Context(), read))
	}
}

func TestFailedRequestOfTheFirstReleaseIsFound(t *testing.T) {
	address := stores.Address(t, "postgres")
	old := makeFirstVersion(t, address)
	fail := func(word string) {
		run(t, old, `WITH c AS (
			INSERT INTO agx_conversations VALUES (DEFAULT, '`+word+`', '', 0, 0, '', 'm', 'failed', 0, '', NULL, 0, NULL) RETURNING seq)
			INSERT INTO agx_calls (conversation, owner, started_at, model, failed, unpriced, simulated,
				input, cache_write, cache_read, output, reasoning, micros, picos, body)
			SELECT seq, '', 0, 'm', 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, '{"input":[{"role":"user","content":"`+word+`"}]}' FROM c`)
	}
	fail("heron")
	reader := stores.Open(t, stores.WithParameter(t, address, "default_transaction_read_only", "on"))
	check.Equal(t, "before the upgrade", found(t, reader, "heron"), 1)

	st := stores.Open(t, address)
	check.Equal(t, "after it", found(t, st, "heron"), 1)
	fail("egret")
	check.Equal(t, "stored since, to a reader", found(t, reader, "egret"), 1)
	check.Equal(t, "stored since", found(t, st, "egret"), 1)
}
