package agx_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

var oneAtATime = agx.Options{Throttles: map[string]agx.Throttle{"own": {Concurrent: 1}}}

// If these tests deadlock, synctest says so at once.

func TestTheLoopOverAThrottledStreamCanMakeACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const deltas = 20_000
		active := 0 // the race detector sees it if two calls overlap
		client := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
			active++
			check.Equal(t, "calls in flight", active, 1)
			for range deltas {
				yield(agx.Event{Name: agx.TextDelta, Part: words("ab")}, nil)
			}
			active--
			yield(completedWith(strings.Repeat("ab", deltas)), nil)
		}).client(t, oneAtATime)

		var text strings.Builder
		events := 0
		for ev, err := range client.Stream(t.Context(), new(greeting())) {
			check.NoError(t, err)
			if ev.Name == agx.StreamStarted {
				way{}.succeed(t, client, greeting())
			}
			if ev.Name == agx.TextDelta {
				text.WriteString(ev.Part.Text)
				events++
			}
		}
		check.Equal(t, "text", text.String(), strings.Repeat("ab", deltas))
		if events > deltas/10 {
			t.Errorf("the reader's backlog held %d events, which should have been joined", events)
		}
	})
}

func TestLeavingAThrottledStreamEndsTheCallAndFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := providerFunc(func(ctx context.Context, req *agx.Request, yield func(agx.Event, error) bool) {
			if req.Stream {
				yield(agx.Event{Name: agx.TextDelta, Part: words("Dear")}, nil)
				<-ctx.Done()
				return
			}
			yield(completedWith("Hi"), nil)
		}).client(t, oneAtATime)
		for ev, err := range client.Stream(t.Context(), new(greeting())) {
			check.NoError(t, err)
			if ev.Name == agx.TextDelta {
				break
			}
		}
		way{}.succeed(t, client, greeting())
	})
}

func TestAPanicReachesTheCallerAndFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := providerFunc(func(_ context.Context, req *agx.Request, yield func(agx.Event, error) bool) {
			if req.Model == "broken" {
				panic("in the provider")
			}
			yield(completedWith("Hi"), nil)
		}).client(t, oneAtATime)
		recovered := func(req agx.Request) (value any) {
			defer func() { value = recover() }()
			req.Messages = greeting().Messages
			_, _ = client.Do(t.Context(), &req)
			return nil
		}
		check.Equal(t, "whole", recovered(agx.Request{Model: "broken"}), "in the provider")
		streamed := recovered(agx.Request{Model: "broken", StreamCallback: func(agx.Event) {}})
		check.Contains(t, fmt.Sprint(streamed), "in the provider", "client_readahead_test.go")
		check.Equal(t, "the reader's own", recovered(agx.Request{StreamCallback: func(agx.Event) { panic("in the loop") }}), "in the loop")
		way{}.succeed(t, client, greeting())
	})
}

func TestAThrottleLeavesMiddlewareOnTheLoopsGoroutineWithItsContext(t *testing.T) {
	client := providerFunc(func(ctx context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
		for range 50 {
			yield(textDelta("a"), nil)
		}
		<-ctx.Done()
	}).client(t, oneAtATime)
	passed := 0
	count := agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		res, err := next(ctx, req, func(ev agx.Event) bool {
			passed++
			return emit(ev)
		})
		check.ErrorIs(t, ctx.Err(), nil)
		return res, err
	}}
	read := 0
	for _, err := range client.With(count).Stream(t.Context(), new(greeting())) {
		check.NoError(t, err)
		read++
		check.Equal(t, "events that the middleware has passed", passed, read)
		if read == 20 {
			break
		}
	}
}

func TestEachCallThatMiddlewareMakesIsThrottled(t *testing.T) {
	for choice := range len(strategies()) {
		synctest.Test(t, func(t *testing.T) {
			active := 0 // the race detector sees it if two calls overlap
			client := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
				active++
				runtime.Gosched()
				check.Equal(t, "calls in flight", active, 1)
				active--
				yield(completedWith("Hi"), nil)
			}).client(t, oneAtATime)
			for ev, err := range client.With(bothHooks(strategies()[choice])["call"]).Stream(t.Context(), new(greeting())) {
				check.NoError(t, err)
				if ev.Name == agx.TextDelta {
					way{}.succeed(t, client, greeting())
				}
			}
		})
	}
}

func TestAFurtherCallDoesNotWaitForThoseWhoWaitForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		othersAreWaiting := make(chan struct{})
		client := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
			<-othersAreWaiting
			yield(completedWith("Hi"), nil)
		}).client(t, agx.Options{Throttles: map[string]agx.Throttle{"own": {Concurrent: 2}}})
		lock := make(chan struct{}, 1) // as a cache has, so that one request fills it for all
		locking := agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
			lock <- struct{}{}
			defer func() { <-lock }()
			return next(ctx)
		}}
		client = client.With(locking, bothHooks(secondOfTwo)["call"])

		var requests sync.WaitGroup
		for range 3 {
			requests.Go(func() { check.Equal(t, "error", way{}.try(t, client, greeting()).err, nil) })
			synctest.Wait()
		}
		close(othersAreWaiting)
		requests.Wait()
	})
}
