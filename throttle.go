package agx

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Throttle limits a Client's calls to one provider. A call over the limit waits until its context ends.
// A zero field sets no limit. With any limit set, a rate-limit reply makes all calls to that provider wait.
//
// Retries and fallbacks count as calls. The limits are shared by the clients from [Client.With], but not
// by other clients or processes.
type Throttle struct {
	// Concurrent bounds the calls in flight. A stream counts until the provider has sent all of it, however slowly
	// it is read, so the loop over one may make calls of its own. To that end, this provider's streams are read
	// ahead into memory, so its Send runs on another goroutine than the loop's.
	Concurrent int
	// PerMinute bounds the calls that begin in a minute, by spacing them evenly.
	PerMinute int
}

// throttle enforces a Throttle. A nil one lets everything through.
type throttle struct {
	// places has an element for each attempt that has been admitted, and lines one for each call in flight.
	// They differ only where call middleware calls next again. Both are nil when there is no such limit.
	places chan struct{}
	lines  chan struct{}
	// front has an element while a call is at the front of the line, waiting for nextStart.
	front    chan struct{}
	interval time.Duration

	mu sync.Mutex
	// nextStart is the earliest time at which another call may begin.
	nextStart time.Time
}

func newThrottle(limits Throttle) *throttle {
	if limits.Concurrent <= 0 && limits.PerMinute <= 0 {
		return nil
	}
	t := &throttle{front: make(chan struct{}, 1)}
	if limits.Concurrent > 0 {
		t.places = make(chan struct{}, limits.Concurrent)
		t.lines = make(chan struct{}, limits.Concurrent)
	}
	if limits.PerMinute > 0 {
		t.interval = time.Minute / time.Duration(limits.PerMinute)
	}
	return t
}

func (t *throttle) limitsCallsInFlight() bool { return t.places != nil }

// place is an admission to a throttle. It is taken before the call middleware runs, so that the wait is no
// part of a call's latency. The first call that the middleware makes uses it up.
type place struct {
	throttle *throttle
	taken    atomic.Bool
}

// reserve waits for a place. A nil throttle gives a nil one.
func (t *throttle) reserve(ctx context.Context) (*place, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if t == nil {
		return nil, nil
	}
	if t.places != nil {
		if err := acquire(ctx, t.places); err != nil {
			return nil, err
		}
	}
	if err := t.awaitStart(ctx); err != nil {
		t.leave()
		return nil, err
	}
	return &place{throttle: t}, nil
}

// use waits until a call may be sent. Unless it fails, the caller must call leave when the provider is done.
//
// A further call needs a line but no new place. Waiting for one could last for ever, since
// those who hold the places may be waiting, within their middleware, for this very attempt.
func (p *place) use(ctx context.Context) (leave func(), err error) {
	t := p.throttle
	isFurtherCall := p.taken.Swap(true)
	leavePlace := t.leave
	if isFurtherCall {
		leavePlace = func() {}
		err = t.awaitStart(ctx)
	}
	if err != nil || t.lines == nil {
		return leavePlace, err
	}
	if err := acquire(ctx, t.lines); err != nil {
		leavePlace()
		return nil, err
	}
	return func() {
		<-t.lines
		leavePlace()
	}, nil
}

func (p *place) releaseIfUnused() {
	if p == nil {
		return
	}
	wasTaken := p.taken.Swap(true)
	if !wasTaken {
		p.throttle.leave()
	}
}

func (t *throttle) leave() {
	if t.places != nil {
		<-t.places
	}
}

// awaitStart lets one call at a time wait for nextStart. No call reserves a time ahead,
// so one that gives up leaves no gap, and a pause holds back those that are already waiting.
func (t *throttle) awaitStart(ctx context.Context) error {
	if err := acquire(ctx, t.front); err != nil {
		return err
	}
	defer func() { <-t.front }()
	for {
		wait := t.tryStart()
		if wait <= 0 {
			return nil
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// tryStart returns how long is left until nextStart. If nothing is, it counts a call as begun.
func (t *throttle) tryStart() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	wait := time.Until(t.nextStart)
	if wait <= 0 {
		t.nextStart = time.Now().Add(t.interval)
	}
	return wait
}

// pause keeps any call from beginning for a while.
func (t *throttle) pause(wait time.Duration) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if until := time.Now().Add(wait); until.After(t.nextStart) {
		t.nextStart = until
	}
}

func acquire(ctx context.Context, semaphore chan struct{}) error {
	select {
	case semaphore <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
