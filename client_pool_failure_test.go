package agx_test

import (
	"context"
	"fmt"
	"net"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
)

func TestWhatMovesAConversationAndWhatCoolsAMember(t *testing.T) {
	unreachable := &agx.Error{Kind: agx.KindNetwork, Retryable: true, Err: &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}}
	for name, test := range map[string]struct {
		failure *agx.Error
		calls   string
		cools   time.Duration
	}{
		"rate limit":           {transient(agx.KindRateLimit, 0), "a b", 2 * time.Second},
		"Retry-After":          {transient(agx.KindRateLimit, 10*time.Minute), "a b", 10 * time.Minute},
		"overload":             {transient(agx.KindOverloaded, 0), "a b", 2 * time.Second},
		"no connection":        {unreachable, "a b", 2 * time.Second},
		"500 with Retry-After": {transient(agx.KindServer, 5*time.Second), "a b", 5 * time.Second},
		"refused key":          {&agx.Error{Kind: agx.KindAuthentication, Status: 401}, "a b", time.Minute},
		"no credit":            {&agx.Error{Kind: agx.KindQuota, Status: 429}, "a b", time.Minute},
		"another server's cap": {&agx.Error{Kind: agx.KindQuota, Status: 402, Code: access.Code}, "a b", time.Minute},
		"one 500":              {transient(agx.KindServer, 0), "a b", 0},
		"forbidden feature":    {&agx.Error{Kind: agx.KindPermission, Status: 403}, "a b", 0},
		"no key":               {&agx.Error{Kind: agx.KindMissingKey}, "a b", 0},
		"too long":             {&agx.Error{Kind: agx.KindContextLength, Status: 400}, "a b", 0},
		"too large a request":  {&agx.Error{Kind: agx.KindRateLimit, Status: 413}, "a b", 0},
		"bad request":          {&agx.Error{Kind: agx.KindInvalidRequest, Status: 400}, "a", 0},
		"refusal":              {&agx.Error{Kind: agx.KindRefused}, "a", 0},
		"cancellation":         {&agx.Error{Kind: agx.KindCancelled}, "a", 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newPoolRig(t)
				keys := r.keysOnA()
				r.fail("a", test.failure)
				_, _ = r.Do(t.Context(), turnFor(keys[0]))
				check.Equal(t, "calls", r.called(), test.calls)

				r.fail("a", nil)
				if test.cools > 0 {
					time.Sleep(test.cools - time.Millisecond)
					check.Equal(t, "the member just before the end", r.answerer(turnFor(keys[1])), "b")
					time.Sleep(time.Millisecond)
				}
				check.Equal(t, "the member afterwards", r.answerer(turnFor(keys[2])), "a")
			})
		})
	}
}

func TestCooldownGrowsUntilTheMemberAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPoolRig(t, neverRetry, pooling(agx.PoolMember{Model: "a:m"}))
		r.fail("a", transient(agx.KindRateLimit, 0))
		var seconds []float64
		for range 7 {
			wait := r.failure(turnFor("")).RetryAfter
			seconds = append(seconds, wait.Seconds())
			time.Sleep(wait)
		}
		check.Equal(t, "cooldowns", seconds, []float64{2, 4, 8, 16, 32, 60, 60})

		r.fail("a", nil)
		r.answerer(turnFor(""))
		r.fail("a", transient(agx.KindRateLimit, 0))
		check.Equal(t, "the next cooldown", r.failure(turnFor("")).RetryAfter, 2*time.Second)
	})
}

func TestCallInFlightDoesNotShortenACooldown(t *testing.T) {
	for _, outcome := range []*agx.Error{nil, transient(agx.KindRateLimit, time.Second), transient(agx.KindOverloaded, 0)} {
		synctest.Test(t, func(t *testing.T) {
			r := newPoolRig(t, neverRetry, pooling(agx.PoolMember{Model: "a:m"}))
			r.fail("a", outcome)
			r.delays["a"] = time.Second
			var slow sync.WaitGroup
			slow.Go(func() { _, _ = r.Do(t.Context(), turnFor("")) })
			synctest.Wait()

			r.delays["a"] = 0
			r.fail("a", transient(agx.KindRateLimit, time.Minute))
			_ = r.failure(turnFor(""))
			slow.Wait()
			check.Equal(t, "the wait", r.failure(turnFor("")).RetryAfter, 59*time.Second)
			check.Equal(t, "calls", r.called(), "a a")
		})
	}
}

