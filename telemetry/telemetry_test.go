package telemetry_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/telemetry"
)

// private is in every prompt, argument, result, reply and error of these tests.
const private = "hunter2"

func newTracing(content bool) (*telemetry.Tracing, *tracetest.InMemoryExporter) {
	exporter := tracetest.NewInMemoryExporter()
	provider := sdk.NewTracerProvider(sdk.WithSyncer(exporter))
	return telemetry.New(telemetry.Options{TracerProvider: provider, Content: content}), exporter
}

func simulatedClient(t *testing.T, tracing *telemetry.Tracing) *agx.Client {
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{})
	return testkit.Client(t, simulator.Client().Transport).With(tracing.Middleware())
}

var hi = []agx.Message{agx.User("Hi.")}

func attributes(span tracetest.SpanStub) map[string]string {
	values := map[string]string{}
	for _, a := range span.Attributes {
		values[string(a.Key)] = fmt.Sprint(a.Value.AsInterface())
	}
	return values
}

// checkAttributes ignores the attributes that want does not name.
func checkAttributes(t *testing.T, span tracetest.SpanStub, want map[string]string) {
	t.Helper()
	got := attributes(span)
	for key, value := range want {
		check.Equal(t, span.Name+": "+key, got[key], value)
	}
}

func checkJSONWith(t *testing.T, text, piece string) {
	t.Helper()
	check.Contains(t, text, piece)
	if !json.Valid([]byte(text)) {
		t.Errorf("this is not JSON: %s", text)
	}
}

// The places of spans among those of tracedRun, which are in the order of their ending.
const (
	failedCall = 0
	toolCall   = 2
	lastCall   = 3
)

// tracedRun is a model call that fails and is retried, a tool, and an answer.
func tracedRun(ctx context.Context, t *testing.T, content bool, tool func() (string, error)) (*agent.Run, tracetest.SpanStubs) {
	t.Helper()
	tracing, exporter := newTracing(content)
	script := agxtest.Script(
		agxtest.Reply{Err: &agx.Error{Kind: agx.KindOverloaded, Retryable: true, Message: private}},
		agxtest.Reply{Calls: []agxtest.Call{{Name: "look", Arguments: `{"word":"` + private + `"}`}}},
		agxtest.Reply{Text: private})
	type lookup struct {
		Word string `json:"word"`
	}
	look := agent.NewTool("look", "Looks", func(context.Context, lookup) (string, error) { return tool() })
	clerk := &agent.Agent{Name: "clerk", Model: "script", Instructions: private, Tools: []*agent.Tool{look}}

	runner, err := agent.NewRunner(agent.Options{
		Store:  stores.Open(t, stores.Address(t, "sqlite")),
		Client: script.Client().With(tracing.Middleware()),
		Hooks:  agent.Hooks{Trace: tracing.Trace},
		Teams:  []*agent.Team{{Name: "desk", Agents: []*agent.Agent{clerk}}},
	})
	check.NoError(t, err)
	run, err := runner.Run(ctx, agent.Input{Prompt: private, Values: map[string]string{"user": private}})
	if ctx.Err() == nil {
		check.NoError(t, err)
	}
	return run, exporter.GetSpans()
}

func succeed() (string, error) { return private, nil }
func fail() (string, error)    { return "", errors.New(private) }

func TestRunIsTheParentOfItsCallsAndTools(t *testing.T) {
	run, spans := tracedRun(t.Context(), t, false, succeed)
	root := spans[len(spans)-1]

	var got []string
	for _, span := range spans {
		isChild := span.Parent.Equal(root.SpanContext)
		got = append(got, fmt.Sprintf("%s, %s, %s, child %t", span.Name, span.SpanKind, span.Status.Code, isChild))
	}
	check.Equal(t, "the spans", got, []string{
		"chat script, client, Error, child true",
		"chat script, client, Unset, child true",
		"execute_tool look, internal, Unset, child true",
		"chat script, client, Unset, child true",
		"invoke_agent desk, internal, Unset, child false",
	})

	checkAttributes(t, spans[failedCall], map[string]string{"error.type": "overloaded"})
	checkAttributes(t, spans[toolCall], map[string]string{
		"gen_ai.operation.name": "execute_tool",
		"gen_ai.tool.name":      "look",
		"gen_ai.agent.name":     "clerk",
		"agx.run.id":            run.ID,
	})
	checkAttributes(t, root, map[string]string{
		"gen_ai.operation.name":  "invoke_agent",
		"gen_ai.agent.name":      "desk",
		"gen_ai.conversation.id": run.Conversation,
	})
	for _, span := range spans {
		for key, value := range attributes(span) {
			if value == "" {
				t.Errorf("%s: %s is empty", span.Name, key)
			}
		}
	}
}

