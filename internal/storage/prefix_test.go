package storage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/lookup"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func addConversations(t testing.TB, db *storage.DB, all []string) {
	t.Helper()
	check.NoError(t, db.Write(t.Context(), func(tx *storage.Tx) error {
		for _, id := range all {
			tx.SaveConversation(storage.NewConversation(id, ""), nil)
		}
		return nil
	}))
}

func idsByPrefix(t testing.TB, db *storage.DB, prefix string, limit int) (found []string) {
	t.Helper()
	check.NoError(t, db.Read(t.Context(), func(tx *storage.Tx) error {
		found = nil
		for _, match := range tx.ConversationsByPrefix(storage.Scope{}, prefix, limit) {
			found = append(found, match.ID)
		}
		return nil
	}))
	return found
}

// checkEveryPrefix compares the store's answer with Go's, for each start of some awkward ids.
func checkEveryPrefix(t *testing.T, db *storage.DB) {
	all := []string{
		"01a", "01aa", "01ab", "01az", "01b", "01A", "01-a", "01-", "019", "0199", "019f", "02", "010", "0ch", "0c",
		"a%b", "a_b", "axb", `a\b`, "zz", "zzz", "é1", "é1\U0010FFFFx", ids.Ordered(),
	}
	slices.Sort(all)
	addConversations(t, db, all)

	for _, id := range all {
		check.Equal(t, "the first match of "+id, idsByPrefix(t, db, id, 1), []string{id})
		for end := range id {
			prefix := id[:end]
			if prefix == "" {
				continue
			}
			want := slices.DeleteFunc(slices.Clone(all), func(id string) bool { return !strings.HasPrefix(id, prefix) })
			got := idsByPrefix(t, db, prefix, len(all))
			slices.Sort(got)
			check.Equal(t, "the matches of "+prefix, got, want)
		}
	}
	for _, prefix := range []string{"", "%", "_", "0_", "\x00", "\xff"} {
		check.Equal(t, fmt.Sprintf("the matches of %q", prefix), idsByPrefix(t, db, prefix, 1), nil)
	}
}

func TestPrefixFindsExactlyItsIDs(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) { checkEveryPrefix(t, storage.Of(st)) })
}

func TestPrefixHoldsInAnyCollation(t *testing.T) {
	for name, locale := range map[string]string{
		"English":             "en-US",
		"punctuation ignored": "en-u-ka-shifted",
		"aa after z":          "da",
		"ch after h":          "cs",
		"digits last":         "en-u-kr-latn-digit",
		"whole numbers":       "en-u-kn-true",
	} {
		t.Run(name, func(t *testing.T) {
			db := storage.Of(stores.Open(t, stores.Address(t, "postgres")))
			_, err := db.Pool().Exec("CREATE COLLATION local (provider = icu, locale = '" + locale + "')")
			check.NoError(t, err)
			_, err = db.Pool().Exec("ALTER TABLE agx_conversations ALTER id TYPE TEXT COLLATE local")
			check.NoError(t, err)
			checkEveryPrefix(t, db)
		})
	}
}

func TestPrefixKeepsToAnOwner(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		addConversations(t, storage.Of(st), []string{"01a"})
		_, _, err := st.CreateKey(t.Context(), store.Key{Owner: "other"})
		check.NoError(t, err)
		own, _, err := st.CreateKey(t.Context(), store.Key{Owner: "acme", Name: "desk"})
		check.NoError(t, err)

		keys, err := lookup.Keys(t.Context(), st.As("acme"), "KEY_", 1)
		check.NoError(t, err)
		check.Equal(t, "keys", keys, []lookup.Candidate{{ID: own.ID, Title: "acme desk"}})
		conversations, err := lookup.Conversations(t.Context(), st.As("acme"), "01a", 1)
		check.NoError(t, err)
		check.Equal(t, "conversations", conversations, nil)
	})
}

func BenchmarkPrefixAmong100000(b *testing.B) {
	for _, engine := range stores.Engines {
		b.Run(engine, func(b *testing.B) {
			db := storage.Of(stores.Open(b, stores.Address(b, engine)))
			all := make([]string, 100_000)
			for i := range all {
				all[i] = fmt.Sprintf("%08x-%s", 0x01a00000+i, ids.UUID()[9:]) // about one a minute
			}
			addConversations(b, db, all)

			i := 0
			for b.Loop() {
				i = (i + 7919) % len(all)
				check.Equal(b, "the match", idsByPrefix(b, db, all[i][:8], 11), all[i:i+1])
			}
		})
	}
}