func TestPoolThatIsCoolingSaysWhenToReturn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPoolRig(t)
		req := turnFor(r.keysOnA()[0])
		r.fail("a", transient(agx.KindRateLimit, 30*time.Second))
		r.fail("b", transient(agx.KindRateLimit, 50*time.Second))
		for _, want := range []struct {
			calls string
			wait  time.Duration
		}{{"a b", 30 * time.Second}, {"", 18 * time.Second}} {
			err := r.failure(req)
			check.ErrorIs(t, err, agx.KindRateLimit)
			check.Equal(t, "retryable", err.Retryable, true)
			check.Equal(t, "the wait", err.RetryAfter, want.wait)
			check.Equal(t, "calls", r.called(), want.calls)
			time.Sleep(12 * time.Second)
		}

		r.fail("a", nil)
		hurried, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := r.Do(hurried, req)
		check.Equal(t, "the wait for a caller with no time", agx.AsError(err).RetryAfter, 6*time.Second)

		leaving, leave := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, leave)
		_, err = r.Do(leaving, req)
		check.ErrorIs(t, err, context.Canceled)

		start := time.Now()
		check.Equal(t, "the member after a short wait", r.answerer(req), "a")
		check.Equal(t, "the wait", time.Since(start).Truncate(time.Second), 5*time.Second)
	})
}

func TestMemberThatMayReturnSpeaksForThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPoolRig(t)
		req := turnFor(r.keysOnA()[0])
		r.fail("a", transient(agx.KindRateLimit, 30*time.Second))
		r.fail("b", &agx.Error{Kind: agx.KindAuthentication})
		err := r.failure(req)
		check.Equal(t, "error", err.Error(), "a: rate limit: ; m failed too: b: authentication")
		check.Equal(t, "the wait", err.RetryAfter, 30*time.Second)
	})
}

func TestRetriesAreSpentOnThePoolAsAWhole(t *testing.T) {
	for _, kind := range []agx.ErrorKind{agx.KindServer, agx.KindOverloaded} {
		synctest.Test(t, func(t *testing.T) {
			r := newPoolRig(t)
			req := turnFor(r.keysOnA()[0])
			req.Fallback = []string{"m"}
			r.fail("a", transient(kind, 0))
			r.fail("b", transient(kind, 0))
			r.fail("spare", &agx.Error{Kind: agx.KindQuota})
			check.ErrorIs(t, r.failure(req), kind)
			check.Equal(t, "calls", r.called(), "a b spare a b")

			r.fail("spare", nil)
			start := time.Now()
			check.Equal(t, "provider", r.answerer(req), "spare")
			check.Equal(t, "the wait for the fallback", time.Since(start), 0)
		})
	}
}

func TestMemberThatIsDownIsAskedOnlyWhenNoOtherAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPoolRig(t, neverRetry)
		keys := r.keysOnA()
		r.fail("a", transient(agx.KindServer, 0))
		for _, key := range keys[:4] {
			r.answerer(turnFor(key))
		}
		check.Equal(t, "calls", r.called(), "a b a b a b b")

		r.fail("a", nil)
		r.fail("b", transient(agx.KindServer, 0))
		r.answerer(turnFor(keys[4]))
		check.Equal(t, "calls", r.called(), "b a")
	})
}

func TestCallersOwnDeadlineCoolsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPoolRig(t)
		req := turnFor(r.keysOnA()[0])
		r.fail("a", transient(agx.KindTimeout, time.Hour))
		r.delays["a"] = time.Minute
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _ = r.Do(ctx, req)
		r.fail("a", nil)
		r.answerer(req)
		check.Equal(t, "calls", r.called(), "a a")
	})
}

