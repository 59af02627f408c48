package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
)

func (a *app) agentResumeCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "resume RUN_ID",
		Short: "Go on with a run that was interrupted, stopped or failed",
		Args:  cobra.ExactArgs(1),
		RunE: a.withRuns(func(ctx context.Context, runs *agent.Runner, args []string) error {
			return a.resumeRun(ctx, runs, args[0], &f)
		}),
	}
	f.registerForResuming(cmd)
	return cmd
}

// resumeRun works on a stored run until it ends or waits.
func (a *app) resumeRun(ctx context.Context, runs *agent.Runner, id string, f *agentFlags) error {
	run, err := runs.Get(ctx, id)
	if err != nil {
		return err
	}
	runner, err := a.restoreRunner(runs.Store(), run, f)
	if errors.Is(err, errTeamInProgram) {
		return usageError("team %q is in a Go program, which must resume the run", run.Team)
	}
	if err != nil {
		return err
	}

	view := a.newRunView(*f)
	resumed, err := view.resume(ctx, runner, run)
	return view.conclude(ctx, runner, resumed, err)
}
