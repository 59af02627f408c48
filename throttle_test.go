package agx_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func sendBatch(t *testing.T, client *agx.Client, size int) (failed int) {
	var wg sync.WaitGroup
	var mu sync.Mutex
	for range size {
		wg.Go(func() {
			if _, err := client.Do(t.Context(), new(greeting())); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failed++
			}
		})
	}
	wg.Wait()
	return failed
}

func TestThrottledBatchStaysWithinTheLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var active, peak int
		var starts []time.Time
		client := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
			mu.Lock()
			active++
			peak = max(peak, active)
			starts = append(starts, time.Now())
			mu.Unlock()
			time.Sleep(time.Second)
			mu.Lock()
			active--
			mu.Unlock()
			yield(completedWith("Hi"), nil)
		}).client(t, agx.Options{Throttles: map[string]agx.Throttle{"own": {Concurrent: 8, PerMinute: 600}}})

		check.Equal(t, "failures", sendBatch(t, client, 10_000), 0)
		check.Equal(t, "calls at once", peak, 8)
		for i := 1; i < len(starts) && !t.Failed(); i++ {
			wantBetween(t, starts[i].Sub(starts[i-1]), 100*time.Millisecond, time.Second)
		}
	})
}

func TestOneRateLimitHoldsBackTheWholeBatch(t *testing.T) {
	for _, retries := range []int{-1, 2} {
		synctest.Test(t, func(t *testing.T) {
			refusals := 0
			opens := time.Now().Add(30 * time.Second)
			client := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
				if wait := time.Until(opens); wait > 0 {
					refusals++
					yield(agx.Event{}, &agx.Error{Kind: agx.KindRateLimit, Retryable: true, RetryAfter: wait})
					return
				}
				yield(completedWith("Hi"), nil)
			}).client(t, agx.Options{Retries: new(max(retries, 0)), Throttles: map[string]agx.Throttle{"own": {Concurrent: 1}}})

			check.Equal(t, "failures", sendBatch(t, client, 200), max(-retries, 0))
			check.Equal(t, "refusals", refusals, 1)
		})
	}
}

func TestCallerThatGivesUpFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
			yield(completedWith("Hi"), nil)
		}).client(t, agx.Options{Throttles: map[string]agx.Throttle{"own": {Concurrent: 1, PerMinute: 1}}})
		start := time.Now()
		way{}.succeed(t, client, greeting())
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := client.Do(ctx, new(greeting()))
		check.ErrorIs(t, err, agx.KindTimeout)
		way{}.succeed(t, client, greeting())
		check.Equal(t, "wait", time.Since(start), time.Minute)
	})
}
