package telemetry

import (
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
)

// classifier returns an error's error.type, or nothing if it is no failure.
type classifier func(error) string

func callFailure(err error) string { return string(agx.AsError(err).Kind) }

func runFailure(err error) string {
	switch kind, unfinished := agx.AsError(err).Kind, errors.Is(err, agent.ErrUnfinished); {
	case errors.Is(err, agent.ErrBusy):
		return "lease_lost"
	case kind == agx.KindInternal && unfinished:
		return "unfinished"
	case kind == agx.KindCancelled && !unfinished: // handed back, as at every deployment
		return ""
	}
	return callFailure(err)
}

func toolFailure(err error) string {
	switch {
	case errors.Is(err, agent.ErrUnknownOutcome):
		return "unknown_outcome"
	case agx.AsError(err).Kind == agx.KindInternal:
		return "tool_error"
	}
	return callFailure(err)
}

// end leaves out an error's text unless content is on, since providers quote prompts in it.
func (t *Tracing) end(span trace.Span, err error, classify classifier) {
	defer span.End()
	if err == nil {
		return
	}
	if kind := classify(err); kind != "" {
		span.SetAttributes(attribute.String("error.type", kind))
		if span.SetStatus(codes.Error, kind); t.content {
			span.SetStatus(codes.Error, err.Error())
		}
	}
}
