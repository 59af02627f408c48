package store_test

import (
	"crypto/sha256"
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

func updateKey(t *testing.T, st *store.Store, id string, update store.KeyUpdate) store.Key {
	t.Helper()
	updated, err := st.UpdateKey(t.Context(), id, update)
	check.NoError(t, err)
	read, err := st.Key(t.Context(), id)
	check.NoError(t, err)
	check.Equal(t, "the key when it is read again", read, updated)
	return updated
}

// authenticate returns the id of the live key with a secret, or "".
func authenticate(t *testing.T, st *store.Store, secret string) string {
	t.Helper()
	key, err := access.Authenticate(t.Context(), storage.Of(st), secret)
	check.NoError(t, err)
	if key == nil {
		return ""
	}
	return key.ID
}

func TestUpdateChangesOnlyWhatItSets(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		plain, secret, err := st.CreateKey(t.Context(), store.Key{Owner: "acme", Values: map[string]string{"a": "b"}})
		check.NoError(t, err)

		want := plain
		want.Name = "desk"
		want.Models = []string{"gpt-*"}
		want.Teams = []string{"support"}
		want.PerMinute = 60
		want.CapUSD = agx.Dollars(5)
		want.CapPeriod = store.CapPerMonth
		want.CapResetsAt = storage.Month.End(time.Now())
		want.ExpiresAt = time.Date(2999, 1, 2, 3, 4, 5, 0, time.UTC)
		limited := updateKey(t, st, plain.ID, store.KeyUpdate{
			Name: &want.Name, Models: &want.Models, Teams: &want.Teams, PerMinute: &want.PerMinute,
			CapUSD: &want.CapUSD, CapPeriod: &want.CapPeriod, ExpiresAt: new(want.ExpiresAt.Local()),
		})
		check.Equal(t, "with every limit", limited, want)
		check.Equal(t, "after an empty update", updateKey(t, st, plain.ID, store.KeyUpdate{}), want)
		check.Equal(t, "the secret's key", authenticate(t, st, secret), plain.ID)

		freed := updateKey(t, st, plain.ID, store.KeyUpdate{
			Name: new(""), Models: new([]string), Teams: new([]string), PerMinute: new(0),
			CapUSD: new(agx.USD), ExpiresAt: new(time.Time),
		})
		check.Equal(t, "with the limits removed", freed, plain)
	})
}

func TestExpiredKeyIsRefusedUntilItIsExtended(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		key, secret, err := st.CreateKey(t.Context(), store.Key{Owner: "acme", ExpiresAt: time.Now().Add(-time.Hour)})
		check.NoError(t, err)
		check.Equal(t, "the expired secret's key", authenticate(t, st, secret), "")
		updateKey(t, st, key.ID, store.KeyUpdate{ExpiresAt: new(time.Now().Add(time.Hour))})
		check.Equal(t, "the extended secret's key", authenticate(t, st, secret), key.ID)
	})
}

func TestUpdateIsRefused(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		key, secret, err := st.CreateKey(t.Context(), store.Key{Owner: "acme"})
		check.NoError(t, err)
		admin := createKey(t, st, store.Key{Owner: "acme", Scopes: []store.KeyScope{store.ScopeAdmin}})
		revoked := createKey(t, st, store.Key{Owner: "acme"})
		check.NoError(t, st.RevokeKey(t.Context(), revoked.ID))
		before := keys(t, st)

		for _, update := range []store.KeyUpdate{
			{Name: new("kept out"), PerMinute: new(-1)},
			{CapPeriod: new(store.CapPerDay)},
			{CapUSD: new(agx.Dollars(1)), CapPeriod: new(store.CapPeriod("week"))},
			{ExpiresAt: new(time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC))},
		} {
			_, err := st.UpdateKey(t.Context(), key.ID, update)
			check.ErrorIs(t, err, agx.KindInvalidInput)
		}

		rename := store.KeyUpdate{Name: new("new")}
		_, err = st.UpdateKey(t.Context(), revoked.ID, rename)
		check.ErrorIs(t, err, store.ErrConflict)
		_, err = st.As("acme").UpdateKey(t.Context(), admin.ID, rename)
		check.ErrorIs(t, err, agx.KindPermission)
		_, err = st.As("other").UpdateKey(t.Context(), key.ID, rename)
		check.ErrorIs(t, err, store.ErrNotFound)
		_, err = st.As("other").Key(t.Context(), key.ID)
		check.ErrorIs(t, err, store.ErrNotFound)
		_, err = st.Key(t.Context(), secret)
		check.ErrorIs(t, err, store.ErrNotFound)
		check.Lacks(t, fmt.Sprint(err), secret)
		check.Equal(t, "the keys", keys(t, st), before)
	})
}

func TestUsersKeyFollowsItsBackEndsUpdates(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		ctx := t.Context()
		db := storage.Of(st)
		backEnd := createKey(t, st, store.Key{Owner: "shop", Scopes: []store.KeyScope{store.ScopeMint}})
		parent, err := access.Find(ctx, db, backEnd.ID)
		check.NoError(t, err)
		wanted := access.Key{Teams: []string{"sales", "support"}, ExpiresAt: time.Now().Add(time.Hour)}
		minted, secret, err := access.Mint(ctx, db, parent, "ann", wanted)
		check.NoError(t, err)
		_, err = st.UpdateKey(ctx, minted.ID, store.KeyUpdate{ExpiresAt: new(time.Time)})
		check.ErrorIs(t, err, agx.KindInvalidInput)

		updateKey(t, st, backEnd.ID, store.KeyUpdate{Teams: &[]string{"support", "billing"}})
		user, err := access.Authenticate(ctx, db, secret)
		check.NoError(t, err)
		check.Equal(t, "the user's teams", user.Teams, []string{"support"})

		updateKey(t, st, backEnd.ID, store.KeyUpdate{Teams: &[]string{"billing"}})
		check.Equal(t, "the key that has no team left", authenticate(t, st, secret), "")

		updateKey(t, st, backEnd.ID, store.KeyUpdate{Teams: new([]string), ExpiresAt: new(time.Now().Add(-time.Hour))})
		check.Equal(t, "the key whose back end's has expired", authenticate(t, st, secret), "")
	})
}

func TestFirstReleaseFindsNoKeyWithALimitThatItWouldIgnore(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		key, secret, err := st.CreateKey(t.Context(), store.Key{Owner: "acme", CapUSD: agx.Dollars(1), PerMinute: 5})
		check.NoError(t, err)
		hash := sha256.Sum256([]byte(secret))
		foundByHash := func() (count int) {
			const statement = "SELECT count(*) FROM agx_keys WHERE hash = $1"
			check.NoError(t, storage.Of(st).Pool().QueryRow(statement, hash[:]).Scan(&count))
			return count
		}

		for name, update := range map[string]store.KeyUpdate{
			"a period":  {CapPeriod: new(store.CapPerDay)},
			"an expiry": {ExpiresAt: new(time.Now().Add(time.Hour))},
			"a team":    {Teams: &[]string{"support"}},
		} {
			check.Equal(t, "keys found without "+name, foundByHash(), 1)
			updateKey(t, st, key.ID, update)
			check.Equal(t, "keys found with "+name, foundByHash(), 0)
			check.Equal(t, "today's key with "+name, authenticate(t, st, secret), key.ID)
			none := store.KeyUpdate{CapPeriod: new(store.CapPeriod), ExpiresAt: new(time.Time), Teams: new([]string)}
			updateKey(t, st, key.ID, none)
		}
	})
}
