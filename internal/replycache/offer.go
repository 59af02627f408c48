package replycache

import (
	"context"
	"encoding/json"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Shelf holds the replies. Its methods report no failure, since a request must go on without it.
type Shelf interface {
	// Get returns nil if there is no reply under a key.
	Get(ctx context.Context, key string) jsonx.Value
	// Put replaces any reply under a key.
	Put(ctx context.Context, owner, key string, reply jsonx.Value)
	// Remove does nothing if there is no reply under a key.
	Remove(ctx context.Context, key string)
}

// Request is the Request of an agx.Call, which this package cannot import. It is only compared, to tell a call from
// those that middleware or a provider makes with the same context.
type Request json.Marshaler

type offer struct {
	shelf Shelf
	to    Request
}

type offerKey struct{}

// Offer returns a context in which one call may use a shelf.
func Offer(ctx context.Context, shelf Shelf, to Request) context.Context {
	return context.WithValue(ctx, offerKey{}, offer{shelf: shelf, to: to})
}

// Offered returns the shelf that a call may use, or nil.
func Offered(ctx context.Context, to Request) Shelf {
	made, _ := ctx.Value(offerKey{}).(offer)
	if made.to != to || IsBypassed(ctx) {
		return nil
	}
	return made.shelf
}

type simulatedKey struct{}

// MarkSimulated returns a context for a call that a simulator will answer in a real provider's name.
func MarkSimulated(ctx context.Context) context.Context {
	return context.WithValue(ctx, simulatedKey{}, true)
}

// IsSimulated reports whether ctx comes from [MarkSimulated].
func IsSimulated(ctx context.Context) bool { return ctx.Value(simulatedKey{}) != nil }
