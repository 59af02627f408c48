package access

import (
	"context"
	"errors"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
)

// A call's cost is known only when it ends, and any number of calls on any number of servers could pass a cap before
// the first had ended. So each first reserves its forecast cost in the store. It may do so while what the key has spent
// and reserved is below its cap, which is therefore passed by one call at most.

// settleTimeout bounds how long a reply waits for its settlement, which can also be made later.
const settleTimeout = 5 * time.Second

// reservation is money that is set aside for one call.
type reservation struct {
	db   *storage.DB
	call storage.Call
}

// reserve sets an amount aside, or returns the reason why the key may not spend it.
func reserve(ctx context.Context, db *storage.DB, key *Key, wanted storage.Reservation) (reservation, error) {
	// What this process has yet to record may have used the cap up.
	if err := db.CheckCaughtUp(); err != nil {
		return reservation{}, errs.Store(err)
	}

	var refused error
	var mayBeStored bool
	err := inLine(ctx, db, key.ID, func() error {
		return db.WriteUnflushed(ctx, func(tx *storage.Tx) error {
			// A refusal is not the transaction's error, which on SQLite would make those that share its commit
			// start again.
			spend := lockSpend(tx, key)
			refused = checkCap(key, spend)
			if refused == nil {
				wanted.Call.StartedAt = spend.At
				tx.CountToday(key.ID, spend)
				tx.Reserve(wanted)
				mayBeStored = true
			}
			return nil
		})
	})
	r := reservation{db: db, call: wanted.Call}
	if err == nil && ctx.Err() == nil {
		return r, refused
	}

	if mayBeStored && (err == nil || storage.InDoubt(err)) {
		r.withdraw(ctx)
	}
	if ctx.Err() != nil {
		return reservation{}, ctx.Err()
	}
	return reservation{}, errs.Store(err)
}

// lockSpend locks a key and returns its spend, or nil if the key is gone.
func lockSpend(tx *storage.Tx, key *Key) *storage.Spend {
	spend := tx.Spend(key.ID, key.CapPeriod)
	if spend != nil && spend.HasCut {
		tx.SettleAbandoned(key.ID)
	}
	return spend
}

// checkCap returns the reason why a key with a spend may make no more calls, or nil.
func checkCap(key *Key, spend *storage.Spend) error {
	if spend == nil {
		return errs.Store(errors.New("the API key is no longer stored"))
	}
	if spend.Spent.Compare(key.CapUSD) >= 0 {
		return refuseSpentCap(key, spend.At)
	}
	if spend.Spent.Add(spend.InFlight).Compare(key.CapUSD) >= 0 {
		// The kind rate_limit would hold back every caller of a throttled provider.
		err := refusal(agx.KindQuota, "calls in flight may use up the rest of this API key's cap")
		err.Retryable = true
		return err
	}
	return nil
}

// refuseSpentCap returns an error that is not retryable, since the wait for the next period may be weeks.
func refuseSpentCap(key *Key, now time.Time) error {
	if key.CapPeriod == storage.Forever {
		return refusal(agx.KindQuota, "this API key has spent its cap of $%s", key.CapUSD)
	}
	return refusal(agx.KindQuota, "this API key has spent its cap of $%s a %s, which resets at %s",
		key.CapUSD, key.CapPeriod, key.CapPeriod.End(now).Format(time.RFC3339))
}

// settle replaces the reservation by what the call cost, even if the caller has left.
func (r reservation) settle(ctx context.Context, usd agx.USD) {
	r.end(ctx, func(tx *storage.Tx) error {
		tx.Settle(r.call, usd)
		return nil
	})
}

// withdraw ends a reservation for which no call was made.
func (r reservation) withdraw(ctx context.Context) {
	r.end(ctx, func(tx *storage.Tx) error {
		tx.Key(r.call.Key) // this waits for the reservation's own transaction, which the server may still be committing
		tx.Settle(r.call, agx.USD{})
		return nil
	})
}

// end does not wait for SQLite's disk, and nor did the reservation.
func (r reservation) end(ctx context.Context, write func(*storage.Tx) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	err := inLine(ctx, r.db, r.call.Key, func() error { return r.db.WriteUnflushed(ctx, write) })
	if err != nil {
		r.db.WriteLater(write)
	}
}

// CheckRate counts a request against a key's rate, if it has one, together with those on all other servers. A minute's
// worth may come at once. A request that is over the rate gets an error with [Code], and any other error is the
// store's.
func CheckRate(ctx context.Context, db *storage.DB, key *Key) error {
	for ; key != nil; key = key.parent {
		if err := checkOwnRate(ctx, db, key); err != nil {
			return err
		}
	}
	return nil
}

func checkOwnRate(ctx context.Context, db *storage.DB, key *Key) error {
	if key.PerMinute == 0 {
		return nil
	}
	var wait time.Duration
	err := writeInLine(ctx, db, key.ID, func(tx *storage.Tx) error {
		wait = tx.PaceKey(key.ID, key.PerMinute)
		return nil
	})
	if err != nil || wait == 0 {
		return err
	}

	over := refusal(agx.KindRateLimit, "this API key is over its rate limit")
	over.Retryable = true
	over.RetryAfter = wait
	return over
}
