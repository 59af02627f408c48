package viewer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store/sqlite"
	"github.com/agx-framework/agx/worker"
	"github.com/agx-framework/agx/workflow"
)

// serveInProgram mounts a server and a worker in this process, since the command can have no workflow.
func serveInProgram(t *testing.T, teams ...*agent.Team) *site {
	t.Helper()
	needChromium(t)
	st, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "agx.db"))
	check.NoError(t, err)
	t.Cleanup(func() { _ = st.Close() })

	client := testkit.Client(t, agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client().Transport)
	runner, err := agent.NewRunner(agent.Options{Client: client, Store: st, Teams: teams})
	check.NoError(t, err)
	quiet := slog.New(slog.DiscardHandler)
	api, err := server.New(server.Options{Client: client, Store: st, Runner: runner, Logger: quiet})
	check.NoError(t, err)
	listening := httptest.NewServer(api)
	t.Cleanup(listening.Close)
	t.Cleanup(api.Drain)

	w, err := worker.New(t.Context(), runner, worker.Options{Logger: quiet})
	check.NoError(t, err)
	done := make(chan error)
	go func() { done <- w.Run(t.Context()) }()
	t.Cleanup(func() { check.NoError(t, <-done) })
	return &site{Process: &harness.Process{URL: listening.URL}, t: t}
}

type claim struct {
	Receipts int `json:"receipts"`
}

type account struct {
	Number int64 `json:"number"`
}

// checkReceipts is a large map, of whose items one fails.
func checkReceipts(w *workflow.Run, in claim) (int, error) {
	var taken atomic.Int64
	_, _ = workflow.Map(w, "receipts", make([]int, in.Receipts), 50, func(w *workflow.Run, _ int) (int64, error) {
		return workflow.Step(w, "total", func(ctx context.Context) (int64, error) {
			if agent.CallFrom(ctx).ID == "audit/receipts[777]/total" {
				return 0, errors.New("it is <b>torn</b>")
			}
			return taken.Add(1), nil
		})
	})
	return in.Receipts, nil
}

// expenseWorkflow has a step of each kind.
func expenseWorkflow() *agent.Team {
	const model = "gpt-6-luna"
	audit := workflow.Define("auditing", checkReceipts)
	policy := &agent.Team{Name: "policy", Agents: []*agent.Agent{{Name: "checker", Model: model}}}
	var attempts atomic.Int64

	return workflow.Define("expense", func(w *workflow.Run, in claim) (string, error) {
		_, read := workflow.Do(w, "read", &agx.Request{Model: model, Messages: []agx.Message{agx.User("Read it.")}})
		_, audited := workflow.Child(w, "audit", audit, in)
		_, checked := workflow.Team(w, "policy", policy, agent.Input{Prompt: "Is lunch allowed?"})
		approved, asked := workflow.Await[bool](w, "manager", 72*time.Hour, workflow.Show(in))
		if err := errors.Join(read, audited, checked, asked); err != nil {
			return "", err
		}
		if !approved {
			return "denied", workflow.Sleep(w, "appeal", 24*time.Hour)
		}

		to, err := workflow.Await[account](w, "account", 0)
		if err != nil {
			return "", err
		}
		if _, err := workflow.Await[string](w, "memo", 0); err != nil {
			return "", err
		}
		pay := func(context.Context) (string, error) {
			if attempts.Add(1) == 1 {
				return "", errors.New("the bank is busy")
			}
			return fmt.Sprint("paid to ", to.Number), nil
		}
		return workflow.Step(w, "pay", pay, workflow.Retry(workflow.RetryPolicy{Wait: time.Millisecond}))
	}).Team()
}

// openStep unfolds a row of the list of steps.
func (p *tab) openStep(name string) {
	p.t.Helper()
	const names = "details.step > summary > code"
	p.see(names, name)
	p.run(element(names, name) + ".click()")
}

func TestAWorkflowFromItsInputToItsFork(t *testing.T) {
	t.Parallel()
	s := serveInProgram(t, expenseWorkflow())
	p := s.open("playground")
	p.expectCount(`option[value="expense"]`, 0)

	p.visit("runs")
	p.fill("#prompt", `{"receipts": 1000}`)
	p.press("Start the run")
	p.see(".decision", "expense waits for approval of manager")
	p.see(".decision header", "until")
	p.see(".span.wait", "")
	p.see(".turn", "Input")
	run := evaluate[string](p, "location.hash.slice(2)")
	s.post(run+"/signal", object{"step": "memo", "value": "Lunch"})
	p.see(".signals", "memo")

	// A thousand items take a few bars and a page of rows, and the one that failed can be found.
	p.see(".lane", "1,000 steps")
	p.await(`document.querySelectorAll(".span").length < 200`)
	p.openStep("audit")
	p.see(".step summary", "1,000 items · 1 failed · 999 completed")
	p.openStep("receipts")
	p.see("button", "Show more (950)")
	p.run(element(".step-list input", "") + ".click()")
	p.openStep("receipts[777]")
	p.see(".step summary", "it is <b>torn</b>")
	p.openStep("policy")
	p.see(".step .turn", "expense/policy/checker")

	p.press("Approve")
	p.see(".decision.open", `"number"`)
	p.expected = []string{"status of 400"}
	p.fill(".decision.open textarea", `{"number": "one"}`)
	p.press("Give the value")
	p.see(".decision [role=alert]", "does not fit")
	p.inspect("workflow")
	p.fill(".decision.open textarea", `{"number": 9007199254740993}`)
	p.press("Give the value")
	p.see(".answer", "paid to 9007199254740993")
	p.see(".step summary", "2 attempts")
	p.expectCount(".decision.open, .span.open, .signals p", 0)
	p.openStep("memo")
	p.see(".step", "sent a signal for memo")
	p.openStep("pay")
	p.see(".step .notice", "bank is busy")

	p.openStep("manager")
	p.pressIn(`details.step:nth-child(4)`, "Run again from here")
	p.press("Start the new run")
	p.see(".thread", "a fork of run")
	p.visit("approvals")
	p.see(".decision", "manager")
	p.press("Deny")
	p.visit("runs")
	p.see(".badge", "sleeping until")
}
