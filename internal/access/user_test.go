package access_test

import (
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func TestALongExpiredKeyIsDeletedAndItsRunsFallToItsParent(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		db := storage.Of(st)
		backEnd, _, err := access.Create(t.Context(), db, access.Key{Owner: "shop"})
		check.NoError(t, err)
		signedIn, err := access.SignIn(t.Context(), db, access.Key{Owner: "bob", PerMinute: 5})
		check.NoError(t, err)
		mint := func(expiredDaysAgo int) string {
			key, _, err := access.Mint(t.Context(), db, &backEnd, "ann", access.Key{ExpiresAt: time.Now().AddDate(0, 0, -expiredDaysAgo)})
			check.NoError(t, err)
			return key.ID
		}
		revoked := mint(32)
		check.NoError(t, st.RevokeKey(t.Context(), revoked))
		old := mint(31)
		recent := mint(29)

		for id, want := range map[string]string{old: backEnd.ID, recent: recent, signedIn.ID: signedIn.ID} {
			key, err := access.Find(t.Context(), db, id)
			check.NoError(t, err)
			check.Equal(t, "the key found for "+id, key.ID, want)
		}
		key, err := access.Find(t.Context(), db, revoked)
		check.NoError(t, err)
		check.Equal(t, "the revoked key", key, nil)
		check.ErrorIs(t, st.RevokeKey(t.Context(), signedIn.ID), store.ErrNotFound)
	})
}
