package agent_test

import (
	"context"
	"iter"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// faultyProvider panics in one of its methods, while it is armed.
type faultyProvider struct {
	*agxtest.Provider
	method string
	armed  atomic.Bool
}

func (p *faultyProvider) trip(method string) {
	if p.armed.Load() && p.method == method {
		panic("boom")
	}
}

func (p *faultyProvider) Model(name string) agx.ModelInfo {
	p.trip("Model")
	return p.Provider.Model(name)
}

func (p *faultyProvider) Send(ctx context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	p.trip("Send")
	return func(yield func(agx.Event, error) bool) {
		p.trip("the stream")
		p.Provider.Send(ctx, req)(yield)
	}
}

func (p *faultyProvider) middleware() agx.Middleware {
	return agx.Middleware{
		Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
			p.trip("request middleware")
			return next(ctx, req, emit)
		},
		Call: func(ctx context.Context, _ agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
			p.trip("call middleware")
			return next(ctx)
		},
	}
}

func TestAPanicInTheClientFailsTheRunWhichCanBeResumed(t *testing.T) {
	for _, method := range []string{"Model", "Send", "the stream", "request middleware", "call middleware"} {
		t.Run(method, func(t *testing.T) {
			provider := &faultyProvider{Provider: agxtest.Script(calling("pay"), says("Paid.")), method: method}
			client, err := agx.NewClient(agx.Options{
				Providers:    map[string]agx.Provider{"faulty": provider},
				DefaultModel: "model",
				// With a limit, a stream is read on a goroutine of the client's.
				Throttles: map[string]agx.Throttle{"faulty": {Concurrent: 1}},
			})
			check.NoError(t, err)
			pay := toolOf("pay", func(context.Context) (string, error) {
				provider.armed.Store(true)
				return "receipt 17", nil
			})
			r := newRig(t, agent.Options{Client: client.With(provider.middleware()), Teams: []*agent.Team{solo(pay)}})

			run := r.expect(agent.StatusFailed)(r.Run(t.Context(), agent.Input{Prompt: "Go.", OnEvent: func(agent.Event) {}}))
			check.Equal(t, "reason", run.Reason, agent.ReasonModel)
			check.Contains(t, run.Error.Message, "panic", "boom")

			provider.armed.Store(false)
			wantResults(t, r.resume(run.ID, agent.StatusCompleted), "receipt 17")
		})
	}
}

func TestAPanicInOnEventFailsTheRun(t *testing.T) {
	for _, name := range []agx.EventName{agent.RunStarted, agx.TextDelta, agent.ModelReplied, agent.ToolStarted} {
		t.Run(string(name), func(t *testing.T) {
			pay, runs := counted("pay")
			first := calling("pay")
			first.Text = "Paying."
			r := scripted(t, solo(pay), first, says("Paid."), says("Paid."))
			run := r.expect(agent.StatusFailed)(r.Run(t.Context(), agent.Input{Prompt: "Go.", OnEvent: func(ev agent.Event) {
				if ev.Name == name {
					panic("boom")
				}
			}}))
			check.Equal(t, "reason", run.Reason, agent.ReasonPanic)
			check.Equal(t, "detail", run.Detail, "OnEvent: panic: boom")

			r.resume(run.ID, agent.StatusCompleted)
			check.Equal(t, "runs of the tool", runs.Load(), 1)
		})
	}
}

func TestAPanicOnHearingThatTheRunEndedChangesNothing(t *testing.T) {
	r := scripted(t, solo(), says("Hello."))
	r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "Go.", OnEvent: func(ev agent.Event) {
		if ev.Name == agent.RunEnded {
			panic("boom")
		}
	}}))
}

func TestAPanicInAHookFailsTheRun(t *testing.T) {
	type traced = func(context.Context, agent.Span) (context.Context, func(error))
	inToolSpan := func(begin, end func()) traced {
		return func(ctx context.Context, span agent.Span) (context.Context, func(error)) {
			if span.Call == nil {
				return ctx, func(error) {}
			}
			begin()
			return ctx, func(error) { end() }
		}
	}
	boom := func() { panic("boom") }
	for name, hooks := range map[string]agent.Hooks{
		"OnWait":                 {OnWait: func(context.Context, agent.Waiting) { boom() }},
		"the run's span":         {Trace: func(context.Context, agent.Span) (context.Context, func(error)) { panic("boom") }},
		"a tool's span":          {Trace: inToolSpan(boom, func() {})},
		"the end of a tool span": {Trace: inToolSpan(func() {}, boom)},
	} {
		t.Run(name, func(t *testing.T) {
			look, looks := counted("look")
			pay, _ := counted("pay")
			pay.Approval = true
			r := scripted(t, solo(look, pay), calling("look"), calling("pay"), says("Paid."))
			run := r.hooked(hooks).run(agent.StatusFailed)
			check.Equal(t, "reason", run.Reason, agent.ReasonPanic)
			check.Contains(t, run.Detail, "panic: boom")

			r.resume(run.ID, agent.StatusWaiting)
			r.decide(run.ID, agent.Decision{Action: agent.Approve})
			wantResults(t, r.resume(run.ID, agent.StatusCompleted), "ok", "ok")
			check.Equal(t, "runs of the first tool", looks.Load(), 1)
		})
	}
}

func TestAPanicInReleasingAToolsetDoesNotUndoTheRun(t *testing.T) {
	released := 0
	toolset := func(context.Context) ([]*agent.Tool, func(), error) {
		return nil, func() {
			released++
			panic("boom")
		}, nil
	}
	team := solo()
	team.Agents[0].Toolsets = []agent.Toolset{toolset, toolset}
	scripted(t, team, says("Hello.")).run(agent.StatusCompleted)
	check.Equal(t, "toolsets released", released, 2)
}

type bankError struct{ text string }

func (e *bankError) Error() string { return e.text }

func TestAPanicInAToolsErrorIsAnUnknownOutcome(t *testing.T) {
	pay := toolOf("pay", func(context.Context) (string, error) { return "", (*bankError)(nil) })
	run := scripted(t, solo(pay), calling("pay")).run(agent.StatusWaiting)
	check.Equal(t, "waits for", run.Waiting[0].WaitsFor, agent.WaitOutcome)
}