func TestContentIsOffByDefault(t *testing.T) {
	for _, tool := range []func() (string, error){succeed, fail} {
		_, spans := tracedRun(t.Context(), t, false, tool)
		for _, span := range spans {
			check.Lacks(t, fmt.Sprint(span.Name, attributes(span), span.Status, span.Events), private)
		}
	}
}

func TestContentWhenAskedFor(t *testing.T) {
	_, spans := tracedRun(t.Context(), t, true, succeed)
	check.Contains(t, spans[failedCall].Status.Description, private)
	checkAttributes(t, spans[toolCall], map[string]string{"gen_ai.tool.call.arguments": `{"word":"hunter2"}`})

	answer := attributes(spans[lastCall])
	checkJSONWith(t, answer["gen_ai.input.messages"], `"type":"tool_call_response","id":"call_2_1","response":"hunter2"`)
	checkJSONWith(t, answer["gen_ai.output.messages"], `{"role":"assistant","parts":[{"type":"text","content":"hunter2"}]`)
}

func TestContentStaysJSONWhenArgumentsAreCut(t *testing.T) {
	tracing, exporter := newTracing(true)
	script := agxtest.Script(agxtest.Reply{Calls: []agxtest.Call{{Name: "look", Arguments: `{"word":"hun`}}})
	_, err := script.Client().With(tracing.Middleware()).Do(t.Context(), &agx.Request{Messages: hi})
	check.NoError(t, err)
	checkJSONWith(t, attributes(exporter.GetSpans()[0])["gen_ai.output.messages"], "hun")
}

func TestToolFailuresHaveTypesOfTheirOwn(t *testing.T) {
	_, spans := tracedRun(t.Context(), t, false, fail)
	checkAttributes(t, spans[toolCall], map[string]string{"error.type": "tool_error"})

	_, spans = tracedRun(t.Context(), t, false, func() (string, error) { return "", agent.ErrUnknownOutcome })
	checkAttributes(t, spans[toolCall], map[string]string{"error.type": "unknown_outcome"})
}

func TestRunThatIsHandedBackIsNoError(t *testing.T) {
	ctx, drain := context.WithCancel(t.Context())
	run, spans := tracedRun(ctx, t, false, func() (string, error) {
		drain()
		return succeed()
	})
	check.Equal(t, "the run's status", run.Status, agent.StatusQueued)
	check.Equal(t, "its span's status", spans[len(spans)-1].Status.Code, codes.Unset)
}

func TestCallsFollowTheConventions(t *testing.T) {
	caller := trace.NewSpanContext(trace.SpanContextConfig{
		TraceID:    trace.TraceID{1},
		SpanID:     trace.SpanID{1},
		TraceFlags: trace.FlagsSampled,
	})
	ctx := trace.ContextWithSpanContext(t.Context(), caller)

	for model, vendor := range map[string]string{
		"openai:gpt-6-luna":       "openai",
		"claude:claude-haiku-5-5": "anthropic",
		"openai-chat:local-model": "openai-chat",
	} {
		tracing, exporter := newTracing(false)
		res, err := simulatedClient(t, tracing).Do(ctx, &agx.Request{Model: model, MaxTokens: 2000, Messages: hi})
		check.NoError(t, err)

		span := exporter.GetSpans()[0]
		_, name, _ := strings.Cut(model, ":")
		check.Equal(t, "the span's name", span.Name, "chat "+name)
		check.Equal(t, "its parent", span.Parent, caller)

		cost := ""
		if res.Cost != nil {
			cost = fmt.Sprint(res.Cost.USD.Float64())
		}
		checkAttributes(t, span, map[string]string{
			"gen_ai.operation.name":          "chat",
			"gen_ai.provider.name":           vendor,
			"gen_ai.request.model":           name,
			"gen_ai.request.max_tokens":      "2000",
			"server.address":                 "127.0.0.1",
			"gen_ai.response.id":             res.Object.ID,
			"gen_ai.response.finish_reasons": fmt.Sprint([]agx.StopReason{res.Object.StopReason}),
			"gen_ai.usage.input_tokens":      fmt.Sprint(res.Usage.PromptTokens()),
			"gen_ai.usage.output_tokens":     fmt.Sprint(res.Usage.OutputTokens),
			"agx.cost.usd":                   cost,
		})
	}
}

