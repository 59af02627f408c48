package providerbatch_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	pb "github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/provider/claude"
	"github.com/agx-framework/agx/provider/openai"
	"github.com/agx-framework/agx/provider/openaichat"
)

func withRequestMiddleware(f func(context.Context, *agx.Request, agx.Handler) (*agx.Response, error)) agx.Middleware {
	return agx.Middleware{Request: func(ctx context.Context, req *agx.Request, _ agx.Emit, next agx.Handler) (*agx.Response, error) {
		return f(ctx, req, next)
	}}
}

var answering = withRequestMiddleware(func(context.Context, *agx.Request, agx.Handler) (*agx.Response, error) {
	return &agx.Response{Messages: []agx.Message{agx.Assistant("From the cache.")}}, nil
})

func options(provider, object string) map[string]json.RawMessage {
	return map[string]json.RawMessage{provider: json.RawMessage(object)}
}

func TestALineHoldsTheBodyOfTheLiveCall(t *testing.T) {
	for model, want := range map[string]pb.Group{
		onResponses: {Provider: "openai", API: pb.OpenAI, Endpoint: "/v1/responses", Model: "gpt-6-luna"},
		onChat:      {Provider: "openai-chat", API: pb.OpenAI, Endpoint: "/v1/chat/completions", Model: "gpt-6-luna"},
		onMessages:  {Provider: "claude", API: pb.Anthropic, Endpoint: "/v1/messages", Model: "claude-sonnet-5-5"},
	} {
		r := newRig(t, model)
		req := r.ask("Two\nlines")
		req.Schema = json.RawMessage("{\r\n \"type\": \"object\",\n \"properties\": {\"a\": {\"type\": \"string\"}}\n}")
		req.Messages = append(req.Messages,
			agx.Message{Role: agx.RoleAssistant, Content: []agx.Part{{Type: agx.PartToolCall, CallID: "c", Name: "f", Arguments: "{\n}"}}},
			agx.Message{Role: agx.RoleTool, Content: []agx.Part{{Type: agx.PartToolResult, CallID: "c", Output: "ok"}}})
		live, err := r.client.Preview(t.Context(), req)
		check.NoError(t, err)

		p := r.add(req)
		want.Address = "http://127.0.0.1/v1"
		check.Equal(t, "the group", p.Group, want)
		check.Equal(t, "the body", string(jsonx.Value(p.Line).Get(pick(r, "body", "params"))), string(jsonx.Compact(jsonx.Value(live.Body))))
		check.Equal(t, "the size", p.Size, len(p.Line)+1)
		check.Lacks(t, p.Line, "\n", testkit.Key)
		check.Equal(t, "the number of calls", len(r.simulator.Requests()), 0)
	}
}

func TestPrepareNeedsNoKey(t *testing.T) {
	r := newRig(t, onMessages, func(o *agx.Options) {
		o.Providers["claude"] = claude.New(claude.Config{BaseURL: "http://127.0.0.1"})
	})
	r.addQuestions(1)
	_, err := r.trySubmit("tag")
	checkKind(t, err, agx.KindMissingKey)
	checkSubmitted(t, err, false)
}

func TestWhatOnlyALiveCallCanDoIsDropped(t *testing.T) {
	onBoth(t, func(r *rig) {
		req := r.ask("Hello")
		req.MaxTokens = 60_000 // a live call to Claude would be streamed for this alone
		req.StreamCallback = func(agx.Event) { r.Error("an event was streamed") }
		req.Stream = true
		req.Fallback = []string{onChat}
		req.Schema = json.RawMessage(`{"type":"object","properties":{"a":{"type":"string"}},"required":["a"]}`)
		req.Corrections = 1
		req.ServiceTier = "priority"
		p := r.add(req)
		check.Lacks(r, p.Line, "stream", "service_tier")
		check.Equal(r, "the warnings", warningPaths(p.Warnings), []string{"fallback", "corrections", "serviceTier"})
		check.Equal(r, "the request's own tier", req.ServiceTier, "priority")

		res, err := r.complete(r.results(r.submit())["1"])
		check.NoError(r, err)
		check.Equal(r, "the response's warnings", res.Warnings, p.Warnings)

		req.Strict = true
		_, err = pb.Prepare(r.Context(), r.client, "a", req)
		check.Equal(r, "what strict mode refuses", failure(r, err, agx.KindInvalidInput).Path, "fallback")
	})
}

