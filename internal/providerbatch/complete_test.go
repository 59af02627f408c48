package providerbatch_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	pb "github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// The optional property is rewritten for a strict schema, and has to be restored in the reply.
var citySchema = json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"},"note":{"type":"string"}},"required":["city"]}`)

type next = func(context.Context) (*agx.Response, error)

// counting adds up what call middleware sees.
type counting struct {
	calls int
	usd   agx.USD
}

func (c *counting) middleware() agx.Middleware {
	return agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next next) (*agx.Response, error) {
		res, err := next(ctx)
		c.calls++
		if err == nil {
			c.usd = c.usd.Add(res.Cost.USD)
		}
		return res, err
	}}
}

func TestAReplyIsALiveOneAtHalfThePrice(t *testing.T) {
	changes := map[string]func(*agx.Request){
		"text": func(req *agx.Request) { req.Seed = new(int64(1)) },
		"cut":  func(req *agx.Request) { req.MaxTokens = 1 },
		"JSON": func(req *agx.Request) { req.Schema = citySchema },
		"tool": func(req *agx.Request) {
			req.Tools = []agx.Tool{{Name: "weather", Parameters: citySchema, Strict: true}}
		},
		"reasoning": func(req *agx.Request) { req.Reasoning = &agx.Reasoning{Effort: "low"} },
		"embedding": func(req *agx.Request) { *req = agx.Request{Model: toEmbed, Input: []string{"one", "two"}} },
	}
	for _, model := range []string{onResponses, onChat, onMessages} {
		for name, change := range changes {
			t.Run(model+"/"+name, func(t *testing.T) {
				r := newRig(t, model)
				req := r.ask("Name a city.")
				change(req)
				want, err := r.client.Do(t.Context(), req)
				check.NoError(t, err)

				result := r.resultOf(req)
				r.through(func(*http.Request) (*http.Response, error) { panic("a provider was called") })
				got, err := r.complete(result)
				check.NoError(t, err)
				check.Equal(t, "twice the cost", got.Cost.USD.Add(got.Cost.USD), want.Cost.USD)

				want.Cost = got.Cost
				want.Usage.ServiceTier = "batch"
				want.Object.CreatedAt = got.Object.CreatedAt
				for i := range want.Messages {
					check.Equal(t, "the length of the message's id", len(got.Messages[i].ID), len(want.Messages[i].ID))
					want.Messages[i].ID = got.Messages[i].ID
				}
				check.Equal(t, "the response", got, want)
			})
		}
	}
}

func TestAllTokensAreHalvedAndNoFeeIs(t *testing.T) {
	r := newRig(t, onMessages)
	r.add(r.ask("Hello"))
	body := `{"content":[],"stop_reason":"end_turn","usage":{"input_tokens":1000,"cache_read_input_tokens":10000,
		"server_tool_use":{"web_search_requests":1},"iterations":[{"type":"compaction","output_tokens":1000}]}}`
	res, err := r.complete(pb.Result{ID: "1", Outcome: pb.Succeeded, Body: []byte(body)})
	check.NoError(t, err)
	check.Equal(t, "the cost", res.Cost.USD, agx.Dollars((0.002+0.001+0.01)/2+0.01))
}

func TestAReplyThatDoesNotFitIsPaidFor(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.answer = &agxtest.Answer{Text: `{"city":7}`}
		req := r.ask("Name a city.")
		req.Schema = citySchema
		_, err := r.complete(r.resultOf(req))
		paid := failure(r, err, agx.KindBadOutput).Partial
		check.Equal(r, "the text", paid.Text(), r.answer.Text)
		check.Equal(r, "the tier", paid.Usage.ServiceTier, "batch")
		check.Equal(r, "the sign of the cost", paid.Cost.USD.Compare(agx.USD{}), 1)
	})
}

func TestAnErroredLineFailsAsALiveCallWould(t *testing.T) {
	for _, fault := range []agxtest.Fault{
		{Status: 400, Message: "prompt is too long: 2 tokens > 1 maximum"}, {Status: 403}, {Status: 404}, {Status: 429}, {Status: 500}, {Status: 529},
	} {
		onBoth(t, func(r *rig) {
			r.simulator.Inject(fault)
			once := clientOf(r, "http://127.0.0.1", agx.HTTPOptions{Client: r.simulator.Client()}, func(o *agx.Options) { o.Retries = new(0) })
			_, liveErr := once.Do(r.Context(), r.ask("Hello"))

			r.plan.Errors = map[string]agxtest.Fault{"1": fault}
			result := r.resultOf(r.ask("Hello"))
			check.Contains(r, result.RequestID, "req_")
			_, err := r.complete(result)
			want := agx.AsError(liveErr)
			want.RequestID = result.RequestID
			want.Status = pick(r, want.Status, 0)
			check.Equal(r, "the error", agx.AsError(err), want)
		})
	}
}

