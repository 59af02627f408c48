// Package telemetry makes OpenTelemetry spans for runs, model calls and tools,
// by the GenAI conventions.
//
//	tracing := telemetry.New(telemetry.Options{})
//	client = client.With(tracing.Middleware())
//	hooks := agent.Hooks{Trace: tracing.Trace}
package telemetry

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
)

// Options configures Tracing.
type Options struct {
	// TracerProvider defaults to the global one.
	TracerProvider trace.TracerProvider
	// Content adds messages, tool arguments and errors' texts to the spans. They may be private.
	Content bool
}

// Tracing makes spans.
type Tracing struct {
	tracer  trace.Tracer
	content bool
}

// New returns a Tracing.
func New(opts Options) *Tracing {
	if opts.TracerProvider == nil {
		opts.TracerProvider = otel.GetTracerProvider()
	}
	return &Tracing{opts.TracerProvider.Tracer("github.com/agx-framework/agx"), opts.Content}
}

var (
	operations = map[agx.RequestType]string{agx.TypeEmbedding: "embeddings", agx.TypeImage: "generate_content", agx.TypeTranscription: "generate_content"}
	providers  = map[string]string{"anthropic-messages": "anthropic", "openai-responses": "openai"}
)

// Middleware gives each call to a provider a span, so that retries and fallbacks show.
func (t *Tracing) Middleware() agx.Middleware {
	return agx.Middleware{Call: func(ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
		operation := cmp.Or(operations[call.Request.Type], "chat")
		ctx, span := t.tracer.Start(ctx, operation+" "+call.Model, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
			attribute.String("gen_ai.operation.name", operation),
			attribute.String("gen_ai.provider.name", cmp.Or(providers[call.Info.Dialect.API], call.Provider)),
			attribute.String("gen_ai.request.model", call.Model),
		))
		res, err := next(ctx)
		if answer := res; span.IsRecording() {
			setKnown(span, "server.address", call.Info.Dialect.Host)
			if t.describeRequest(span, call.Request); err != nil {
				answer = agx.AsError(err).Partial
			}
			t.describeResponse(span, answer)
		}
		t.end(span, err, callFailure)
		return res, err
	}}
}

func setKnown(span trace.Span, key, value string) {
	if value != "" {
		span.SetAttributes(attribute.String(key, value))
	}
}

func (t *Tracing) describeRequest(span trace.Span, req *agx.Request) {
	if req.MaxTokens > 0 {
		span.SetAttributes(attribute.Int("gen_ai.request.max_tokens", req.MaxTokens))
	}
	if req.Temperature != nil {
		span.SetAttributes(attribute.Float64("gen_ai.request.temperature", *req.Temperature))
	}
	if req.TopP != nil {
		span.SetAttributes(attribute.Float64("gen_ai.request.top_p", *req.TopP))
	}
	if req.Type == agx.TypeJSON {
		span.SetAttributes(attribute.String("gen_ai.output.type", "json"))
	}
	if t.content {
		span.SetAttributes(attribute.String("gen_ai.input.messages", conventional(req.Messages, "")))
	}
}

func (t *Tracing) describeResponse(span trace.Span, res *agx.Response) {
	if res == nil {
		return
	}
	setKnown(span, "gen_ai.response.id", res.Object.ID)
	setKnown(span, "gen_ai.response.model", res.Object.Model)
	span.SetAttributes(
		attribute.Int("gen_ai.usage.input_tokens", res.Usage.PromptTokens()), attribute.Int("gen_ai.usage.output_tokens", res.Usage.OutputTokens),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", res.Usage.CacheReadInputTokens),
		attribute.Int("gen_ai.usage.cache_creation.input_tokens", res.Usage.CacheCreationInputTokens),
	)
	if reason := res.Object.StopReason; reason != "" {
		span.SetAttributes(attribute.StringSlice("gen_ai.response.finish_reasons", []string{string(reason)}))
	}
	if res.Cost != nil {
		span.SetAttributes(attribute.Float64("agx.cost.usd", res.Cost.USD.Float64()))
	}
	if t.content {
		span.SetAttributes(attribute.String("gen_ai.output.messages", conventional(res.Messages, res.Object.StopReason)))
	}
}

// Trace is for agent.Hooks.Trace. A run gets a span for each stretch of work on it.
func (t *Tracing) Trace(ctx context.Context, s agent.Span) (context.Context, func(error)) {
	operation, name, classify := "invoke_agent", s.Team, runFailure
	attributes := []attribute.KeyValue{attribute.String("gen_ai.conversation.id", s.Conversation), attribute.String("agx.run.id", s.Run)}
	if call := s.Call; call == nil {
		attributes = append(attributes, attribute.String("gen_ai.agent.name", s.Team))
	} else {
		operation, name, classify = "execute_tool", call.Tool, toolFailure
		attributes = append(attributes, attribute.String("gen_ai.agent.name", call.Agent),
			attribute.String("gen_ai.tool.name", call.Tool), attribute.String("gen_ai.tool.call.id", call.ID))
		if t.content {
			attributes = append(attributes, attribute.String("gen_ai.tool.call.arguments", string(call.Arguments)))
		}
	}
	ctx, span := t.tracer.Start(ctx, operation+" "+name, trace.WithAttributes(append(attributes, attribute.String("gen_ai.operation.name", operation))...))
	return ctx, func(err error) { t.end(span, err, classify) }
}
