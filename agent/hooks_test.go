package agent_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

func TestToolHooks(t *testing.T) {
	barred, barredRuns := counted("barred")
	secret, _ := counted("secret")
	plain, _ := counted("plain")
	r := scripted(t, solo(barred, secret, plain), calling("barred", "secret", "plain"), says("Done.")).hooked(agent.Hooks{
		BeforeTool: func(_ context.Context, call agent.Call) error {
			if call.Tool == "barred" {
				return errors.New("not today")
			}
			return nil
		},
		AfterTool: func(_ context.Context, call agent.Call, result *agent.Result) error {
			if call.Tool == "secret" {
				panic("classified")
			}
			result.Output += ", checked"
			return nil
		},
	})
	wantResults(t, r.run(agent.StatusCompleted), "error: not today", "error: The tool ran, but", "ok, checked")
	check.Equal(t, "runs of the barred tool", barredRuns.Load(), 0)
}

func TestModelHooks(t *testing.T) {
	pay, runs := counted("pay")
	r := scripted(t, solo(pay), calling("pay"), says("Rude."))
	veto := errors.New("vetoed")
	run := r.hooked(agent.Hooks{BeforeModel: func(context.Context, agent.Step, *agx.Request) error { return veto }}).run(agent.StatusStopped)
	check.Equal(t, "reason", run.Reason, agent.ReasonGuard)
	check.Equal(t, "model calls", len(r.script.Requests()), 0)

	run = r.hooked(agent.Hooks{AfterModel: func(context.Context, agent.Step, *agx.Response) error { return veto }}).resume(run.ID, agent.StatusStopped)
	check.Equal(t, "calls paid for", run.Totals.Calls, 1)

	run = r.hooked(agent.Hooks{
		BeforeModel: func(_ context.Context, _ agent.Step, req *agx.Request) error {
			req.MaxTokens = 77
			return nil
		},
		AfterModel: func(_ context.Context, _ agent.Step, res *agx.Response) error {
			res.Messages = []agx.Message{agx.Assistant("Polite.")}
			return nil
		},
	}).resume(run.ID, agent.StatusCompleted)
	check.Equal(t, "answer", run.Answer, "Polite.")
	check.Equal(t, "the token limit sent", r.script.Requests()[1].MaxTokens, 77)
	check.Equal(t, "runs of the vetoed reply's tool", runs.Load(), 0)
}

func TestTraceSpansTheRunAndItsTools(t *testing.T) {
	pay, _ := counted("pay")
	var ended []string
	scripted(t, solo(pay), calling("pay"), says("Paid.")).hooked(agent.Hooks{Trace: func(ctx context.Context, span agent.Span) (context.Context, func(error)) {
		name := span.Team
		if span.Call != nil {
			name = span.Call.Tool
		}
		return ctx, func(error) { ended = append(ended, name) }
	}}).run(agent.StatusCompleted)
	check.Equal(t, "spans", ended, []string{"pay", "team"})
}

func TestAToolThatAHookRemovesInPlaceIsNotRun(t *testing.T) {
	pay, runs := counted("pay")
	withhold := func(_ context.Context, _ agent.Step, req *agx.Request) error {
		req.Tools = slices.DeleteFunc(req.Tools, func(tool agx.Tool) bool { return tool.Name == "pay" })
		return nil
	}
	r := scripted(t, solo(pay, adder()), calling("pay"), says("No.")).hooked(agent.Hooks{BeforeModel: withhold})
	wantResults(t, r.run(agent.StatusCompleted), "error: was not offered")
	check.Equal(t, "runs of the tool", runs.Load(), 0)
}
