package store_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/auto"
)

// execute runs a statement on the one connection that the store is left to write with.
func execute(t *testing.T, st *store.Store, onSQLite, onPostgres string) {
	t.Helper()
	db := storage.Of(st)
	statement := onSQLite
	if db.IsServer() {
		statement = onPostgres
	}
	db.Pool().SetMaxOpenConns(1)
	_, err := db.Pool().Exec(statement)
	check.NoError(t, err)
}

func makeFull(t *testing.T, st *store.Store) {
	execute(t, st, "PRAGMA max_page_count = 1", `
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
		CREATE TRIGGER no_room BEFORE INSERT ON agx_calls EXECUTE FUNCTION refuse()`)
}

func makeRoom(t *testing.T, st *store.Store) {
	execute(t, st, "PRAGMA max_page_count = 1000000", "DROP TRIGGER no_room ON agx_calls")
}

// awaitLedger waits for the writes that were put off.
func awaitLedger(t *testing.T, st *store.Store) {
	for storage.Of(st).CheckCaughtUp() != nil && t.Context().Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestReplyWaitsForAShortOutage(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		db := storage.Of(st)
		makeFull(t, st)
		var clearing sync.WaitGroup
		clearing.Go(func() {
			for db.OutageLasted() == 0 {
				time.Sleep(time.Millisecond)
			}
			if db.CheckWritable(t.Context()) == nil {
				t.Error("a full store passes for one that can record")
			}
			makeRoom(t, st)
		})
		res := answer(t, scripted(st, agxtest.Reply{Text: strings.Repeat("paid for ", 5000)}), saying("", "", "Hi"))
		clearing.Wait()
		check.Equal(t, "warned", res.Warned(agx.WarnNotStored), false)
		check.Equal(t, "calls", rows(t, st, "agx_calls"), 1)
		check.Equal(t, "messages", rows(t, st, "agx_messages"), 2)
	})
}

func TestReplySurvivesAFailingStore(t *testing.T) {
	store.SetPatience(t, 0)
	long := strings.Repeat("paid for ", 5000)
	for name, damage := range map[string]func(*testing.T, *store.Store){
		"closed": func(t *testing.T, st *store.Store) { check.NoError(t, st.Close()) },
		"read-only": func(t *testing.T, st *store.Store) {
			execute(t, st, "PRAGMA query_only = ON", `
				CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE insufficient_privilege; END $$;
				CREATE TRIGGER read_only BEFORE INSERT ON agx_calls EXECUTE FUNCTION refuse()`)
		},
		"full": makeFull,
	} {
		t.Run(name, func(t *testing.T) {
			stores.Each(t, func(t *testing.T, st *store.Store) {
				damage(t, st)
				client := scripted(st, agxtest.Reply{Text: long}, agxtest.Reply{Text: long}, agxtest.Reply{Err: agx.KindQuota})
				for _, callback := range []func(agx.Event){nil, func(agx.Event) {}} {
					res, err := client.Do(t.Context(), &agx.Request{Messages: []agx.Message{agx.User("Hi")}, StreamCallback: callback})
					check.NoError(t, err)
					check.Equal(t, "the reply", res.Text(), long)
					check.Equal(t, "warned", res.Warned(agx.WarnNotStored), true)
					check.Equal(t, "conversation", res.Conversation, "")
				}
				_, err := client.Do(t.Context(), new(saying("", "", long)))
				wantError(t, "the provider's failure", err, agx.KindQuota)
				check.Contains(t, err.Error(), "not stored either")
				if name != "closed" {
					wantEmpty(t, st)
				}
				if name == "full" {
					makeRoom(t, st)
					awaitLedger(t, st)
					check.Equal(t, "calls in the ledger", usage(t, st, store.UsageQuery{}).Total.Calls, 3)
				}
			})
		})
	}
}

func TestNothingIsSentWhenTheHistoryCannotBeLoaded(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		id := create(t, st, agx.User("Hi"))
		provider := agxtest.Script()
		check.NoError(t, st.Ping(t.Context()))
		check.NoError(t, st.Close())
		_, err := provider.Client().With(st.Recorder()).Do(t.Context(), new(saying("", id, "More")))
		wantError(t, "continuing", err, agx.KindStore)
		check.Equal(t, "calls", len(provider.Requests()), 0)
		check.Contains(t, fmt.Sprint(st.Ping(t.Context())), "closed")
	})
}

func TestImportIntoAFullStoreCountsNothing(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		makeFull(t, st)
		result, err := st.Import(t.Context(), strings.NewReader(`{"messages":[{"role":"assistant","content":"`+strings.Repeat("a ", 20_000)+`"}],"usage":{}}`))
		if err == nil || errors.Is(err, agx.KindInvalidInput) {
			t.Errorf("the error is %v, want the database's", err)
		}
		check.Equal(t, "result", result, store.ImportResult{})
		wantEmpty(t, st)
	})
}

func TestNewerStoreIsRefused(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			address := stores.Address(t, engine)
			st := stores.Open(t, address)
			create(t, st, agx.User("Hi"))
			const upgrade = "UPDATE agx_migrations SET version = version + 100"
			execute(t, st, upgrade, upgrade)
			before := export(t, st)
			_, err := auto.Open(t.Context(), address)
			wantError(t, "opening", err, store.ErrTooNew)
			check.Equal(t, "content", export(t, st), before)
			check.Equal(t, "migrations", rows(t, st, "agx_migrations"), storage.Version)
		})
	}
}

func TestRecordingTwiceCountsOnce(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		client := agxtest.Script(agxtest.Reply{Text: "Hi"}).Client().With(st.Recorder()).With(st.Recorder(), st.As("").Recorder())
		_, err := client.Do(t.Context(), &agx.Request{Messages: []agx.Message{agx.User("Hello")}})
		check.NoError(t, err)
		report, err := st.Usage(t.Context(), store.UsageQuery{})
		check.NoError(t, err)
		check.Equal(t, "calls", report.Total.Calls, 1)
	})
}
