package agx_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// providerFunc is a provider as a user would write one.
type providerFunc func(ctx context.Context, req *agx.Request, yield func(agx.Event, error) bool)

func (providerFunc) Model(string) agx.ModelInfo { return agx.ModelInfo{} }

func (f providerFunc) Send(ctx context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return func(yield func(agx.Event, error) bool) { f(ctx, req, yield) }
}

func (f providerFunc) client(t *testing.T, opts agx.Options) *agx.Client {
	opts.Providers = map[string]agx.Provider{"own": f}
	opts.DefaultModel = "model"
	client, err := agx.NewClient(opts)
	check.NoError(t, err)
	return client
}

func completedWith(text string) agx.Event {
	return agx.Event{Name: agx.StreamCompleted, Response: &agx.Response{Messages: []agx.Message{agx.Assistant(text)}}}
}

func TestModelNamesAreRouted(t *testing.T) {
	r := newRig(t, func(o *agx.Options) {
		o.DefaultModel = "smart"
		o.Aliases = map[string]string{"smart": "best", "best": "claude-opus-5-5", "gpt-4o": "openai-chat:gpt-4o", "o3": "o3"}
	})
	for name, want := range map[string]string{
		"": "claude claude-opus-5-5", "smart": "claude claude-opus-5-5", "gpt-4o": "openai-chat gpt-4o", "o3": "openai o3",
		"llama3:8b": "openai llama3:8b", "ollama:llama3:8b": "ollama llama3:8b", "openai-chat:claude-x": "openai-chat claude-x",
	} {
		target, err := r.Resolve(name)
		check.NoError(t, err)
		check.Equal(t, name, target.Provider+" "+target.Model, want)
	}
	way{}.wantFailure(t, newRig(t), greeting(), agx.KindInvalidInput)
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	one := map[string]agx.Provider{"own": agxtest.Script()}
	for want, opts := range map[string]agx.Options{
		"needs a provider": {},
		`"a:b"`:            {Providers: map[string]agx.Provider{"a:b": agxtest.Script()}},
		`"other"`:          {Providers: one, DefaultProvider: "other"},
		`"typo"`:           {Providers: one, Throttles: map[string]agx.Throttle{"typo": {}}},
		"circle":           {Providers: one, Aliases: map[string]string{"a": "b", "b": "c", "c": "a"}},
	} {
		_, err := agx.NewClient(opts)
		wantInOrder(t, fmt.Sprint(err), want)
	}
}

func TestMissingAPINamesAProviderThatHasIt(t *testing.T) {
	for _, req := range []agx.Request{{Input: []string{"a"}}, {File: &agx.File{Data: []byte(tinyWAV)}}, {Type: agx.TypeImage, Messages: greeting().Messages}} {
		wantInOrder(t, way{model: onClaude}.fail(t, newRig(t), req, agx.KindUnsupported).Message, "openai")
	}
}

func TestMiddlewareRunsOutermostFirst(t *testing.T) {
	var trace []string
	named := func(name string) agx.Middleware {
		return agx.Middleware{
			Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
				trace = append(trace, name+"(")
				defer func() { trace = append(trace, ")") }()
				return next(ctx, req, emit)
			},
			Call: func(ctx context.Context, _ agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
				trace = append(trace, name)
				return next(ctx)
			},
		}
	}
	r := newRig(t, func(o *agx.Options) { o.Middleware = []agx.Middleware{named("b"), {}, named("c")} })
	r.sim.Inject(agxtest.Fault{Status: 500})
	way{onChat, true}.succeed(t, r.With(named("a")), greeting())
	way{onChat, false}.succeed(t, r, greeting())
	check.Equal(t, "trace", strings.Join(trace, ""), "a(b(c(abcabc)))b(c(bc))")
}

func TestMiddlewareCanRefuseACall(t *testing.T) {
	r := newRig(t)
	overBudget := errors.New("over budget")
	client := r.With(agx.Middleware{Call: func(context.Context, agx.Call, func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
		return nil, overBudget
	}})
	check.ErrorIs(t, way{model: onChat}.fail(t, client, greeting(), agx.KindInternal), overBudget)
	check.Equal(t, "calls", r.calls(), 0)
}

