package telemetry

import (
	"context"
	"path"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/runtrace"
)

const (
	agentName    attribute.Key = "gen_ai.agent.name"
	workflowName attribute.Key = "gen_ai.workflow.name"
)

// Trace is a value for [agent.Hooks.Trace]. It starts a span, and returns a context that holds it and a function that
// ends it. The runner calls that function once, with the work's error or nil.
//
// A tool call's span is named as in "execute_tool upload", and a run's as in "invoke_agent expenses". A run that waits
// or changes process gets a span for each stretch of work on it, and they share the attribute agx.run.id.
//
// A workflow's run is "invoke_workflow expense". Each attempt at a step that runs a function or asks a model has a
// tool call's span, with gen_ai.workflow.name in place of an agent's name, and agx.step.kind.
//
// The parent of a run's span is the span in ctx. With none, as in a worker, it is that of the last request to
// package server that had one, and that started the run, resumed it, signalled it or decided on one of its calls.
func (t *Tracing) Trace(ctx context.Context, s agent.Span) (context.Context, func(error)) {
	if s.Call != nil {
		return t.traceTool(ctx, s)
	}
	operation := "invoke_agent"
	name := agentName
	if s.Workflow {
		operation = "invoke_workflow"
		name = workflowName
	}
	ctx, span := t.startInRun(joinCaller(ctx), s, operation, s.Team, name.String(s.Team))
	return ctx, func(err error) { t.end(span, err, runErrorType) }
}

// joinCaller gives a context that has no span the one that is stored with the run, if any.
func joinCaller(ctx context.Context) context.Context {
	if trace.SpanContextFromContext(ctx).IsValid() {
		return ctx
	}
	caller := runtrace.CallerFrom(ctx)
	headers := propagation.MapCarrier{"traceparent": caller.Traceparent, "tracestate": caller.Tracestate}
	return propagation.TraceContext{}.Extract(ctx, headers)
}

func (t *Tracing) traceTool(ctx context.Context, s agent.Span) (context.Context, func(error)) {
	call := s.Call
	attributes := []attribute.KeyValue{
		attribute.String("gen_ai.tool.name", call.Tool),
		attribute.String("gen_ai.tool.call.id", call.ID),
	}
	if s.StepKind == "" {
		attributes = append(attributes, agentName.String(call.Agent))
	} else {
		// A child workflow stands in the run under a path, which ends with its name.
		workflow := path.Base(call.Agent)
		attributes = append(attributes, workflowName.String(workflow), attribute.String("agx.step.kind", s.StepKind))
	}
	if t.content {
		attributes = append(attributes, attribute.String("gen_ai.tool.call.arguments", string(call.Arguments)))
	}

	ctx, span := t.startInRun(ctx, s, "execute_tool", call.Tool, attributes...)
	return ctx, func(err error) { t.end(span, err, toolErrorType) }
}

// startInRun starts a span with the attributes that runs and tools share, and with its own.
func (t *Tracing) startInRun(
	ctx context.Context, s agent.Span, operation, subject string, own ...attribute.KeyValue,
) (context.Context, trace.Span) {
	shared := trace.WithAttributes(
		attribute.String("gen_ai.operation.name", operation),
		attribute.String("gen_ai.conversation.id", s.Conversation),
		attribute.String("agx.run.id", s.Run),
	)
	return t.tracer.Start(ctx, operation+" "+subject, shared, trace.WithAttributes(own...))
}