func TestEmbeddingsHaveTheirOwnOperation(t *testing.T) {
	tracing, exporter := newTracing(false)
	req := &agx.Request{Type: agx.TypeEmbedding, Model: "openai:text-embedding-3-small", Input: []string{"Hi."}}
	_, err := simulatedClient(t, tracing).Do(t.Context(), req)
	check.NoError(t, err)
	check.Equal(t, "the span's name", exporter.GetSpans()[0].Name, "embeddings text-embedding-3-small")
}

// Middleware that hedges makes the same call several times at once.
func TestOverlappingCallsHaveSpansOfTheirOwn(t *testing.T) {
	const attempts = 4
	tracing, exporter := newTracing(true)
	middleware := tracing.Middleware()
	call := agx.Call{Request: &agx.Request{Messages: hi}}

	// Each attempt waits for the others, and then answers with the id of the span that it runs under.
	var started, finished sync.WaitGroup
	started.Add(attempts)
	for range attempts {
		finished.Go(func() {
			_, err := middleware.Call(t.Context(), call, func(ctx context.Context) (*agx.Response, error) {
				started.Done()
				started.Wait()
				id := trace.SpanContextFromContext(ctx).SpanID()
				return &agx.Response{Object: agx.ResponseObject{ID: id.String()}}, nil
			})
			check.ErrorIs(t, err, nil)
		})
	}
	finished.Wait()

	spans := exporter.GetSpans()
	check.Equal(t, "spans", len(spans), attempts)
	for _, span := range spans {
		checkAttributes(t, span, map[string]string{"gen_ai.response.id": span.SpanContext.SpanID().String()})
	}
}

func TestHedgedRequestHasASpanForEachAttempt(t *testing.T) {
	hedge := agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		var second sync.WaitGroup
		defer second.Wait()
		second.Go(func() {
			_, err := next(ctx, req, nil)
			check.ErrorIs(t, err, nil)
		})
		return next(ctx, req, emit)
	}}
	tracing, exporter := newTracing(true)
	script := agxtest.Script(agxtest.Reply{Text: "One."}, agxtest.Reply{Text: "Two."})

	_, err := script.Client().With(hedge, tracing.Middleware()).Do(t.Context(), &agx.Request{Messages: hi})
	check.NoError(t, err)

	var ids []string
	for _, span := range exporter.GetSpans() {
		ids = append(ids, attributes(span)["gen_ai.response.id"])
	}
	slices.Sort(ids)
	check.Equal(t, "the spans' responses", ids, []string{"script_1", "script_2"})
}

func TestUsageHasTheCurrentNamesAndTheEarlierOne(t *testing.T) {
	usage := agx.Usage{
		InputTokens: 1, CacheReadInputTokens: 20, CacheCreationInputTokens: 300, OutputTokens: 50, ReasoningOutputTokens: 40,
	}
	tracing, exporter := newTracing(false)
	script := agxtest.Script(agxtest.Reply{Text: "One.", Usage: usage}, agxtest.Reply{Text: "Two."})
	for range 2 {
		_, err := script.Client().With(tracing.Middleware()).Do(t.Context(), &agx.Request{Messages: hi})
		check.NoError(t, err)
	}

	spans := exporter.GetSpans()
	checkAttributes(t, spans[0], map[string]string{
		"gen_ai.usage.input_tokens":                "321",
		"gen_ai.usage.cache_read.input_tokens":     "20",
		"gen_ai.usage.cache_write.input_tokens":    "300",
		"gen_ai.usage.cache_creation.input_tokens": "300",
		"gen_ai.usage.output_tokens":               "50",
		"gen_ai.usage.reasoning.output_tokens":     "40",
	})
	checkAttributes(t, spans[1], map[string]string{"gen_ai.usage.reasoning.output_tokens": ""})
}

