// Package telemetry makes OpenTelemetry spans for runs, model calls and tools, by the GenAI semantic conventions.
//
// Make a [Tracing] with [New], and give it to the client and to the runner:
//
//	tracing := telemetry.New(telemetry.Options{})
//	client = client.With(tracing.Middleware())
//	hooks := agent.Hooks{Trace: tracing.Trace}
//
// A run's span is then the parent of those of its model calls and tools. Either half also works alone. Spans carry
// names, ids, token counts and costs, but nothing that was said unless [Options.Content] is set.
//
// The package only makes spans. Setting up an exporter, and shutting it down, is the program's job.
package telemetry

import (
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"
)

// instrumentationName is the scope under which the spans appear.
const instrumentationName = "github.com/agx-framework/agx"

// Options configures [Tracing]. The zero value is ready to use.
type Options struct {
	// TracerProvider makes the spans. The default is the global one, which drops them until the program sets it.
	TracerProvider trace.TracerProvider
	// Content adds messages, tool arguments and errors' texts to the spans. They may be private, and are not
	// shortened. An attachment is named by its type of part, and its bytes are never added.
	Content bool
}

// Tracing makes spans. It keeps no state between them, so one may serve many clients and runners at once.
type Tracing struct {
	tracer  trace.Tracer
	content bool
}

// New returns a Tracing. It starts nothing and needs no closing.
func New(opts Options) *Tracing {
	provider := opts.TracerProvider
	if provider == nil {
		provider = otel.GetTracerProvider()
	}
	return &Tracing{tracer: provider.Tracer(instrumentationName), content: opts.Content}
}
