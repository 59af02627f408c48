package store_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func prune(t *testing.T, st *store.Store, opts store.PruneOptions) store.PruneResult {
	t.Helper()
	result, err := st.Prune(t.Context(), opts)
	check.NoError(t, err)
	return result
}

func TestPruneRemovesWhatIsOldAndKeepsTheLedger(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		var old strings.Builder
		for i := range 120 { // more than one transaction takes
			old.WriteString(exportLine(fmt.Sprint("old", i), march(1), paidCall(fmt.Sprint(i), 1)))
		}
		importAll(t, st, old.String()+exportLine("edge", march(2)))
		importAll(t, st, lineWithRuns("record", "q", runJSON("r1", "waiting", 1, "a"))+lineWithRuns("live", "q", runJSON("r2", "waiting", 1, "a")))
		changeRun(t, st, "r2", resumeHere)
		_, _, err := st.CreateKey(t.Context(), store.Key{Owner: "acme"})
		check.NoError(t, err)

		before := export(t, st)
		want := store.PruneResult{Removed: 121, Skipped: 1}
		check.Equal(t, "a dry run", prune(t, st, store.PruneOptions{Before: march(2), DryRun: true}), want)
		check.Equal(t, "after a dry run", export(t, st), before)

		check.Equal(t, "result", prune(t, st, store.PruneOptions{Before: march(2)}), want)
		check.Equal(t, "again", prune(t, st, store.PruneOptions{Before: march(2)}), store.PruneResult{Skipped: 1})
		wantIDs(t, "kept", listed(t, st, store.Filter{}), "edge", "live")
		wantSpend(t, st, 120, "120")
		check.Equal(t, "keys", rows(t, st, "agx_keys"), 1)

		changeRun(t, st, "r2", func(run *storage.Run) { run.Status = "completed" })
		check.Equal(t, "the rest", prune(t, st, store.PruneOptions{Before: march(3)}), store.PruneResult{Removed: 2})
		wantEmpty(t, st)
	})
}

func TestPruneLeavesKeptForksWhole(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		root := create(t, st, showing(t, picture(1)), agx.Assistant("a"), showing(t, picture(2)))
		middle := fork(t, st, root, 2)
		check.NoError(t, st.Append(t.Context(), middle, 2, showing(t, picture(3))))
		fork(t, st, root, 3)
		kept := []string{fork(t, st, middle, 3), fork(t, st, root, 1)}
		whole := export(t, st, kept...)

		cutoff := load(t, st, kept[0]).UpdatedAt
		check.Equal(t, "result", prune(t, st, store.PruneOptions{Before: cutoff}), store.PruneResult{Removed: 3})
		check.Equal(t, "the forks", export(t, st), whole)
		check.Equal(t, "pictures", rows(t, st, "agx_blobs"), 2)
	})
}

func TestPruneKeepsToItsOwner(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for _, owner := range []string{"acme", "globex", ""} {
			importAll(t, st.As(owner), exportLine("of-"+owner, march(1)))
		}
		for _, owner := range []string{"acme", ""} {
			check.Equal(t, owner, prune(t, st.As(owner), store.PruneOptions{Before: march(2)}), store.PruneResult{Removed: 1})
		}
		wantIDs(t, "kept", listed(t, st, store.Filter{}), "of-globex")
	})
}

func TestPruneLooksAgainBeforeItDeletes(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st.As("acme"), exportLine("continued", march(1))+exportLine("deleted", march(1)))
		db := storage.Of(st)
		acme := storage.OwnedBy("acme")
		var old []int64
		check.NoError(t, db.Read(t.Context(), func(tx *storage.Tx) error {
			old = tx.OldConversations(acme, march(2))
			return nil
		}))
		check.Equal(t, "old ones", len(old), 2)

		check.NoError(t, st.Append(t.Context(), "continued", 1, agx.Assistant("More")))
		check.NoError(t, st.Delete(t.Context(), "deleted"))
		importAll(t, st.As("globex"), exportLine("successor", march(1)))
		check.NoError(t, db.Write(t.Context(), func(tx *storage.Tx) error {
			for _, seq := range old {
				check.Equal(t, "outcome", tx.Prune(acme, seq, march(2), false), storage.NoLongerOld)
			}
			return nil
		}))
		wantIDs(t, "kept", listed(t, st, store.Filter{}), "continued", "successor")
	})
}

func TestPruneTakesForksBeforeTheirParents(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		root := create(t, st, agx.User("a"), agx.Assistant("b"))
		short := fork(t, st, root, 1)
		long := fork(t, st, root, 2)
		var order []string
		check.NoError(t, storage.Of(st).Read(t.Context(), func(tx *storage.Tx) error {
			for _, seq := range tx.OldConversations(storage.Scope{}, time.Now().Add(time.Hour)) {
				order = append(order, tx.ConversationID(seq))
			}
			return nil
		}))
		wantIDs(t, "order", order, long, short, root)
	})
}

func TestPruneNeedsATimeAndALiveContext(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	importAll(t, st, exportLine("c", march(1)))
	_, err := st.Prune(t.Context(), store.PruneOptions{})
	check.ErrorIs(t, err, agx.KindInvalidInput)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = st.Prune(ended, store.PruneOptions{Before: march(2)})
	check.ErrorIs(t, err, context.Canceled)
	wantIDs(t, "kept", listed(t, st, store.Filter{}), "c")
}
