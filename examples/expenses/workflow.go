package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/workflow"
)

// expense files a receipt in a fixed order. No model decides what comes next, so none can skip the manager.
var expense = workflow.Define("expense", func(w *workflow.Run, note string) (string, error) {
	receipt, err := workflow.Extract[Receipt](w, "read", &agx.Request{
		Model:    "gpt-6-luna",
		Messages: []agx.Message{agx.User("Read this receipt.")},
		Files:    w.Files(),
	})
	if err != nil {
		return "", err
	}

	question := fmt.Sprintf("Is this allowed? %s: $%.2f at %s.", note, receipt.Total, receipt.Merchant)
	verdict, err := workflow.Team(w, "policy", policyTeam, agent.Input{Prompt: question})
	if err != nil {
		return "", err
	}

	shown := review{Receipt: receipt, Verdict: verdict}
	approved, err := workflow.Await[bool](w, "manager", 72*time.Hour, workflow.Show(shown))
	switch {
	case errors.Is(err, workflow.ErrExpired):
		return "No manager answered within three days.", nil
	case err != nil:
		return "", err
	case !approved:
		return "A manager turned it down.", nil
	}

	return workflow.Step(w, "file", func(ctx context.Context) (string, error) { return addToLedger(ctx, receipt) })
})

// review is what the manager is shown.
type review struct {
	Receipt Receipt `json:"receipt"`
	Verdict string  `json:"verdict"`
}

var policyTeam = &agent.Team{Agents: []*agent.Agent{policyChecker}}

// startWorkflow returns when the run has ended, or waits for the manager.
func startWorkflow(ctx context.Context, runner *agent.Runner) (*agent.Run, error) {
	return expense.Run(ctx, runner, "Lunch with a client", agent.Input{
		Files:   []agx.File{{Data: photo}},
		Limits:  agent.Limits{USD: agx.Dollars(0.50)},
		OnEvent: printMessage,
	})
}
