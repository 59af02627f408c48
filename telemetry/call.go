package telemetry

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/agx-framework/agx"
)

// operations holds the conventions' name for each type of request that is not a "chat".
var operations = map[agx.RequestType]string{
	agx.TypeEmbedding:     "embeddings",
	agx.TypeImage:         "generate_content",
	agx.TypeTranscription: "generate_content",
}

// Middleware returns middleware that gives each call to a provider a span, named as in "chat gpt-6-luna". A retry, a
// fallback, a corrective turn and each of several calls at once so has its own, under the span in the request's
// context. A call that fails has its error's kind as error.type, and the usage of whatever had arrived.
//
// The middleware changes neither the call nor its outcome.
func (t *Tracing) Middleware() agx.Middleware {
	return agx.Middleware{Call: t.traceCall}
}

func (t *Tracing) traceCall(
	ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error),
) (*agx.Response, error) {
	ctx, span := t.startCall(ctx, call)
	defer span.End() // in case next panics; ending a span again does nothing
	res, err := next(ctx)

	if span.IsRecording() { // a span that is not sampled should cost little
		setIfKnown(span, "server.address", call.Info.Dialect.Host)
		t.describeRequest(span, call.Request)
		t.describeResponse(span, received(res, err))
	}
	t.end(span, err, callErrorType)
	return res, err
}

// startCall starts a span with the attributes that a sampler may want to decide by.
func (t *Tracing) startCall(ctx context.Context, call agx.Call) (context.Context, trace.Span) {
	operation := cmp.Or(operations[call.Request.Type], "chat")
	return t.tracer.Start(ctx, operation+" "+call.Model,
		trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(
			attribute.String("gen_ai.operation.name", operation),
			attribute.String("gen_ai.provider.name", vendorOf(call.Target)),
			attribute.String("gen_ai.request.model", call.Model),
			attribute.String("agx.provider.name", call.Provider),
		),
	)
}

// received returns as much of a response as arrived, or nil.
func received(res *agx.Response, err error) *agx.Response {
	if err != nil {
		return agx.AsError(err).Partial
	}
	return res
}

func setIfKnown(span trace.Span, key, value string) {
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
		span.SetAttributes(attribute.String("gen_ai.input.messages", encodeMessages(req.Messages, "")))
	}
}

func (t *Tracing) describeResponse(span trace.Span, res *agx.Response) {
	if res == nil {
		return
	}
	setIfKnown(span, "gen_ai.response.id", res.Object.ID)
	setIfKnown(span, "gen_ai.response.model", res.Object.Model)
	describeUsage(span, res.Usage)

	stop := res.Object.StopReason
	if stop != "" {
		span.SetAttributes(attribute.StringSlice("gen_ai.response.finish_reasons", []string{string(stop)}))
	}
	if res.ReplyCacheHit {
		span.SetAttributes(attribute.Bool("agx.reply_cache.hit", true))
	}
	if res.Cost != nil {
		span.SetAttributes(attribute.Float64("agx.cost.usd", res.Cost.USD.Float64()))
	}
	if t.content {
		span.SetAttributes(attribute.String("gen_ai.output.messages", encodeMessages(res.Messages, stop)))
	}
}

func describeUsage(span trace.Span, usage agx.Usage) {
	span.SetAttributes(
		// The conventions count cached tokens among the input tokens, which AGX keeps apart.
		attribute.Int("gen_ai.usage.input_tokens", usage.PromptTokens()),
		attribute.Int("gen_ai.usage.output_tokens", usage.OutputTokens),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", usage.CacheReadInputTokens),
		attribute.Int("gen_ai.usage.cache_write.input_tokens", usage.CacheCreationInputTokens),
		// This is the conventions' earlier name for cache_write, which dashboards may still use.
		attribute.Int("gen_ai.usage.cache_creation.input_tokens", usage.CacheCreationInputTokens),
	)
	if usage.ReasoningOutputTokens > 0 { // zero may only mean that the provider does not say
		span.SetAttributes(attribute.Int("gen_ai.usage.reasoning.output_tokens", usage.ReasoningOutputTokens))
	}
}
