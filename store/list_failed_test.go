package store_test

import (
	"bytes"
	"os"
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
)

// failWith sends a request that the provider refuses, and returns its conversation, which is new if it is given none.
func failWith(t *testing.T, st *store.Store, conversation string, messages ...agx.Message) string {
	t.Helper()
	r := newRig(t, st)
	r.sim.Inject(agxtest.Fault{Status: 400})
	_, err := r.Do(t.Context(), &agx.Request{Model: onClaude, Conversation: conversation, Messages: messages})
	check.ErrorIs(t, err, agx.KindInvalidRequest)
	return listed(t, st, store.Filter{})[0]
}

// asIfByFirstRelease leaves the calls as a process of the first release stores them.
func asIfByFirstRelease(t *testing.T, st *store.Store) {
	t.Helper()
	_, err := storage.Of(st).Pool().Exec("DELETE FROM agx_passages; UPDATE agx_calls SET searchable = 0")
	check.NoError(t, err)
}

func searched(t *testing.T, st *store.Store, words string) []string {
	t.Helper()
	return listed(t, st, store.Filter{Search: words})
}

// openReadOnly closes a store, and opens it in each way that allows no writes.
func openReadOnly(t *testing.T, st *store.Store, address string) []*store.Store {
	t.Helper()
	if storage.Of(st).IsServer() {
		return []*store.Store{
			stores.Open(t, stores.WithParameter(t, address, "default_transaction_read_only", "on")),
			stores.Open(t, stores.WithParameter(t, address, "role", "pg_read_all_data")),
		}
	}
	check.NoError(t, st.Close())
	check.NoError(t, os.Chmod(address, 0o400))
	return []*store.Store{stores.Open(t, address)}
}

func TestSearchFindsAFailedRequest(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		id := create(t, st, agx.User("Hello"), agx.Assistant("Hi"))
		long := agx.User("Un héron cendré " + strings.Repeat("z ", 1000))
		failWith(t, st, id, long, showing(t, picture(1)), agx.User("An egret"))
		answer(t, newRig(t, st).Client, saying(onClaude, id, "Never mind"))
		fork(t, st, id, 4)

		imported := stores.Open(t, stores.Address(t, "sqlite"))
		if storage.Of(st).IsServer() {
			imported = stores.Open(t, stores.Address(t, "postgres"))
		}
		importAll(t, imported, export(t, st))

		for _, st := range []*store.Store{st, imported} {
			for _, words := range []string{"HERON", "cend* heron", "egret"} {
				wantIDs(t, words, searched(t, st, words), id)
			}
			wantIDs(t, "words of two messages", searched(t, st, "heron egret"))
			wantIDs(t, "another owner's", searched(t, st.As("other"), "heron"))
			wantIDs(t, "with a filter", listed(t, st, store.Filter{Search: "heron", Status: agx.StatusFailed}))
		}
	})
}

func TestSearchCatchesUpWithTheFirstRelease(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		const failures = 130 // more than a batch
		id := create(t, st, agx.User("Hello"))
		for range failures - 1 {
			failWith(t, st, id, agx.User("A heron"))
		}
		last := failWith(t, st, "", agx.User("An egret"))
		asIfByFirstRelease(t, st)

		var searches sync.WaitGroup
		for range 3 {
			searches.Go(func() {
				page, err := st.List(t.Context(), store.Filter{Search: "egret"})
				if err != nil || len(page.Conversations) != 1 || page.Conversations[0].ID != last {
					t.Errorf("the search gave %v and the error %v", page, err)
				}
			})
		}
		searches.Wait()
		check.Equal(t, "passages", rows(t, st, "agx_passages"), failures)
		wantIDs(t, "found", searched(t, st, "heron"), id)
	})
}

