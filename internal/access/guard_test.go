package access_test

import (
	"context"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// cappedKey makes a key that may spend $40, and returns a context under its limits.
func cappedKey(t *testing.T, st *store.Store) context.Context {
	t.Helper()
	key, _, err := st.CreateKey(t.Context(), store.Key{Owner: "acme", CapUSD: agx.Dollars(40)})
	check.NoError(t, err)
	return access.WithKeyID(t.Context(), key.ID)
}

func reply(context.Context) (*agx.Response, error) {
	return &agx.Response{Cost: &agx.Cost{USD: agx.Dollars(1.0000005)}}, nil
}

func TestCallsInFlightCountAgainstTheCap(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		db := storage.Of(st)
		ctx := cappedKey(t, st)

		// Each call is forecast at $15, and starts another, through a guard of its own, before it ends.
		admitted := 0
		var refusal error
		var nest func(context.Context) (*agx.Response, error)
		nest = func(ctx context.Context) (*agx.Response, error) {
			admitted++
			if admitted < 10 {
				if _, err := access.Guard(db).Call(ctx, access.PricedCall(), nest); err != nil {
					refusal = err
				}
			}
			return reply(ctx)
		}
		_, err := access.Guard(db).Call(ctx, access.PricedCall(), nest)
		check.NoError(t, err)
		check.Equal(t, "calls admitted", admitted, 3)
		check.ErrorIs(t, refusal, agx.KindQuota)

		reserved, release := db.Reserve(access.KeyID(ctx), agx.USD{})
		release()
		check.Equal(t, "still reserved", reserved, agx.USD{})
		key, err := access.Find(ctx, db, access.KeyID(ctx))
		check.NoError(t, err)
		check.Equal(t, "spent", key.SpentUSD.String(), "3.0000015")
	})
}

func TestCappedKeyIsRefusedATierWithNoPrice(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		call := access.PricedCall()
		call.Request.ServiceTier = "priority"
		_, err := access.Guard(storage.Of(st)).Call(cappedKey(t, st), call, reply)
		check.ErrorIs(t, err, agx.KindPermission)
	})
}

func TestRevokedKeyIsRefused(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		ctx := cappedKey(t, st)
		check.NoError(t, st.RevokeKey(ctx, access.KeyID(ctx)))
		_, err := access.Guard(storage.Of(st)).Call(ctx, access.PricedCall(), reply)
		check.ErrorIs(t, err, agx.KindPermission)
	})
}
