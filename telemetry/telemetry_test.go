package telemetry_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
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
	"github.com/agx-framework/agx/telemetry"
)

// private is in every prompt, argument, result, reply and error of these tests.
const private = "hunter2"

func newTracing(content bool) (*telemetry.Tracing, *tracetest.InMemoryExporter) {
	exporter := tracetest.NewInMemoryExporter()
	return telemetry.New(telemetry.Options{TracerProvider: sdk.NewTracerProvider(sdk.WithSyncer(exporter)), Content: content}), exporter
}

func attributes(span tracetest.SpanStub) map[string]string {
	values := map[string]string{}
	for _, a := range span.Attributes {
		values[string(a.Key)] = fmt.Sprint(a.Value.AsInterface())
	}
	return values
}

func expect(t *testing.T, span tracetest.SpanStub, want map[string]string) {
	t.Helper()
	got := attributes(span)
	for key, value := range want {
		if got[key] != value {
			t.Errorf("%s: %s is %q, and not %q", span.Name, key, got[key], value)
		}
	}
}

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
	runner, err := agent.NewRunner(agent.Options{
		Store: stores.Open(t, stores.Address(t, "sqlite")), Client: script.Client().With(tracing.Middleware()), Hooks: agent.Hooks{Trace: tracing.Trace},
		Teams: []*agent.Team{{Name: "desk", Agents: []*agent.Agent{{Name: "clerk", Model: "script", Instructions: private, Tools: []*agent.Tool{look}}}}},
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
		got = append(got, fmt.Sprint(span.Name, ", ", span.SpanKind, ", ", span.Status.Code, ", child ", span.Parent.Equal(root.SpanContext)))
	}
	if diff := cmp.Diff([]string{
		"chat script, client, Error, child true", "chat script, client, Unset, child true", "execute_tool look, internal, Unset, child true",
		"chat script, client, Unset, child true", "invoke_agent desk, internal, Unset, child false",
	}, got); diff != "" {
		t.Fatal(diff)
	}
	expect(t, spans[0], map[string]string{"error.type": "overloaded"})
	expect(t, spans[2], map[string]string{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "look", "gen_ai.agent.name": "clerk", "agx.run.id": run.ID})
	expect(t, root, map[string]string{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "desk", "gen_ai.conversation.id": run.Conversation})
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
			if text := fmt.Sprint(attributes(span), span.Status, span.Events); strings.Contains(text, private) {
				t.Errorf("%s holds content: %s", span.Name, text)
			}
		}
	}
}

func TestContentWhenAskedFor(t *testing.T) {
	_, spans := tracedRun(t.Context(), t, true, succeed)
	if text := spans[0].Status.Description; !strings.Contains(text, private) {
		t.Errorf("the error's text is %q", text)
	}
	expect(t, spans[2], map[string]string{"gen_ai.tool.call.arguments": `{"word":"hunter2"}`})
	answer := attributes(spans[3])
	for key, want := range map[string]string{
		"gen_ai.input.messages":  `"type":"tool_call_response","id":"call_2_1","response":"hunter2"`,
		"gen_ai.output.messages": `{"role":"assistant","parts":[{"type":"text","content":"hunter2"}]`,
	} {
		if !json.Valid([]byte(answer[key])) || !strings.Contains(answer[key], want) {
			t.Errorf("%s is %s", key, answer[key])
		}
	}
}

func TestContentStaysJSONWhenArgumentsAreCut(t *testing.T) {
	tracing, exporter := newTracing(true)
	client := agxtest.Script(agxtest.Reply{Calls: []agxtest.Call{{Name: "look", Arguments: `{"word":"hun`}}}).Client().With(tracing.Middleware())
	_, err := client.Do(t.Context(), &agx.Request{Messages: []agx.Message{agx.User("Hi.")}})
	check.NoError(t, err)
	if text := attributes(exporter.GetSpans()[0])["gen_ai.output.messages"]; !json.Valid([]byte(text)) || !strings.Contains(text, "hun") {
		t.Errorf("the messages are %s", text)
	}
}

func TestToolFailuresHaveTypesOfTheirOwn(t *testing.T) {
	_, spans := tracedRun(t.Context(), t, false, fail)
	expect(t, spans[2], map[string]string{"error.type": "tool_error"})
	_, spans = tracedRun(t.Context(), t, false, func() (string, error) { return "", agent.ErrUnknownOutcome })
	expect(t, spans[2], map[string]string{"error.type": "unknown_outcome"})
}

func TestRunThatIsHandedBackIsNoError(t *testing.T) {
	ctx, drain := context.WithCancel(t.Context())
	run, spans := tracedRun(ctx, t, false, func() (string, error) {
		drain()
		return succeed()
	})
	if root := spans[len(spans)-1]; run.Status != agent.StatusQueued || root.Status.Code == codes.Error {
		t.Errorf("the run is %s, and its span's status %v", run.Status, root.Status)
	}
}

func TestCallsFollowTheConventions(t *testing.T) {
	for model, provider := range map[string]string{"openai:gpt-6-luna": "openai", "claude:claude-haiku-5-5": "anthropic", "openai-chat:local-model": "openai-chat"} {
		tracing, exporter := newTracing(false)
		client := testkit.Client(t, agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client().Transport).With(tracing.Middleware())
		caller := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{1}, TraceFlags: trace.FlagsSampled})
		res, err := client.Do(trace.ContextWithSpanContext(t.Context(), caller), &agx.Request{Model: model, MaxTokens: 2000, Messages: []agx.Message{agx.User("Hi.")}})
		check.NoError(t, err)
		span := exporter.GetSpans()[0]
		_, name, _ := strings.Cut(model, ":")
		if span.Name != "chat "+name || !span.Parent.Equal(caller) {
			t.Errorf("the span is %q, under %s", span.Name, span.Parent.SpanID())
		}
		expect(t, span, map[string]string{
			"gen_ai.operation.name": "chat", "gen_ai.provider.name": provider, "gen_ai.request.model": name, "gen_ai.request.max_tokens": "2000",
			"server.address": "127.0.0.1", "gen_ai.response.id": res.Object.ID, "gen_ai.response.finish_reasons": fmt.Sprint([]agx.StopReason{res.Object.StopReason}),
			"gen_ai.usage.input_tokens": fmt.Sprint(res.Usage.PromptTokens()), "gen_ai.usage.output_tokens": fmt.Sprint(res.Usage.OutputTokens),
		})
		if _, priced := attributes(span)["agx.cost.usd"]; priced != (res.Cost != nil) {
			t.Errorf("%s: the span has a cost: %t", model, priced)
		}
	}
}

func TestEmbeddingsHaveTheirOwnOperation(t *testing.T) {
	tracing, exporter := newTracing(false)
	client := testkit.Client(t, agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client().Transport).With(tracing.Middleware())
	_, err := client.Do(t.Context(), &agx.Request{Type: agx.TypeEmbedding, Model: "openai:text-embedding-3-small", Input: []string{"Hi."}})
	check.NoError(t, err)
	if spans := exporter.GetSpans(); !slices.ContainsFunc(spans, func(s tracetest.SpanStub) bool { return s.Name == "embeddings text-embedding-3-small" }) {
		t.Errorf("the spans are %v", spans)
	}
}
