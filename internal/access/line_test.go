package access_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

func TestLockedKeyTakesOneConnection(t *testing.T) {
	address := stores.Address(t, "postgres")
	db := storage.Of(stores.Open(t, address))
	key, _, err := access.Create(t.Context(), db, access.Key{Owner: "acme", CapUSD: agx.Dollars(5000), PerMinute: 100})
	check.NoError(t, err)
	ctx := access.WithKeyID(t.Context(), key.ID)

	var working sync.WaitGroup
	call := func(next func(context.Context) (*agx.Response, error)) {
		_, err := access.Guard(db).Call(ctx, access.PricedCall(), next)
		if err != nil {
			t.Error(err)
		}
	}

	// Each kind of write is more than the pool has connections for. The settlements are of calls that begin now.
	const each = 15
	var reserved sync.WaitGroup
	reserved.Add(each)
	locked := make(chan struct{})
	for range each {
		working.Go(func() {
			call(func(ctx context.Context) (*agx.Response, error) {
				reserved.Done()
				<-locked
				return reply(ctx)
			})
		})
	}
	reserved.Wait()

	otherProcess := storage.Of(stores.Open(t, address))
	check.NoError(t, otherProcess.Write(ctx, func(tx *storage.Tx) error {
		tx.Key(key.ID)
		close(locked)
		for range each {
			working.Go(func() { call(reply) })
			working.Go(func() {
				if err := access.CheckRate(ctx, db, &key); err != nil {
					t.Error(err)
				}
			})
		}
		giveUp := time.Now().Add(4 * time.Second) // before a settlement does
		for access.LineLength(db, key.ID) < 3*each && time.Now().Before(giveUp) {
			time.Sleep(time.Millisecond)
		}
		if inUse := db.Pool().Stats().InUse; inUse > 1 {
			t.Errorf("%d connections wait for the key", inUse)
		}
		return nil
	}))
	working.Wait()

	check.Equal(t, "writes left in line", access.LineLength(db, key.ID), 0)
	charged, err := access.Read(ctx, db, storage.Scope{}, key.ID)
	check.NoError(t, err)
	check.Equal(t, "spent", charged.SpentUSD.String(), "30.000015")
}
