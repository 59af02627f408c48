package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func createKey(t *testing.T, st *store.Store, key store.Key) store.Key {
	t.Helper()
	created, _, err := st.CreateKey(t.Context(), key)
	check.NoError(t, err)
	return created
}

func keys(t *testing.T, st *store.Store) []store.Key {
	t.Helper()
	all, err := st.Keys(t.Context())
	check.NoError(t, err)
	return all
}

func TestKeyIsStoredWithTheJSONThatItShows(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		key := createKey(t, st, store.Key{
			ID: "ignored", SpentUSD: agx.Dollars(1), RevokedAt: time.Now(),
			Name: "desk", Owner: "acme", Scopes: []store.KeyScope{store.ScopeCall, store.ScopeApprove},
			Models: []string{"gpt-*"}, PerMinute: 60, CapUSD: agx.Dollars(2.5),
		})
		want := fmt.Sprintf(`{"id":%q,"name":"desk","owner":"acme","scopes":["call","approve"],"models":["gpt-*"],"per_minute":60,"cap_usd":2.5,"created_at":%q}`,
			key.ID, key.CreatedAt.Format(time.RFC3339Nano))
		check.Contains(t, key.ID, "key_")
		check.Equal(t, "the key's JSON", asJSON(t, key), want)
		check.Equal(t, "the list", keys(t, st), []store.Key{key})

		var body []byte
		check.NoError(t, storage.Of(st).Pool().QueryRow("SELECT body FROM agx_keys").Scan(&body))
		check.Equal(t, "the stored bytes", string(body), want)
	})
}

func TestSecretWorksUntilTheKeyIsRevoked(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		key, secret, err := st.CreateKey(t.Context(), store.Key{Owner: "acme"})
		check.NoError(t, err)
		check.Equal(t, "the default scopes", key.Scopes, []store.KeyScope{store.ScopeCall})
		found, err := access.Authenticate(t.Context(), storage.Of(st), secret)
		check.NoError(t, err)
		check.Equal(t, "the secret's key", asJSON(t, found), asJSON(t, key))

		check.NoError(t, st.RevokeKey(t.Context(), key.ID))
		found, err = access.Authenticate(t.Context(), storage.Of(st), secret)
		check.NoError(t, err)
		check.Equal(t, "the secret's key, once revoked", found, nil)

		revoked := keys(t, st)
		check.Contains(t, asJSON(t, revoked), "revoked_at")
		check.NoError(t, st.RevokeKey(t.Context(), key.ID))
		check.Equal(t, "after a second revocation", keys(t, st), revoked)

		err = st.RevokeKey(t.Context(), secret)
		check.ErrorIs(t, err, store.ErrNotFound)
		check.Lacks(t, fmt.Sprint(err), secret)
	})
}

func TestInvalidKeyIsRefused(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for _, key := range []store.Key{
			{},
			{Owner: "a\x00"},
			{Owner: "a", PerMinute: -1},
			{Owner: "a", Scopes: []store.KeyScope{"root"}},
			{Owner: "a", CapPeriod: store.CapPerDay},
			{Owner: "a", CapUSD: agx.Dollars(1), CapPeriod: "week"},
		} {
			_, secret, err := st.CreateKey(t.Context(), key)
			check.ErrorIs(t, err, agx.KindInvalidInput)
			check.Equal(t, "the secret", secret, "")
		}
		_, _, err := st.As("").CreateKey(t.Context(), store.Key{})
		check.ErrorIs(t, err, agx.KindInvalidInput)
		check.Equal(t, "the keys", keys(t, st), []store.Key{})
	})
}

func TestViewHasOnlyItsOwnersKeys(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		acme := st.As("acme")
		foreign := createKey(t, st, store.Key{Owner: "other"})
		implied := createKey(t, acme, store.Key{})
		named := createKey(t, acme, store.Key{Owner: "acme"})
		check.Equal(t, "the owner that was left out", implied.Owner, "acme")

		for _, key := range []store.Key{{Owner: "other"}, {Scopes: []store.KeyScope{store.ScopeCall, store.ScopeAdmin}}} {
			_, _, err := acme.CreateKey(t.Context(), key)
			check.ErrorIs(t, err, agx.KindPermission)
		}
		check.ErrorIs(t, acme.RevokeKey(t.Context(), foreign.ID), store.ErrNotFound)

		check.Equal(t, "the view's keys", keys(t, acme), []store.Key{implied, named})
		check.Equal(t, "all keys", keys(t, st), []store.Key{foreign, implied, named})
		check.NoError(t, acme.RevokeKey(t.Context(), named.ID))
	})
}
