package agx_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// inFakeTime runs a test on a clock that moves only when everything waits, so its durations are exact.
func inFakeTime(test func(*testing.T, way)) func(*testing.T, way) {
	return func(t *testing.T, w way) { synctest.Test(t, func(t *testing.T) { test(t, w) }) }
}

func wantBetween(t *testing.T, got, least, most time.Duration) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("the wait was %v, want %v to %v", got, least, most)
	}
}

func TestFinalErrorsAreNotRetried(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		quota := "insufficient_quota"
		if w.model == onClaude {
			quota = "enforced_spend_limit_reached"
		}
		for kind, fault := range map[agx.ErrorKind]agxtest.Fault{
			agx.KindQuota:          {Status: 429, Code: quota, Header: http.Header{"X-Should-Retry": {"true"}}},
			agx.KindAuthentication: {Status: 401},
			agx.KindInvalidRequest: {Status: 400},
			agx.KindServer:         {Status: 500, Header: http.Header{"X-Should-Retry": {"false"}}},
			agx.KindRateLimit:      {Status: 429, Header: http.Header{"Retry-After": {"3600"}}},
		} {
			r := newRig(t)
			r.sim.Inject(fault)
			check.Equal(t, "status", w.fail(t, r, greeting(), kind).Status, fault.Status)
			check.Equal(t, "calls", r.calls(), 1)
		}
	})
}

func TestRetryWaitsAsLongAsTheProviderAsks(t *testing.T) {
	eachWay(t, inFakeTime(func(t *testing.T, w way) {
		for _, header := range []http.Header{
			{"Retry-After": {time.Now().Add(7 * time.Second).UTC().Format(http.TimeFormat)}},
			{"Retry-After": {"7"}},
			{"Retry-After-Ms": {"7000"}, "Retry-After": {"1"}},
		} {
			r := newRig(t)
			start := time.Now()
			r.sim.Inject(agxtest.Fault{Status: 429, Header: header})
			w.succeed(t, r, greeting())
			wantBetween(t, time.Since(start), 7*time.Second, 8*time.Second)
		}
	}))
}

func TestBackoffDoublesAndThenGivesUp(t *testing.T) {
	eachWay(t, inFakeTime(func(t *testing.T, w way) {
		var times []time.Time
		r := newRig(t, func(o *agx.Options) {
			o.Backoff = 0
			o.Retries = new(6)
			o.Middleware = []agx.Middleware{{Call: func(ctx context.Context, _ agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
				times = append(times, time.Now())
				return next(ctx)
			}}}
		})
		r.sim.Inject(slices.Repeat([]agxtest.Fault{{Status: 529}, {Status: 500}, {Break: agxtest.BreakReset}}, 2)...)
		r.sim.Inject(agxtest.Fault{Status: 502, Body: "<html>Bad gateway" + strings.Repeat("<p>", 5000)})
		err := w.fail(t, r, greeting(), agx.KindServer)
		wantInOrder(t, err.Error(), "502", "Bad gateway")
		if len(err.Message) >= 300 {
			t.Errorf("the excerpt has %d bytes: %.400s", len(err.Message), err.Message)
		}
		for i, halves := range []time.Duration{1, 2, 4, 8, 16, 16} {
			wantBetween(t, times[i+1].Sub(times[i]), halves*time.Second*3/8, halves*time.Second/2)
		}
	}))
}

func TestRetryNeverOutlastsTheCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limited := agxtest.Reply{Err: &agx.Error{Kind: agx.KindRateLimit, Retryable: true, RetryAfter: time.Minute}}
		client := agxtest.Script(limited, limited).Client()
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := client.Do(ctx, new(greeting()))
		check.Equal(t, "kind", agx.AsError(err).Kind, agx.KindRateLimit)
		check.Equal(t, "wait", time.Since(start), 0)

		ctx, cancel = context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		_, err = client.Do(ctx, new(greeting()))
		check.ErrorIs(t, err, context.Canceled)
		check.Equal(t, "wait", time.Since(start), time.Second)
	})
}

func TestFallbackCrossesProvidersAndSaysWhoAnswered(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		req := saying(agx.User("Hi"), callTurn("fn.stock:7"), agx.ToolResult("fn.stock:7", "17 left"))
		req.Fallback = []string{"openai:gpt-6-sol", "claude-opus-5-5", onChat}
		r.sim.Inject(agxtest.Fault{Status: 500}, agxtest.Fault{Status: 500}, agxtest.Fault{Status: 500}, agxtest.Fault{Status: 429, Code: "insufficient_quota"})
		res := w.succeed(t, r, req)
		check.Equal(t, "who answered", res.Object.Provider+":"+res.Object.Model, "claude:claude-opus-5-5")
		wantWarnings(t, res.Warnings, agx.WarnFallback, agx.WarnCallRenamed)
		check.Equal(t, "calls", r.calls(), 5)
	})
}

func TestFailedFallbackReportsEveryFailure(t *testing.T) {
	r := newRig(t, neverRetry)
	req := greeting()
	req.Fallback = []string{onClaude}
	r.sim.Inject(agxtest.Fault{Status: 500, Message: "first trouble"}, agxtest.Fault{Status: 529, Message: "second trouble"})
	wantInOrder(t, way{model: onChat}.fail(t, r, req, agx.KindOverloaded).Error(), "second trouble", "first trouble")
}

func TestFallbackIsNotUsedWhereAnotherModelCannotHelp(t *testing.T) {
	for _, kind := range []agx.ErrorKind{agx.KindRefused, agx.KindCancelled, agx.KindStore} {
		req := greeting()
		req.Fallback = []string{"second"}
		way{}.wantFailure(t, agxtest.Script(agxtest.Reply{Err: kind}, agxtest.Reply{Text: "Hi"}).Client(), req, kind)
	}
}

func TestFailedCorrectionKeepsWhatWasPaidFor(t *testing.T) {
	req := greeting()
	req.Schema = []byte(`{"type":"object"}`)
	req.Corrections = 2
	wrong := agxtest.Reply{Text: "[]"}
	err := way{}.fail(t, agxtest.Script(wrong, wrong, agxtest.Reply{Err: agx.KindQuota}).Client(), req, agx.KindQuota)
	if err.Partial == nil || err.Partial.Usage.InputTokens != 20 {
		t.Errorf("the partial response is %+v, want the usage of two replies", err.Partial)
	}
}
