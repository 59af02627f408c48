package flow

import (
	"context"
	"sync/atomic"
	"time"
)

// Clock runs ahead of the real one by all that a test has skipped. It is safe for concurrent use.
type Clock struct{ skipped atomic.Int64 }

type clockKey struct{}

// WithClock returns a context under which workflows go by a test's clock.
func WithClock(ctx context.Context, clock *Clock) context.Context {
	return context.WithValue(ctx, clockKey{}, clock)
}

// ClockFrom returns nil outside a test.
func ClockFrom(ctx context.Context) *Clock {
	clock, _ := ctx.Value(clockKey{}).(*Clock)
	return clock
}

// Now returns the time in UTC, to the microsecond as it is stored. A nil Clock gives the real time.
func (c *Clock) Now() time.Time {
	now := time.Now()
	if c != nil {
		now = now.Add(time.Duration(c.skipped.Load()))
	}
	return now.UTC().Truncate(time.Microsecond)
}

// Skip moves the clock forward.
func (c *Clock) Skip(d time.Duration) { c.skipped.Add(int64(max(d, 0))) }
