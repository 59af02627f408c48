package telemetry

import (
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
)

// end ends a span. typeOf gives an error's error.type, or "" for one that should not mark the span as failed.
func (t *Tracing) end(span trace.Span, err error, typeOf func(error) string) {
	defer span.End()
	if err == nil {
		return
	}
	errorType := typeOf(err)
	if errorType == "" {
		return
	}

	description := errorType
	if t.content { // an error's text counts as content, since providers quote prompts in it
		description = err.Error()
	}
	span.SetAttributes(attribute.String("error.type", errorType))
	span.SetStatus(codes.Error, description)
}

func callErrorType(err error) string { return string(agx.AsError(err).Kind) }

// runErrorType prefers the kind of a model's error to "unfinished". An error that has no kind reads as internal.
func runErrorType(err error) string {
	kind := agx.AsError(err).Kind
	unfinished := errors.Is(err, agent.ErrUnfinished)
	switch {
	case errors.Is(err, agent.ErrBusy):
		return "lease_lost"
	case kind == agx.KindInternal && unfinished:
		return "unfinished"
	case kind == agx.KindCancelled && !unfinished:
		// The process handed the run back for another to carry on, as it does at every deployment.
		return ""
	}
	return string(kind)
}

// toolErrorType keeps a tool's own errors from reading as internal ones of AGX.
func toolErrorType(err error) string {
	kind := agx.AsError(err).Kind
	switch {
	case errors.Is(err, agent.ErrUnknownOutcome):
		return "unknown_outcome"
	case kind == agx.KindInternal:
		return "tool_error"
	}
	return string(kind)
}