func TestReadOnlyStoreFindsFailedRequests(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			address := stores.Address(t, engine)
			st := stores.Open(t, address)
			older := failWith(t, st, "", agx.User("A grey heron"))
			asIfByFirstRelease(t, st)
			newer := failWith(t, st, "", agx.User("A white heron"))

			for _, reader := range openReadOnly(t, st, address) {
				wantIDs(t, "both", searched(t, reader, "her*"), newer, older)
				wantIDs(t, "the older", searched(t, reader, "grey heron"), older)
				wantIDs(t, "neither", searched(t, reader, "grey white"))
			}
		})
	}
}

func TestStoreOfTheFirstReleaseFindsItsFailedRequest(t *testing.T) {
	released, err := os.ReadFile("../testdata/v1/agx.db")
	check.NoError(t, err)
	for name, mode := range map[string]os.FileMode{"upgraded": 0o600, "read-only": 0o400} {
		path := stores.Address(t, "sqlite")
		check.NoError(t, os.WriteFile(path, released, mode))
		st := stores.Open(t, path)

		failed := listed(t, st, store.Filter{FailedCall: true})
		check.Equal(t, name+": with a failed call", len(failed), 1)
		wantIDs(t, name, searched(t, st, "this fails"), failed...)
	}
}

func TestFailedRequestsWordsGoWithTheirConversation(t *testing.T) {
	removals := map[string]func(t *testing.T, st *store.Store, id string){
		"deleted": func(t *testing.T, st *store.Store, id string) { check.NoError(t, st.Delete(t.Context(), id)) },
		"pruned": func(t *testing.T, st *store.Store, id string) {
			before := load(t, st, id).UpdatedAt.Add(time.Microsecond)
			_, err := st.Prune(t.Context(), store.PruneOptions{Before: before})
			check.NoError(t, err)
		},
		"deleted by the first release": func(t *testing.T, st *store.Store, id string) {
			statements := "DELETE FROM agx_calls WHERE conversation = (SELECT seq FROM agx_conversations WHERE id = '" + id + "');" +
				"DELETE FROM agx_conversations WHERE id = '" + id + "'"
			execute(t, st, statements, statements)
		},
	}
	for _, engine := range stores.Engines {
		for name, remove := range removals {
			t.Run(engine+"/"+name, func(t *testing.T) {
				address := stores.Address(t, engine)
				st := stores.Open(t, address)
				gone := failWith(t, st, "", agx.User("A zeppelin"))
				kept := failWith(t, st, "", agx.User("A heron"))
				remove(t, st, gone)

				check.Equal(t, "passages", rows(t, st, "agx_passages"), 1)
				wantIDs(t, "gone", searched(t, st, "zeppelin"))
				wantIDs(t, "kept", searched(t, st, "heron"), kept)
				if engine == "sqlite" {
					check.NoError(t, st.Close())
					file, err := os.ReadFile(address)
					check.NoError(t, err)
					check.Equal(t, "traces in the file", bytes.Count(file, []byte("eppelin")), 0)
				}
			})
		}
	}
}

func TestFilterByFailedCall(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		client := newRig(t, st).Client
		recovered := failWith(t, st, "", agx.User("A heron"))
		answer(t, client, saying(onClaude, recovered, "An egret"))
		fork(t, st, recovered, 2)
		answer(t, client, saying(onClaude, "", "Another egret"))
		failed := failWith(t, st.As("acme"), "", agx.User("A stork"))

		wantIDs(t, "alone", listed(t, st, store.Filter{FailedCall: true}), failed, recovered)
		wantIDs(t, "with a status", listed(t, st, store.Filter{FailedCall: true, Status: agx.StatusCompleted}), recovered)
		wantIDs(t, "with a search", listed(t, st, store.Filter{FailedCall: true, Search: "egret"}), recovered)
		wantIDs(t, "in a view", listed(t, st.As("acme"), store.Filter{FailedCall: true}), failed)

		first, err := st.List(t.Context(), store.Filter{FailedCall: true, Limit: 1})
		check.NoError(t, err)
		wantIDs(t, "the second page", listed(t, st, store.Filter{FailedCall: true, Cursor: first.Next}), recovered)
	})
}
