package access_test

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// BenchmarkCappedRequest measures what a key with a cap adds to a request on SQLite.
func BenchmarkCappedRequest(b *testing.B) {
	st := stores.Open(b, stores.Address(b, "sqlite"))
	db := storage.Of(st)
	_, secret, err := st.CreateKey(b.Context(), store.Key{Owner: "acme", CapUSD: agx.Dollars(1e9)})
	check.NoError(b, err)
	guard := access.Guard(db)
	call := access.PricedCall()

	for b.Loop() {
		key, err := access.Authenticate(b.Context(), db, secret)
		check.NoError(b, err)
		_, err = guard.Call(access.WithKey(b.Context(), key), call, reply)
		check.NoError(b, err)
	}
}
