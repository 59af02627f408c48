package store_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// paidCall is a call that cost whole dollars. With no id, it is one of format 1.
func paidCall(id string, dollars int) string {
	call := fmt.Sprintf(`{"started_at":"2026-03-01T00:00:00Z","model":"m","cost":{"usd":%d}}`, dollars)
	if id == "" {
		return call
	}
	return fmt.Sprintf(`{"id":%q,%s`, id, call[1:])
}

func wantSpend(t *testing.T, st *store.Store, calls int, dollars string) {
	t.Helper()
	total := usage(t, st, store.UsageQuery{}).Total
	check.Equal(t, "calls in the ledger", total.Calls, calls)
	check.Equal(t, "dollars in the ledger", total.USD.String(), dollars)
}

func TestDeletedCallsAreNotCountedTwice(t *testing.T) {
	calls := []string{paidCall("", 1), paidCall("", 1), paidCall("", 4), paidCall("a", 8), paidCall("b", 16)}
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, exportLine("c", march(1), calls...))
		whole := export(t, st)
		for known := range len(calls) + 1 {
			check.NoError(t, st.Delete(t.Context(), "c"))
			importAll(t, st, exportLine("c", march(1), calls[:known]...))
			wantSpend(t, st, 5, "30")
			check.Equal(t, "the conversation's calls", load(t, st, "c").Totals.Calls, known)

			importAll(t, st, whole)
			wantSpend(t, st, 5, "30")
			check.Equal(t, "the export", export(t, st), whole)
		}
	})
}

func TestRestoredCallsKeepTheExportsOrder(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, exportLine("c", march(1), paidCall("a", 1), paidCall("", 2), paidCall("gone", 4)))
		check.NoError(t, st.Delete(t.Context(), "c"))

		calls := []string{paidCall("", 8), paidCall("", 2), paidCall("new", 16), paidCall("a", 1)}
		importAll(t, st, exportLine("c", march(1), calls...))
		check.Contains(t, export(t, st), strings.Join(calls, ","))
		wantSpend(t, st, 5, "31")
	})
}

func TestImportCannotRewriteTheLedger(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		acme := st.As("acme")
		importAll(t, acme, exportLine("c", march(1), paidCall("a", 9)))
		check.NoError(t, acme.Delete(t.Context(), "c"))

		globex := st.As("globex")
		importAll(t, globex, exportLine("c", march(1), paidCall("a", 2)))
		wantSpend(t, globex, 1, "2")
		wantSpend(t, acme, 1, "9")
		check.NoError(t, globex.Delete(t.Context(), "c"))

		importAll(t, acme, exportLine("c", march(1), paidCall("a", 0)))
		wantSpend(t, acme, 1, "9")
		wantSpend(t, globex, 1, "2")
	})
}
