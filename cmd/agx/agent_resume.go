package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
)

func (a *app) agentResumeCommand() *cobra.Command {
	var f agentFlags
	var pick agent.Selection
	cmd := &cobra.Command{
		Use:   "resume RUN_ID",
		Short: "Go on with a run that was interrupted, stopped or failed, or queue all those with a status",
		RunE: a.withRuns(func(ctx context.Context, runs *agent.Runner, args []string) error {
			if len(args) == 1 {
				return a.resumeRun(ctx, runs, args[0], &f)
			}
			if f.force || f.simulate || f.asJSON {
				return usageError("--status hands runs to the workers, so it takes none of --force, --simulate and --json")
			}
			if a.recordings.inUse() {
				return usageError("--status hands runs to the workers, so it takes neither --record nor --replay")
			}
			pick.Team = f.teamFile
			result, err := runs.RequeueAll(ctx, pick, f.limits)
			return a.reportBulk("queued for the workers", result, err)
		}),
	}
	f.registerForResuming(cmd)
	cmd.Flag("team").Usage += "; with --status, its name"
	addStatusFlag(cmd, &pick)
	return cmd
}

// resumeRun works on a stored run until it ends or waits.
func (a *app) resumeRun(ctx context.Context, runs *agent.Runner, typed string, f *agentFlags) error {
	run, err := findRun(ctx, runs, typed, toChange)
	if err != nil {
		return err
	}
	if run.Team == batch.TeamName {
		return usageError("the run is a batch; go on with: agx batch run --resume %s", run.ID)
	}
	a.noteWholeID("Run", typed, run.ID)
	view, runner, err := a.prepareToResume(ctx, runs, run, f)
	if errors.Is(err, errTeamInProgram) {
		return a.handToWorkers(ctx, runs, run, f)
	}
	if err != nil {
		return err
	}

	resumed, err := view.resume(ctx, runner, run)
	return view.conclude(ctx, runner, resumed, err)
}
