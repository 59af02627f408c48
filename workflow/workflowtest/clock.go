// Package workflowtest helps to test workflows. [SkipTime] runs one without waiting for its timers, and [Replay] checks
// that today's code can go on with a stored run.
package workflowtest

import (
	"context"
	"time"

	"github.com/agx-framework/agx/internal/flow"
)

// Clock is the time that workflows see under a context from [SkipTime]. It runs on as the real one does, and is ahead
// by all that was skipped. It is safe for concurrent use.
type Clock struct{ clock flow.Clock }

// SkipTime returns a context for agent.Runner's Run, Resume, Decide and Signal, under which sleeps and the waits before
// retries pass at once. It is not for workers, which go by the store's clock.
//
// A run that waits for a person or a signal is still returned as waiting, so that the test can answer. To have its
// limit pass instead, call [Clock.Skip] and then Resume.
func SkipTime(ctx context.Context) (context.Context, *Clock) {
	c := new(Clock)
	return flow.WithClock(ctx, &c.clock), c
}

// Now returns the clock's time, in UTC.
func (c *Clock) Now() time.Time { return c.clock.Now() }

// Skip moves the clock forward. A negative d changes nothing.
func (c *Clock) Skip(d time.Duration) { c.clock.Skip(d) }
