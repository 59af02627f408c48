package agx

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// retry makes a call, and makes it again after passing failures.
func (x *exchange) retry(ctx context.Context, p *plan) (*Response, *Error) {
	for attempt := 0; ; attempt++ {
		if err := p.route.gate.enter(ctx); err != nil {
			return nil, p.blame(AsError(err))
		}
		res, err := x.gatedCall(ctx, p, attempt)
		if err == nil {
			return res, nil
		}
		err = p.blame(err)
		if !err.Retryable || attempt >= x.client.retries || !x.mayRestart(&p.request) || err.RetryAfter > x.client.maxWait {
			return nil, err
		}
		wait := x.client.waitAfter(err, attempt)
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return nil, err
		}
		if cause := sleep(ctx, wait); cause != nil {
			stopped := p.blame(AsError(cause))
			stopped.Message += ", while waiting to retry after: " + err.Error()
			return nil, stopped
		}
	}
}

// waitAfter has jitter, which adds to the provider's wait and takes from AGX's own.
func (c *Client) waitAfter(err *Error, attempt int) time.Duration {
	step := c.backoff << min(attempt, 4)
	if err.RetryAfter > 0 {
		return err.RetryAfter + rand.N(min(err.RetryAfter, step)/4+1)
	}
	return step - rand.N(step/4+1)
}

// gatedCall holds the others back after a rate limit, before the next of them can take its place.
func (x *exchange) gatedCall(ctx context.Context, p *plan, attempt int) (*Response, *Error) {
	defer p.route.gate.leave()
	res, err := typedError(x.throughCallMiddleware(ctx, 0, p))
	if err != nil && err.Kind == KindRateLimit && err.RetryAfter <= x.client.maxWait {
		p.route.gate.hold(x.client.waitAfter(err, attempt))
	}
	return res, err
}

func (p *plan) blame(err *Error) *Error {
	err.Provider, err.Model = p.route.name, p.request.Model
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Throttle limits the calls to one provider. A zero field sets no limit. With
// any limit set, a rate-limit reply makes all calls to that provider wait.
type Throttle struct {
	Concurrent int
	// PerMinute spaces the calls evenly.
	PerMinute int
}

// gate enforces a Throttle. A nil gate lets everything through.
type gate struct {
	slots    chan struct{}
	turn     chan struct{} // held by the one call that is waiting for next
	interval time.Duration
	mu       sync.Mutex
	next     time.Time
}

func newGate(t Throttle) *gate {
	if t.Concurrent <= 0 && t.PerMinute <= 0 {
		return nil
	}
	g := &gate{turn: make(chan struct{}, 1)}
	if t.Concurrent > 0 {
		g.slots = make(chan struct{}, t.Concurrent)
	}
	if t.PerMinute > 0 {
		g.interval = time.Minute / time.Duration(t.PerMinute)
	}
	return g
}

func acquire(ctx context.Context, slots chan struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gate) enter(ctx context.Context) error {
	if err := ctx.Err(); g == nil || err != nil {
		return err
	}
	if g.slots != nil {
		if err := acquire(ctx, g.slots); err != nil {
			return err
		}
	}
	err := g.awaitTurn(ctx)
	if err != nil {
		g.leave()
	}
	return err
}

// awaitTurn reserves nothing ahead, so a caller that gives up leaves no gap.
func (g *gate) awaitTurn(ctx context.Context) error {
	if err := acquire(ctx, g.turn); err != nil {
		return err
	}
	defer func() { <-g.turn }()
	for {
		g.mu.Lock()
		wait := time.Until(g.next)
		if wait <= 0 {
			g.next = time.Now().Add(g.interval)
		}
		g.mu.Unlock()
		if wait <= 0 {
			return nil
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func (g *gate) leave() {
	if g != nil && g.slots != nil {
		<-g.slots
	}
}

func (g *gate) hold(d time.Duration) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if until := time.Now().Add(d); until.After(g.next) {
		g.next = until
	}
}
