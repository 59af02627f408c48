package server

import (
	"net/http"
	"strings"
	"testing"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/telemetry"
)

const (
	callerTrace = "11111111111111112222222222222222"
	callerSpan  = "3333333333333333"
	traceparent = "00-" + callerTrace + "-" + callerSpan + "-01"
)

// tracedRig is a rig whose calls and runs have spans.
type tracedRig struct {
	*rig
	exporter *tracetest.InMemoryExporter
}

func newTracedRig(t *testing.T) tracedRig {
	exporter := tracetest.NewInMemoryExporter()
	tracing := telemetry.New(telemetry.Options{TracerProvider: sdk.NewTracerProvider(sdk.WithSyncer(exporter))})
	r := newRig(t, func(opts *Options) { opts.Client = opts.Client.With(tracing.Middleware()) })

	var err error
	hooks := agent.Hooks{Trace: tracing.Trace}
	r.runner, err = agent.NewRunner(agent.Options{Client: r.server.opts.Client, Store: r.store, Teams: r.teams(), Hooks: hooks})
	check.NoError(t, err)
	return tracedRig{rig: r, exporter: exporter}
}

// awaitParents waits for a number of spans of an operation to end, and returns their parents.
func (r tracedRig) awaitParents(operation string, count int) []trace.SpanContext {
	r.t.Helper()
	var parents []trace.SpanContext
	eventually(r.t, "the spans of "+operation+" have ended", func() bool {
		parents = nil
		for _, span := range r.exporter.GetSpans() {
			if strings.HasPrefix(span.Name, operation) {
				parents = append(parents, span.Parent)
			}
		}
		return len(parents) == count
	})
	return parents
}

func TestCallsJoinTheCallersTrace(t *testing.T) {
	r := newTracedRig(t)
	traced := r.with("Traceparent", traceparent).with("Tracestate", "shop=a1")
	for _, model := range []string{claudeModel, openAIModel} {
		traced.post(requests, ask(model, "Hi", whole)).want(200)
		traced.post(requests, ask(model, "Hi", streamed)).want(200)
	}

	for _, parent := range r.awaitParents("chat", 4) {
		check.Equal(t, "the trace", parent.TraceID().String(), callerTrace)
		check.Equal(t, "the parent", parent.SpanID().String(), callerSpan)
		check.Equal(t, "the state", parent.TraceState().String(), "shop=a1")
	}
}

func TestMalformedTraceparentIsIgnored(t *testing.T) {
	r := newTracedRig(t)
	headers := []string{
		"nonsense",
		"00-" + callerTrace + "-" + callerSpan,
		"ff-" + callerTrace + "-" + callerSpan + "-01",
		"00-" + strings.Repeat("0", 32) + "-" + callerSpan + "-01",
	}
	for _, header := range headers {
		r.with("Traceparent", header).post(requests, ask(claudeModel, "Hi")).want(200)
	}
	for _, parent := range r.awaitParents("chat", len(headers)) {
		check.Equal(t, "the trace", parent.TraceID(), trace.TraceID{})
	}
}

func TestMalformedTracestateKeepsTheTrace(t *testing.T) {
	r := newTracedRig(t)
	r.with("Traceparent", traceparent).with("Tracestate", "no value").post(requests, ask(claudeModel, "Hi")).want(200)
	parent := r.awaitParents("chat", 1)[0]
	check.Equal(t, "the trace", parent.TraceID().String(), callerTrace)
	check.Equal(t, "the state", parent.TraceState().String(), "")
}

func TestMountedServerKeepsTheProgramsSpan(t *testing.T) {
	r := newTracedRig(t)
	own := trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID{7}, SpanID: trace.SpanID{7}, TraceFlags: trace.FlagsSampled,
	})
	mounted := r.through(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.server.ServeHTTP(w, req.WithContext(trace.ContextWithSpanContext(req.Context(), own)))
	}))

	mounted.with("Traceparent", traceparent).post(requests, ask(claudeModel, "Hi")).want(200)
	check.Equal(t, "the parent", r.awaitParents("chat", 1)[0], own)
}

func TestRunJoinsTheTraceOfWhoeverLastQueuedIt(t *testing.T) {
	const approverSpan = "4444444444444444"
	r := newTracedRig(t)
	r.work()

	run := r.with("Traceparent", traceparent).start("payer")
	r.await(run, agent.StatusWaiting)
	check.Equal(t, "the first parent", r.awaitParents("invoke_agent", 1)[0].SpanID().String(), callerSpan)

	r.with("Traceparent", "00-"+callerTrace+"-"+approverSpan+"-01").post(run+"/approve", "{}").want(200)
	check.Equal(t, "the second parent", r.awaitParents("invoke_agent", 2)[1].SpanID().String(), approverSpan)
	for _, span := range r.exporter.GetSpans() {
		check.Equal(t, "the trace of "+span.Name, span.SpanContext.TraceID().String(), callerTrace)
	}

	r.start("chat")
	check.Equal(t, "the trace of a run with no header", r.awaitParents("invoke_agent", 3)[2].TraceID(), trace.TraceID{})
}

func TestRunKeepsItsTraceInTheJournal(t *testing.T) {
	const resumerSpan = "5555555555555555"
	r := newTracedRig(t)
	r.sim.Inject(agxtest.Fault{Status: 400})
	keyed := r.with("Idempotency-Key", "k").with("Tracestate", "shop=a1")
	run := keyed.with("Traceparent", traceparent).start("payer")
	resumer := keyed.with("Traceparent", "00-"+callerTrace+"-"+resumerSpan+"-01")
	check.Equal(t, "a repeated start from another span", resumer.start("payer"), run)

	r.work()
	r.await(run, agent.StatusFailed)
	first := r.awaitParents("invoke_agent", 1)[0]
	check.Equal(t, "the first parent", first.SpanID().String(), callerSpan)
	check.Equal(t, "its state", first.TraceState().String(), "shop=a1")

	resumer.post(run+"/resume", "").want(200)
	r.await(run, agent.StatusWaiting)
	check.Equal(t, "the parent after a resume", r.awaitParents("invoke_agent", 2)[1].SpanID().String(), resumerSpan)

	r.post(run+"/approve", "{}").want(200)
	check.Equal(t, "the parent after no header", r.awaitParents("invoke_agent", 3)[2].SpanID().String(), resumerSpan)

	var journal strings.Builder
	check.NoError(t, r.store.Export(t.Context(), &journal))
	check.Equal(t, "entries with a trace", strings.Count(journal.String(), `"trace":{"traceparent":"00-`), 2)
	check.Lacks(t, journal.String(), `"trace":{}`)
}

func TestPageOfAListedOriginMaySendItsTrace(t *testing.T) {
	const origin = "https://shop.example"
	r := newRig(t, func(opts *Options) { opts.Origins = []string{origin} })
	preflight := r.with("Origin", origin).with("Access-Control-Request-Method", "POST").do(http.MethodOptions, requests, nil)
	check.Contains(t, preflight.header.Get("Access-Control-Allow-Headers"), "Traceparent", "Tracestate")
}
