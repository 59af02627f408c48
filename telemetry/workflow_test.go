package telemetry_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/workflow"
)

func TestWorkflowIsTheParentOfItsSteps(t *testing.T) {
	audit := workflow.Define("audit", func(w *workflow.Run, _ string) (string, error) {
		_, err := workflow.Step(w, "check", func(context.Context) (string, error) { return fail() })
		if err == nil {
			return "", errors.New("the check passed")
		}
		return private, nil
	})
	expense := workflow.Define("expense", func(w *workflow.Run, in string) (bool, error) {
		_, err := workflow.Map(w, "receipts", []string{in}, 1, func(w *workflow.Run, _ string) (*agx.Response, error) {
			return workflow.Do(w, "read", &agx.Request{Model: "script", Messages: hi}, workflow.Show(private))
		})
		if err != nil {
			return false, err
		}
		if _, err := workflow.Child(w, "second", audit, in); err != nil {
			return false, err
		}
		return workflow.Await[bool](w, "manager", time.Hour)
	})

	tracing, exporter := newTracing(false)
	runner, err := agent.NewRunner(agent.Options{
		Store:  stores.Open(t, stores.Address(t, "sqlite")),
		Client: agxtest.Script(agxtest.Reply{Text: private}).Client().With(tracing.Middleware()),
		Hooks:  agent.Hooks{Trace: tracing.Trace},
		Teams:  []*agent.Team{expense.Team()},
	})
	check.NoError(t, err)
	run, err := expense.Run(t.Context(), runner, private, agent.Input{})
	check.NoError(t, err)

	spans := exporter.GetSpans()
	var got []string
	for _, span := range spans {
		parent := "none"
		for _, other := range spans {
			if span.Parent.Equal(other.SpanContext) {
				parent = other.Name
			}
		}
		got = append(got, fmt.Sprintf("%s, %s, under %s", span.Name, span.Status.Code, parent))
		check.Lacks(t, fmt.Sprint(attributes(span), span.Status), private, "gen_ai.agent.name")
	}
	check.Equal(t, "the spans", got, []string{
		"chat script, Unset, under execute_tool receipts/read",
		"execute_tool receipts/read, Unset, under invoke_workflow expense",
		"execute_tool check, Error, under invoke_workflow expense",
		"invoke_workflow expense, Unset, under none",
	})

	checkAttributes(t, spans[1], map[string]string{
		"gen_ai.workflow.name": "expense",
		"gen_ai.tool.call.id":  "receipts[0]/read",
		"agx.step.kind":        "request",
	})
	checkAttributes(t, spans[2], map[string]string{
		"gen_ai.workflow.name": "audit",
		"gen_ai.tool.call.id":  "second/check",
		"agx.step.kind":        "function",
		"error.type":           "tool_error",
	})
	checkAttributes(t, spans[3], map[string]string{
		"gen_ai.operation.name": "invoke_workflow",
		"gen_ai.workflow.name":  "expense",
		"agx.run.id":            run.ID,
	})
}
