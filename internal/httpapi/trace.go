package httpapi

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/agx-framework/agx/internal/runtrace"
)

// contextOf returns a request's context, with the caller's span from the headers of W3C Trace Context if they are well
// formed. A span that is already there stays, since the program that mounts the server has chosen its parent.
// The runner stores that span with any run that the request starts, resumes or decides on.
func contextOf(r *http.Request) context.Context {
	var w3c propagation.TraceContext
	ctx := r.Context()
	if !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = w3c.Extract(ctx, propagation.HeaderCarrier(r.Header))
	}

	headers := propagation.MapCarrier{}
	w3c.Inject(ctx, headers)
	caller := runtrace.Caller{Traceparent: headers["traceparent"], Tracestate: headers["tracestate"]}
	return runtrace.WithCaller(ctx, caller)
}
