package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/jsonx"
)

func decider() string { return cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME")) }

// decisionCommand makes a command that records a decision and then carries the run on.
func (a *app) decisionCommand(use, short string, decision *agent.Decision, complete func(*cobra.Command) error) *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{Use: use + " RUN_ID", Short: short, Args: cobra.ExactArgs(1)}
	cmd.RunE = a.withRunner(func(ctx context.Context, reader *agent.Runner, args []string) error {
		if err := complete(cmd); err != nil {
			return err
		}
		decision.By = decider()
		return a.carryOn(ctx, reader, args[0], &f, decision)
	})
	f.register(cmd, true)
	cmd.Flags().StringVar(&decision.Call, "call", "", "the call's `id`; needed when several wait")
	return cmd
}

func (a *app) approveCommand() *cobra.Command {
	decision, arguments := &agent.Decision{Action: agent.Approve}, ""
	cmd := a.decisionCommand("approve", "Let a waiting call run, once", decision, func(cmd *cobra.Command) error {
		if cmd.Flags().Changed("arguments") && !jsonx.Value(arguments).IsObject() { // an empty one would approve the call unchanged
			return usageError("--arguments takes a JSON object")
		}
		decision.Arguments = json.RawMessage(arguments)
		return nil
	})
	cmd.Flags().StringVar(&arguments, "arguments", "", "`JSON` to use in place of the call's arguments")
	return cmd
}

func (a *app) denyCommand() *cobra.Command {
	decision := &agent.Decision{Action: agent.Deny}
	cmd := a.decisionCommand("deny", "Refuse a waiting call", decision, func(*cobra.Command) error { return nil })
	cmd.Flags().StringVar(&decision.Text, "reason", "", "what the model is told")
	return cmd
}

func (a *app) settleCommand() *cobra.Command {
	decision, retry := new(agent.Decision), false
	cmd := a.decisionCommand("settle", "Give the outcome of an interrupted or external call", decision, func(cmd *cobra.Command) error {
		chosen := 0
		for action, given := range map[agent.Action]bool{agent.Supply: cmd.Flags().Changed("result"), agent.Fail: cmd.Flags().Changed("fail"), agent.Retry: retry} {
			if given {
				decision.Action = action
				chosen++
			}
		}
		if chosen != 1 {
			return usageError("give one of --result, --fail and --retry")
		}
		return nil
	})
	cmd.Flags().StringVar(&decision.Text, "result", "", "the call succeeded, with this `text`")
	cmd.Flags().StringVar(&decision.Text, "fail", "", "the call failed, for this `reason`")
	cmd.Flags().BoolVar(&retry, "retry", false, "run the call again")
	return cmd
}
