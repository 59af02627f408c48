package access_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// spender makes calls with a key that may spend $20 in a period. Each is forecast at $15.
type spender struct {
	t  *testing.T
	st *store.Store
	id string
}

func newSpender(t *testing.T, st *store.Store, period store.CapPeriod) spender {
	t.Helper()
	key, _, err := st.CreateKey(t.Context(), store.Key{Owner: "acme", CapUSD: agx.Dollars(20), CapPeriod: period})
	check.NoError(t, err)
	return spender{t: t, st: st, id: key.ID}
}

// call makes one that costs an amount, and does something while it is in flight.
func (s spender) call(dollars float64, meanwhile func()) error {
	ctx := access.WithKeyID(s.t.Context(), s.id)
	_, err := access.Guard(storage.Of(s.st)).Call(ctx, access.PricedCall(), func(context.Context) (*agx.Response, error) {
		meanwhile()
		return &agx.Response{Cost: &agx.Cost{USD: agx.Dollars(dollars)}}, nil
	})
	return err
}

func (s spender) spend(dollars float64) error { return s.call(dollars, func() {}) }

// spentPer returns the key's spend for ever, in the month and on the day.
func (s spender) spentPer() (spent []string) {
	s.t.Helper()
	check.NoError(s.t, storage.Of(s.st).Read(s.t.Context(), func(tx *storage.Tx) error {
		spent = nil
		for _, period := range []storage.Period{storage.Forever, storage.Month, storage.Day} {
			spent = append(spent, tx.Spend(s.id, period).Spent.String())
		}
		return nil
	}))
	return spent
}

// inJanuary runs a test on SQLite, whose clock is the process's, from the midnight that begins the year 2000.
func inJanuary(t *testing.T, test func(t *testing.T, st *store.Store)) {
	synctest.Test(t, func(t *testing.T) { test(t, stores.Open(t, stores.Address(t, "sqlite"))) })
}

const day = 24 * time.Hour

func TestCapResetsWhenItsPeriodEnds(t *testing.T) {
	for period, length := range map[store.CapPeriod]time.Duration{store.CapPerDay: day, store.CapPerMonth: 31 * day} {
		inJanuary(t, func(t *testing.T, st *store.Store) {
			end := time.Now().Add(length).UTC()
			s := newSpender(t, st, period)
			check.NoError(t, s.spend(20.0000005))

			time.Sleep(length - time.Microsecond)
			err := s.spend(1)
			check.ErrorIs(t, err, agx.KindQuota)
			check.Contains(t, err.Error(), "$20 a "+string(period), "resets at "+end.Format(time.RFC3339))
			check.Equal(t, "worth trying again", agx.AsError(err).Retryable, false)
			key, err := st.Key(t.Context(), s.id)
			check.NoError(t, err)
			check.Equal(t, "when it resets", key.CapResetsAt, end)
			wantSpent(t, st, "20.0000005")

			time.Sleep(time.Microsecond)
			wantSpent(t, st, "0")
			check.NoError(t, s.spend(3))
			wantSpent(t, st, "3")
		})
	}
}

func TestCallCountsInThePeriodInWhichItBegan(t *testing.T) {
	for _, c := range []struct {
		name     string
		midnight time.Duration
		want     []string
	}{
		{"the end of a day", day, []string{"11", "11", "3"}},
		{"the end of a month", 31 * day, []string{"11", "3", "3"}},
	} {
		inJanuary(t, func(t *testing.T, st *store.Store) {
			s := newSpender(t, st, store.CapPerDay)
			time.Sleep(c.midnight - time.Second)
			check.NoError(t, s.call(8, func() {
				time.Sleep(2 * time.Second)
				// With the old day's reservation, the second of these would be the third in flight.
				check.NoError(t, s.call(1, func() { check.NoError(t, s.spend(2)) }))
			}))
			check.Equal(t, "spent over "+c.name, s.spentPer(), c.want)
		})
	}
}

