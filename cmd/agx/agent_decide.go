package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/store"
)

func (a *app) agentApproveCommand() *cobra.Command {
	var arguments string
	cmd := &cobra.Command{Use: "approve RUN_ID", Short: "Let a waiting call run, once, or say yes to a workflow's wait"}
	flags := cmd.Flags()
	flags.StringVar(&arguments, "arguments", "", "`JSON` to use in place of the call's arguments")

	return a.asDecisionCommand(cmd, func() (agent.Decision, error) {
		// An empty value, as from a script's unset variable, would approve the call unchanged.
		if flags.Changed("arguments") && !jsonx.Value(arguments).IsObject() {
			return agent.Decision{}, usageError("--arguments takes a JSON object")
		}
		return agent.Decision{Action: agent.Approve, Arguments: json.RawMessage(arguments)}, nil
	})
}

func (a *app) agentDenyCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{Use: "deny RUN_ID", Short: "Refuse a waiting call, or say no to a workflow's wait"}
	cmd.Flags().StringVar(&reason, "reason", "", "what the model is told")

	return a.asDecisionCommand(cmd, func() (agent.Decision, error) {
		return agent.Decision{Action: agent.Deny, Text: reason}, nil
	})
}

func (a *app) agentSettleCommand() *cobra.Command {
	var result, reason string
	var retry bool
	cmd := &cobra.Command{
		Use:   "settle RUN_ID",
		Short: "Give the outcome of an interrupted or external call, or the value for a workflow's wait",
	}
	flags := cmd.Flags()
	flags.StringVar(&result, "result", "", "the call succeeded, with this `text`; JSON for a step that takes no string")
	flags.StringVar(&reason, "fail", "", "the call failed, for this `reason`")
	flags.BoolVar(&retry, "retry", false, "run the call again")

	return a.asDecisionCommand(cmd, func() (agent.Decision, error) {
		var given []agent.Decision
		if flags.Changed("result") {
			given = append(given, agent.Decision{Action: agent.Supply, Text: result})
		}
		if flags.Changed("fail") {
			given = append(given, agent.Decision{Action: agent.Fail, Text: reason})
		}
		if retry {
			given = append(given, agent.Decision{Action: agent.Retry})
		}
		if len(given) != 1 {
			return agent.Decision{}, usageError("give one of --result, --fail and --retry")
		}
		return given[0], nil
	})
}

// asDecisionCommand gives a command what the three above share. It calls fromFlags once the flags are parsed.
func (a *app) asDecisionCommand(cmd *cobra.Command, fromFlags func() (agent.Decision, error)) *cobra.Command {
	var f agentFlags
	var call, key string
	f.registerForResuming(cmd)
	cmd.Flags().StringVar(&call, "call", "", "the call's `id`; without it, a repeated command could decide the next call")
	cmd.Flags().StringVar(&key, "idempotency-key", "", "a second command with the same `key` decides nothing")

	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = a.withRuns(func(ctx context.Context, runs *agent.Runner, args []string) error {
		decision, err := fromFlags()
		if err != nil {
			return err
		}
		if err := checkTyped(decision.Text, string(decision.Arguments)); err != nil {
			return err
		}
		// An empty value, as from a script's unset variable, would decide on whichever call waits.
		if cmd.Flags().Changed("call") && call == "" {
			return usageError("--call takes a call's id")
		}
		decision.Call = call
		decision.IdempotencyKey = key
		decision.By = userName()
		return a.decideAndResume(ctx, runs, args[0], decision, &f)
	})
	return cmd
}

// userName says who decides, for the record. Windows has the second variable.
func userName() string { return cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME")) }

// decideAndResume records a decision, and then works on the run, unless that is for another program or process to do.
func (a *app) decideAndResume(
	ctx context.Context, runs *agent.Runner, typed string, decision agent.Decision, f *agentFlags,
) error {
	run, err := findRun(ctx, runs, typed, toChange)
	if err != nil {
		return err
	}
	call, err := callID(ctx, runs, run, decision.Call)
	if err != nil {
		return err
	}
	a.noteWholeID("Run", typed, run.ID)
	a.noteWholeID("Call", decision.Call, call)
	decision.Call = call

	// A decision cannot be taken back, so a team's file that does not load must be found out first.
	view, runner, err := a.prepareToResume(ctx, runs, run, f)
	teamInProgram := errors.Is(err, errTeamInProgram)
	if err != nil && !teamInProgram {
		return err
	}

	waiting := run
	run, err = runs.Decide(ctx, run.ID, decision)
	if errors.Is(err, store.ErrConflict) {
		view.noteWaits(waiting) // with the commands that would do
	}
	if err != nil {
		return err
	}
	if teamInProgram {
		a.note("Recorded. %s", whoGoesOn(run))
		return nil
	}

	isRepeat := run.Sequence == waiting.Sequence
	if isRepeat && run.Status.Ended() { // it must not go on past what has stopped the run since
		return view.conclude(ctx, runner, run, whyUnfinished(run))
	}

	return view.goOn(ctx, runner, run, "decision")
}
