package mcp

import (
	"context"
	"sync"
	"sync/atomic"
)

// The methods that a link has to tell apart.
const (
	methodCall   = "tools/call"
	methodCancel = "notifications/cancelled"
)

// delivery is what a link knows of one attempt at a call, and the SDK's errors do not say. It travels in the context.
type delivery struct {
	// mayHaveRun is set from the moment that the server may have the call, unless it turns out to have refused it.
	mayHaveRun atomic.Bool
	// overflowed says that the stream with its answer had an event that was too long.
	overflowed atomic.Bool
	// cancelling is closed when the notification that cancels the call is on its way.
	cancelling     chan struct{}
	markCancelling func()
}

type deliveryKey struct{}

func newDelivery() *delivery {
	d := &delivery{cancelling: make(chan struct{})}
	d.markCancelling = sync.OnceFunc(func() { close(d.cancelling) })
	return d
}

func (d *delivery) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, deliveryKey{}, d)
}

// beginSending is for a link that is about to send a message, and returns the delivery to note its fate in.
// For any message but a call, that is one that nobody reads.
func beginSending(ctx context.Context, method string) *delivery {
	d, ok := ctx.Value(deliveryKey{}).(*delivery)
	switch {
	case ok && method == methodCall:
		return d
	case ok && method == methodCancel:
		d.markCancelling()
	}
	return newDelivery()
}