func TestErroredLinesSayNothingOfAProvidersHealth(t *testing.T) {
	r := newRig(t, onResponses)
	r.plan.Errors = map[string]agxtest.Fault{"1": {Status: 503}}
	result := r.resultOf(r.ask("Hello"))
	for range 20 {
		_, err := r.complete(result)
		checkKind(t, err, agx.KindOverloaded)
	}
	req := r.ask("Hello")
	req.Fallback = []string{testkit.OnGoogle}
	res, err := r.client.Do(t.Context(), req)
	check.NoError(t, err)
	check.Equal(t, "the provider", res.Object.Provider, "openai")
}

func TestCompleteWaitsForNoThrottle(t *testing.T) {
	r := newRig(t, onResponses, func(o *agx.Options) { o.Throttles = map[string]agx.Throttle{"openai": {Concurrent: 1}} })
	result := r.resultOf(r.ask("Hello"))
	holding := agx.Middleware{Call: func(context.Context, agx.Call, next) (*agx.Response, error) { return r.complete(result) }}
	res, err := r.client.With(holding).Do(t.Context(), r.ask("Hello"))
	check.NoError(t, err)
	check.Equal(t, "the tier", res.Usage.ServiceTier, "batch")
}

func TestRequestMiddlewareChangesBothHalves(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.client = r.client.With(withRequestMiddleware(func(ctx context.Context, req *agx.Request, next agx.Handler) (*agx.Response, error) {
			changed := *req
			changed.Schema = citySchema
			return next(ctx, &changed, nil)
		}))
		res, err := r.complete(r.resultOf(r.ask("Hello")))
		check.NoError(r, err)
		check.Equal(r, "the part's type", res.Messages[0].Content[0].Type, agx.PartJSON)
	})
}

func TestNoMiddlewareLosesAReplyOrCountsItTwice(t *testing.T) {
	r := newRig(t, onMessages)
	result := r.resultOf(r.ask("Hello"))
	plain := r.client
	want, err := r.complete(result)
	check.NoError(t, err)

	refusingCalls := agx.Middleware{Call: func(context.Context, agx.Call, next) (*agx.Response, error) { return nil, agx.KindQuota }}
	callingTwice := agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next next) (*agx.Response, error) {
		_, _ = next(ctx)
		return next(ctx)
	}}
	refusing := withRequestMiddleware(func(context.Context, *agx.Request, agx.Handler) (*agx.Response, error) { return nil, agx.KindQuota })
	dropping := withRequestMiddleware(func(ctx context.Context, req *agx.Request, next agx.Handler) (*agx.Response, error) {
		_, _ = next(ctx, req, nil)
		return nil, agx.KindRefused
	})
	for name, c := range map[string]struct {
		middleware agx.Middleware
		text       string
		kind       agx.ErrorKind
	}{
		"a cap on calls":    {refusingCalls, want.Text(), ""},
		"two calls":         {callingTwice, want.Text(), ""},
		"two requests":      {askingTwice, want.Text(), ""},
		"a cache":           {answering, "From the cache.", ""},
		"a cap on requests": {refusing, want.Text(), agx.KindQuota},
		"a filter":          {dropping, "", agx.KindRefused},
	} {
		t.Run(name, func(t *testing.T) {
			var outer, inner counting
			r.client = plain.With(outer.middleware(), c.middleware, inner.middleware())
			res, err := r.complete(result)
			if c.kind != "" {
				res = failure(t, err, c.kind).Partial
			} else {
				check.NoError(t, err)
			}
			check.Equal(t, "the text", res.Text(), c.text)
			check.Equal(t, "the cost", res.Cost, want.Cost)
			once := counting{calls: 1, usd: want.Cost.USD}
			check.Equal(t, "what other middleware saw", []counting{outer, inner}, []counting{once, once})
		})
	}
}

func TestARecorderStoresOneCall(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := newRig(t, onMessages)
		r.client = r.client.With(st.Recorder())
		res, err := r.complete(r.resultOf(r.ask("Hello")))
		check.NoError(t, err)
		report, err := st.Usage(t.Context(), store.UsageQuery{})
		check.NoError(t, err)
		check.Equal(t, "the number of calls", report.Total.Calls, 1)
		check.Equal(t, "their cost", report.Total.USD, res.Cost.USD)
	})
}

func TestAReplyOutlivesItsRequestsFile(t *testing.T) {
	r := newRig(t, onMessages)
	path := filepath.Join(t.TempDir(), "note.txt")
	check.NoError(t, os.WriteFile(path, []byte("Porto"), 0o600))
	req := r.ask("Which city?")
	req.Schema = citySchema
	file, err := os.Open(path)
	check.NoError(t, err)
	req.Files = []agx.File{{Name: "note.txt", Reader: file}}
	result := r.resultOf(req)
	check.NoError(t, file.Close())

	_, err = r.complete(result)
	paid := failure(t, err, agx.KindInvalidInput).Partial
	check.Contains(t, paid.Text(), `"city"`)
	check.Equal(t, "the sign of the cost", paid.Cost.USD.Compare(agx.USD{}), 1)
}