func TestOneRequestCanBeSentFromManyGoroutines(t *testing.T) {
	r := newRig(t)
	req := saying(agx.User("Hi"), callTurn("fn.stock:7"), agx.System("Be brief."), agx.User("Look"))
	req.Files = []agx.File{{Base64: inBase64(tinyPNG())}}
	req.Tools = []agx.Tool{{Name: "now"}}
	req.Cache = &agx.Cache{TTL: "2h"}
	last := &req.Messages[3]
	last.Content = slices.Grow(last.Content, 1)
	var wg sync.WaitGroup
	for i := range 48 {
		wg.Go(func() {
			if o := (way{testkit.Models[i%3], i%2 == 0}).try(t, r, req); o.err != nil {
				t.Error(o.err)
			}
		})
	}
	wg.Wait()
	check.Equal(t, "the caller's spare capacity", last.Content[:2][1].Type, "")
}

func TestLeavingAStreamEndsTheCall(t *testing.T) {
	eachStream(t, inFakeTime(func(t *testing.T, w way) {
		var failure *agx.Error
		r := rigWith(t, agxtest.SimulatorOptions{Delay: time.Second}, agx.HTTPOptions{})
		client := r.With(agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
			res, err := next(ctx)
			failure = agx.AsError(err)
			return res, err
		}})
		for ev, err := range client.Stream(t.Context(), &agx.Request{Model: w.model, Messages: greeting().Messages, RetryMidStream: true, Fallback: []string{onChat}}) {
			check.NoError(t, err)
			if ev.Name == agx.TextDelta {
				break
			}
		}
		if failure == nil || failure.Kind != agx.KindCancelled || failure.Partial == nil || r.calls() != 1 {
			t.Errorf("after %d calls, middleware saw %#v", r.calls(), failure)
		}
	}))
}

func TestOwnProviderGetsRepairsAndEvents(t *testing.T) {
	client := providerFunc(func(_ context.Context, req *agx.Request, yield func(agx.Event, error) bool) {
		yield(completedWith(req.Messages[2].Content[0].Output), nil)
	}).client(t, agx.Options{})
	o := way{streamed: true}.try(t, client, saying(agx.User("Hi"), callTurn("c1")))
	wantInOrder(t, o.shown(), "interrupted")
	check.Equal(t, "done events", o.count(agx.TextDone), 1)
	wantWarnings(t, o.res.Warnings, agx.WarnCallUnanswered, agx.WarnUsageMissing)
	check.Equal(t, "provider", o.res.Object.Provider, "own")
	check.Equal(t, "stop reason", o.res.Object.StopReason, agx.StopEnd)
}

func TestOwnProvidersFailureNeverPassesForSuccess(t *testing.T) {
	for kind, last := range map[agx.ErrorKind]agx.Event{
		agx.KindCutStream: {Name: agx.TextDelta, Part: words("Dear")},
		agx.KindQuota:     {Name: agx.StreamError, Error: &agx.Error{Kind: agx.KindQuota}},
		agx.KindServer:    {Name: agx.StreamCompleted, Response: &agx.Response{Object: agx.ResponseObject{Status: agx.StatusFailed}}},
	} {
		client := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
			yield(last, nil)
		}).client(t, agx.Options{Retries: new(0)})
		eachWay(t, func(t *testing.T, w way) { w.wantFailure(t, client, greeting(), kind) }, "model")
	}
}

func TestLongEmbeddingListIsSplitAndKeepsItsOrder(t *testing.T) {
	r := newRig(t)
	input := make([]string, 2050)
	for i := range input {
		input[i] = fmt.Sprint("text ", i)
	}
	w := way{model: "text-embedding-3-small"}
	all := w.succeed(t, r, agx.Request{Input: input, Dimensions: 4})
	check.Equal(t, "calls", r.calls(), 2)
	head := w.succeed(t, r, agx.Request{Input: input[:2048], Dimensions: 4})
	tail := w.succeed(t, r, agx.Request{Input: input[2048:], Dimensions: 4})
	check.Equal(t, "vectors", all.Embeddings, slices.Concat(head.Embeddings, tail.Embeddings))
	check.Equal(t, "usage", all.Usage, head.Usage.Add(tail.Usage))
	check.Equal(t, "cost", all.Cost.USD, head.Cost.USD.Add(tail.Cost.USD))

	r.sim.Inject(agxtest.Fault{}, agxtest.Fault{Status: 400})
	check.Equal(t, "vectors kept after a failure", len(w.fail(t, r, agx.Request{Input: input, Dimensions: 4}, agx.KindInvalidRequest).Partial.Embeddings), 2048)
}