func TestPrepareRefuses(t *testing.T) {
	r := newRig(t, onMessages, func(o *agx.Options) {
		o.Providers["own"] = agxtest.Script()
		o.Providers["broken"] = openai.New(openai.Config{BaseURL: "no address"})
		for _, preset := range openaichat.Presets() {
			o.Providers[preset.Name] = openaichat.New(openaichat.Config{BaseURL: "http://127.0.0.1", Quirks: preset.Quirks})
		}
		o.Pools = map[string]agx.Pool{"clouds": {{Model: testkit.OnGoogle}, {Model: testkit.OnConverse}}}
	})
	refuses := func(change func(*agx.Request), kind agx.ErrorKind, words string) {
		t.Helper()
		req := r.ask("Hello")
		change(req)
		_, err := pb.Prepare(t.Context(), r.client, "a", req)
		check.Contains(t, failure(t, err, kind).Message, words)
	}
	for _, model := range append([]string{"own:m", "clouds", "ollama:m", "xai:m", "mistral:mistral-large"}, testkit.CloudModels...) {
		refuses(func(req *agx.Request) { req.Model = model }, agx.KindUnsupported, "batch API")
	}
	refuses(func(req *agx.Request) { req.Type = agx.TypeImage }, agx.KindUnsupported, "image")
	refuses(func(req *agx.Request) { req.ProviderOptions = options("claude", `{"speed":"fast"}`) }, agx.KindUnsupported, "speed")
	refuses(func(req *agx.Request) { req.ProviderOptions = options("claude", `{"max_tokens":0}`) }, agx.KindUnsupported, "max_tokens")
	refuses(func(req *agx.Request) { req.Conversation = "c" }, agx.KindInvalidInput, "store")
	refuses(func(req *agx.Request) { req.Messages = nil }, agx.KindInvalidInput, "messages")
	refuses(func(req *agx.Request) { req.Model = "broken:m" }, agx.KindInvalidInput, "base URL")
	refuses(func(req *agx.Request) {
		*req = agx.Request{Model: toEmbed, Input: strings.Fields(strings.Repeat("word ", 2049))}
	}, agx.KindUnsupported, "split")

	for _, id := range []string{"", "a b", "é", "a\n", strings.Repeat("a", 65)} {
		_, err := pb.Prepare(t.Context(), r.client, id, r.ask("Hello"))
		checkKind(t, err, agx.KindInvalidInput)
	}
	_, err := pb.Prepare(t.Context(), r.client, "a", nil)
	checkKind(t, err, agx.KindInvalidInput)

	plain := r.client
	r.client = plain.With(answering)
	refuses(func(*agx.Request) {}, agx.KindUnsupported, "middleware answered")
	r.client = plain.With(askingTwice)
	refuses(func(*agx.Request) {}, agx.KindUnsupported, "several")
}

var askingTwice = withRequestMiddleware(func(ctx context.Context, req *agx.Request, next agx.Handler) (*agx.Response, error) {
	_, _ = next(ctx, req, nil)
	return next(ctx, req, nil)
})

func TestAPoolLeadsToItsLargestMemberWithABatchAPI(t *testing.T) {
	r := newRig(t, "mixed", func(o *agx.Options) {
		o.Pools = map[string]agx.Pool{"mixed": {
			{Model: onResponses, Weight: 1}, {Model: testkit.OnGoogle, Weight: 9}, {Model: onMessages, Weight: 2},
		}}
	})
	req := r.ask("Hello")
	req.MaxTokens = 4000
	req.Reasoning = &agx.Reasoning{Effort: "high"}
	res, err := r.complete(r.resultOf(req))
	check.NoError(t, err)
	check.Equal(t, "the provider", res.Object.Provider, "claude")
	check.Equal(t, "the account that the reasoning must go back to", res.Messages[0].Content[0].Origin.Account, "claude")
}

func TestInputsCountsTheTextsToEmbed(t *testing.T) {
	r := newRig(t, onResponses)
	got := []int{
		r.add(r.ask("Hello")).Inputs,
		r.add(&agx.Request{Model: toEmbed, Input: []string{"a"}}).Inputs,
		r.add(&agx.Request{Model: toEmbed, Input: []string{"a", "b", "c"}}).Inputs,
	}
	check.Equal(t, "the inputs", got, []int{0, 1, 3})
}

func TestMaxCost(t *testing.T) {
	r := newRig(t, onMessages)
	maxCost := func(change func(*agx.Request)) *agx.USD {
		req := r.ask(strings.Repeat("word", 496)) // with its framing, 500 tokens, which are doubled
		change(req)
		return r.add(req).MaxCost
	}
	// For a million tokens, the model takes $2.50 for writing to the cache, $4 for an hour, and $10 for its output.
	check.Equal(t, "a plain request's", maxCost(func(*agx.Request) {}), new(agx.Dollars((0.0025+0.01)/2)))
	check.Equal(t, "with a long lifetime", maxCost(func(req *agx.Request) { req.Cache = &agx.Cache{TTL: "1h"} }), new(agx.Dollars(0.007)))
	check.Equal(t, "with a limit among the options", maxCost(func(req *agx.Request) {
		req.ProviderOptions = options("claude", `{"max_tokens":2000}`)
	}), new(agx.Dollars(0.01125)))
	check.Equal(t, "with the model's own limit", maxCost(func(req *agx.Request) {
		req.Model = onResponses
		req.MaxTokens = 0
	}), new(agx.Dollars(0.0320625)))
	check.Equal(t, "an embedding's", maxCost(func(req *agx.Request) {
		*req = agx.Request{Model: toEmbed, Input: []string{strings.Repeat("word", 500)}}
	}), new(agx.Dollars(0.00001)))

	check.Equal(t, "with no price", maxCost(func(req *agx.Request) { req.Model = "openai:unknown" }), nil)
	check.Equal(t, "with a hosted tool", maxCost(func(req *agx.Request) {
		req.Tools = []agx.Tool{{Hosted: &agx.HostedTool{Type: agx.HostedWebSearch}}}
	}), nil)
}