func TestProvidersHaveTheConventionsNames(t *testing.T) {
	const chat, responses, messages = "openai-chat", "openai-responses", "anthropic-messages"
	for _, c := range []struct{ name, api, host, want string }{
		{"work", responses, "Shop.openai.azure.com", "azure.ai.openai"},
		{"work", chat, "shop.cognitiveservices.azure.com", "azure.ai.openai"},
		{"work", messages, "shop.services.ai.azure.com", "anthropic"},
		{"grok", responses, "api.x.ai", "x_ai"},
		{"paris", chat, "api.mistral.ai", "mistral_ai"},
		{"google", chat, "generativelanguage.googleapis.com", "gcp.gemini"},
		{"google", chat, "europe-west4-aiplatform.googleapis.com", "gcp.vertex_ai"},
		{"aws", chat, "bedrock-runtime.eu-west-1.amazonaws.com", "aws.bedrock"},
		{"aws", messages, "vpce-0a1b.bedrock-runtime.eu-west-1.vpce.amazonaws.com", "aws.bedrock"},
		{"work", messages, "aiplatform.eu.rep.googleapis.com", "gcp.vertex_ai"},
		{"google", "gemini-generate", "proxy.test", "gcp.gemini"},
		{"vertex", messages, "proxy.test", "gcp.vertex_ai"},
		{"bedrock", messages, "proxy.test", "aws.bedrock"},
		{"work", "bedrock-converse", "proxy.test", "aws.bedrock"},
		{"work", "gemini-vertex", "proxy.test", "gcp.vertex_ai"},
		{"claude", messages, "api.deepseek.com", "deepseek"},
		{"openai-chat", chat, "eu.api.openai.com", "openai"},
		{"azure", responses, "proxy.test", "azure.ai.openai"},
		{"XAI", chat, "proxy.test", "x_ai"},
		{"mistral", chat, "proxy.test", "mistral_ai"},
		{"gemini", chat, "proxy.test", "gcp.gemini"},
		{"work", responses, "proxy.test", "openai"},
		{"ollama", chat, "localhost", "ollama"},
		{"other", chat, "api.max.ai", "other"},
	} {
		t.Run(c.name+" at "+c.host, func(t *testing.T) {
			tracing, exporter := newTracing(false)
			call := agx.Call{Request: &agx.Request{}}
			call.Provider = c.name
			call.Info.Dialect = agx.Dialect{API: c.api, Host: c.host}
			_, err := tracing.Middleware().Call(t.Context(), call, func(context.Context) (*agx.Response, error) {
				return &agx.Response{}, nil
			})
			check.NoError(t, err)
			checkAttributes(t, exporter.GetSpans()[0], map[string]string{
				"gen_ai.provider.name": c.want,
				"agx.provider.name":    c.name,
			})
		})
	}
}

func TestAHitInTheReplyCacheIsMarked(t *testing.T) {
	tracing, exporter := newTracing(false)
	cache := stores.Open(t, stores.Address(t, "sqlite")).ReplyCache(store.ReplyCacheOptions{})
	client := simulatedClient(t, tracing).With(cache)
	for range 2 {
		_, err := client.Do(t.Context(), &agx.Request{Model: "openai:gpt-6-luna", Messages: hi})
		check.NoError(t, err)
	}
	spans := exporter.GetSpans()
	checkAttributes(t, spans[0], map[string]string{"agx.reply_cache.hit": ""})
	checkAttributes(t, spans[1], map[string]string{"agx.reply_cache.hit": "true", "agx.cost.usd": "0"})
}