// refusing stands in for a server's guard, with a key that may not use some providers.
func refusing(kinds map[string]agx.ErrorKind) agx.Middleware {
	return agx.Middleware{Call: func(
		ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error),
	) (*agx.Response, error) {
		if kind := kinds[call.Provider]; kind != "" {
			return nil, &agx.Error{Kind: kind, Code: access.Code}
		}
		return next(ctx)
	}}
}

func TestMemberThatTheKeyMayNotUseIsPassedOver(t *testing.T) {
	for _, kind := range []agx.ErrorKind{agx.KindPermission, agx.KindQuota} {
		synctest.Test(t, func(t *testing.T) {
			r := newPoolRig(t)
			req := turnFor(r.keysOnA()[0])
			res, err := r.With(refusing(map[string]agx.ErrorKind{"a": kind})).Do(t.Context(), req)
			check.NoError(t, err)
			check.Lacks(t, fmt.Sprint(res.Warnings), "fallback")
			r.answerer(req)
			check.Equal(t, "calls for that key and then another", r.called(), "b a")

			_, err = r.With(refusing(map[string]agx.ErrorKind{"a": kind, "b": kind})).Do(t.Context(), req)
			check.ErrorIs(t, err, kind)

			r.fail("a", transient(agx.KindRateLimit, time.Minute))
			_, err = r.With(refusing(map[string]agx.ErrorKind{"b": kind})).Do(t.Context(), req)
			check.ErrorIs(t, err, agx.KindRateLimit)
			check.Equal(t, "the wait", agx.AsError(err).RetryAfter, time.Minute)
		})
	}
}

func TestStreamMovesOnlyBeforeItsContent(t *testing.T) {
	r := newRig(t, pooling(agx.PoolMember{Model: onClaude}, agx.PoolMember{Model: onResponses}))
	stream := way{model: "fast", streamed: true}
	req := greeting()
	r.sim.Inject(agxtest.Fault{Break: agxtest.BreakEOF, After: 6})
	err := stream.fail(t, r, req, agx.KindCutStream)
	check.Equal(t, "calls", r.calls(), 1)

	req.RetryMidStream = true
	r.sim.Inject(agxtest.Fault{Break: agxtest.BreakEOF, After: 6})
	check.Lacks(t, stream.succeed(t, r, req).Object.Provider, err.Provider)
}

func TestOverflowLeadsWhateverBefallsALaterModel(t *testing.T) {
	for _, later := range []*agx.Error{
		transient(agx.KindServer, 0), transient(agx.KindRateLimit, time.Hour), {Kind: agx.KindAuthentication},
		{Kind: agx.KindInvalidRequest}, {Kind: agx.KindMissingKey}, {Kind: agx.KindRefused},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newPoolRig(t)
			pooled := turnFor(r.keysOnA()[0])
			r.fail("a", &agx.Error{Kind: agx.KindContextLength, Message: "prompt is too long"})
			r.fail("b", later)
			for _, req := range []*agx.Request{pooled, {Model: "a:m", Fallback: []string{"b:m"}, Messages: pooled.Messages}} {
				err := r.failure(req)
				check.Contains(t, err.Error(), "a: context length: prompt is too long; m failed too: b: ")
				check.Equal(t, "retryable", err.Retryable, false)
			}
		})
	}
}

func TestOverflowHidesNeitherARefusalNorACancellation(t *testing.T) {
	r := newPoolRig(t)
	req := turnFor(r.keysOnA()[0])
	req.Fallback = []string{"m"}
	r.fail("a", &agx.Error{Kind: agx.KindContextLength})
	r.fail("b", &agx.Error{Kind: agx.KindRefused})
	_ = r.failure(req)
	check.Equal(t, "calls", r.called(), "a b")

	r.fail("b", &agx.Error{Kind: agx.KindCancelled})
	check.ErrorIs(t, r.failure(req), agx.KindCancelled)
}
