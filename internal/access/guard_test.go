package access_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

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

func wantNothingReserved(t *testing.T, tx *storage.Tx, keyID string) {
	t.Helper()
	spend := tx.Spend(keyID, storage.Forever)
	check.Equal(t, "reserved for calls in flight", spend.InFlight.String(), "0")
	check.Equal(t, "something is reserved for a cut call", spend.HasCut, false)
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

		check.NoError(t, db.Read(ctx, func(tx *storage.Tx) error {
			wantNothingReserved(t, tx, access.KeyID(ctx))
			return nil
		}))
		wantSpent(t, st, "3.0000015")
	})
}

func TestNothingStaysReservedWhicheverCommitIsUnanswered(t *testing.T) {
	relay := stores.NewRelay(t, stores.Address(t, "postgres"))
	st := stores.Open(t, relay.Address)
	db := storage.Of(st)
	for n := int64(1); n <= 3; n++ { // the key is read, and the call is reserved for and settled
		ctx := cappedKey(t, st)
		hasStruck := relay.Strike(n, stores.Always(stores.Unanswered))
		_, _ = access.Guard(db).Call(ctx, access.PricedCall(), reply) // it fails unless the call was made
		check.Equal(t, "a commit was struck", hasStruck(), true)

		check.NoError(t, db.Write(ctx, func(tx *storage.Tx) error {
			wantNothingReserved(t, tx, access.KeyID(ctx)) // its lock waits for the commit
			return nil
		}))
	}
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

func TestACallThatWasNeverSettledStaysSpent(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		db := storage.Of(st)
		ctx := cappedKey(t, st)
		lost := storage.Call{ID: "lost", Key: access.KeyID(ctx), StartedAt: time.Now()}
		check.NoError(t, db.Write(ctx, func(tx *storage.Tx) error {
			tx.Reserve(storage.Reservation{Call: lost, USD: agx.Dollars(40)})
			return nil
		}))
		_, err := access.Guard(db).Call(ctx, access.PricedCall(), reply)
		check.Equal(t, "worth trying again while it is in flight", agx.AsError(err).Retryable, true)

		_, err = db.Pool().Exec("UPDATE agx_reservations SET created_at = $1", time.Now().Add(-time.Hour).UnixMicro())
		check.NoError(t, err)
		_, err = access.Guard(db).Call(ctx, access.PricedCall(), reply)
		check.ErrorIs(t, err, agx.KindQuota)
		check.Equal(t, "worth trying again once it is cut", agx.AsError(err).Retryable, false)
		wantSpent(t, st, "40")

		for range 2 { // its process was only frozen
			check.NoError(t, db.Write(ctx, func(tx *storage.Tx) error {
				tx.Settle(lost, agx.Dollars(2))
				return nil
			}))
		}
		wantSpent(t, st, "2")
	})
}

func wantSpent(t *testing.T, st *store.Store, want string) {
	t.Helper()
	keys, err := st.Keys(t.Context())
	check.NoError(t, err)
	check.Equal(t, "spent", keys[0].SpentUSD.String(), want)
}

func TestCappedKeyWaitsForTheStoreToRecord(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	db := storage.Of(st)
	ctx := cappedKey(t, st)
	var isFull atomic.Bool
	isFull.Store(true)
	db.WriteLater(func(*storage.Tx) error {
		if isFull.Load() {
			return context.DeadlineExceeded
		}
		return nil
	})

	_, err := access.Guard(db).Call(ctx, access.PricedCall(), reply)
	check.ErrorIs(t, err, agx.KindStore)
	isFull.Store(false)
	for db.CheckCaughtUp() != nil {
		time.Sleep(10 * time.Millisecond)
	}
	_, err = access.Guard(db).Call(ctx, access.PricedCall(), reply)
	check.NoError(t, err)
}

func TestRateIsSharedBetweenProcesses(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			address := stores.Address(t, engine)
			servers := []*store.Store{stores.Open(t, address), stores.Open(t, address), stores.Open(t, address)}
			created, _, err := servers[0].CreateKey(t.Context(), store.Key{Owner: "acme", PerMinute: 2})
			check.NoError(t, err)
			key := &access.Key{ID: created.ID, PerMinute: 2}

			var passed atomic.Int32
			var requests sync.WaitGroup
			for i := range 30 {
				requests.Go(func() {
					err := access.CheckRate(t.Context(), storage.Of(servers[i%3]), key)
					if err == nil {
						passed.Add(1)
					} else if !errors.Is(err, agx.KindRateLimit) || agx.AsError(err).RetryAfter <= 0 {
						t.Errorf("refused with %#v", err)
					}
				})
			}
			requests.Wait()
			check.Equal(t, "requests that passed", passed.Load(), 2)
		})
	}
}

func TestAnAbandonedReservationBecomesALineInTheLedger(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		db := storage.Of(st)
		ctx := cappedKey(t, st)
		call := access.PricedCall()
		call.Request.Metadata = map[string]string{"user": "u1"}

		// While each call is in flight, its reservation comes to look a day old, and the key makes another.
		for _, guard := range []agx.Middleware{access.Guard(db), access.RunGuard(db)} {
			_, err := guard.Call(ctx, call, func(ctx context.Context) (*agx.Response, error) {
				_, err := db.Pool().Exec("UPDATE agx_reservations SET created_at = 1")
				check.NoError(t, err)
				return guard.Call(ctx, call, reply)
			})
			check.NoError(t, err)
		}

		wantSpent(t, st, "32.000001")
		report, err := st.As("acme").Usage(ctx, store.UsageQuery{Key: access.KeyID(ctx), Metadata: call.Request.Metadata})
		check.NoError(t, err)
		check.Equal(t, "the ledger, which leaves a run's call to its journal", report.Total, store.Totals{Calls: 1, Failed: 1, Unpriced: 1})
	})
}