func TestCallThatWasCutInAnEarlierPeriodIsChargedToThat(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		s := newSpender(t, st, store.CapPerMonth)
		cut := storage.Call{ID: "cut", Key: s.id, StartedAt: time.Now().Add(-40 * day)}
		check.NoError(t, storage.Of(st).Write(t.Context(), func(tx *storage.Tx) error {
			tx.Reserve(storage.Reservation{Call: cut, USD: agx.Dollars(30)})
			return nil
		}))
		check.NoError(t, s.spend(2))
		check.Equal(t, "spent", s.spentPer(), []string{"32", "2", "2"})
	})
}

func TestNewPeriodsCapIsSharedBetweenProcesses(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			address := stores.Address(t, engine)
			servers := []*store.Store{stores.Open(t, address), stores.Open(t, address), stores.Open(t, address)}
			first := newSpender(t, servers[0], store.CapPerMonth)
			check.NoError(t, first.spend(25))
			check.ErrorIs(t, first.spend(1), agx.KindQuota)
			const toEarlierMonth = "UPDATE agx_keys SET counted_day = counted_day - $1"
			_, err := storage.Of(servers[0]).Pool().Exec(toEarlierMonth, (40 * day).Microseconds())
			check.NoError(t, err)

			var admitted atomic.Int32
			var calls sync.WaitGroup
			for i := range 30 {
				s := spender{t: t, st: servers[i%3], id: first.id}
				calls.Go(func() {
					if err := s.call(15, func() { admitted.Add(1) }); err != nil {
						check.ErrorIs(t, err, agx.KindQuota)
					}
				})
			}
			calls.Wait()
			check.Equal(t, "calls admitted", admitted.Load(), 2)
			check.Equal(t, "spent", first.spentPer(), []string{"55", "30", "30"})
		})
	}
}

func TestChangedPeriodCountsAllThatWasSpentInIt(t *testing.T) {
	inJanuary(t, func(t *testing.T, st *store.Store) {
		s := newSpender(t, st, store.CapPerDay)
		check.NoError(t, s.spend(12))
		time.Sleep(day)
		check.NoError(t, s.spend(12))

		_, err := st.UpdateKey(t.Context(), s.id, store.KeyUpdate{CapPeriod: new(store.CapPerMonth)})
		check.NoError(t, err)
		check.ErrorIs(t, s.spend(1), agx.KindQuota)

		_, err = st.UpdateKey(t.Context(), s.id, store.KeyUpdate{CapUSD: new(agx.Dollars(30))})
		check.NoError(t, err)
		check.NoError(t, s.spend(1))
		wantSpent(t, st, "25")
	})
}

func TestSignInsCapResets(t *testing.T) {
	inJanuary(t, func(t *testing.T, st *store.Store) {
		caller := access.Key{Owner: "bob", CapUSD: agx.Dollars(20), CapPeriod: storage.Day, PerMinute: 5}
		key, err := access.SignIn(t.Context(), storage.Of(st), caller)
		check.NoError(t, err)
		s := spender{t: t, st: st, id: key.ID}
		check.NoError(t, s.spend(20))
		check.ErrorIs(t, s.spend(1), agx.KindQuota)
		time.Sleep(day)
		check.NoError(t, s.spend(1))
	})
}

func TestOnlyARequestTakesTheKeyThatItWasAuthenticatedWith(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		db := storage.Of(st)
		key, err := access.Find(t.Context(), db, newSpender(t, st, "").id)
		check.NoError(t, err)
		other := newSpender(t, st, "")
		ctx := access.WithKey(t.Context(), key)
		check.NoError(t, st.RevokeKey(ctx, key.ID))
		check.NoError(t, st.RevokeKey(ctx, other.id))

		_, err = access.Guard(db).Call(ctx, access.PricedCall(), reply)
		check.NoError(t, err)
		_, err = access.RunGuard(db).Call(ctx, access.PricedCall(), reply)
		check.ErrorIs(t, err, agx.KindPermission)
		_, err = access.Guard(db).Call(access.WithKeyID(ctx, other.id), access.PricedCall(), reply)
		check.ErrorIs(t, err, agx.KindPermission)
	})
}
