package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/eval"
)

func (a *app) agentCancelCommand() *cobra.Command {
	var pick agent.Selection
	cmd := &cobra.Command{
		Use:   "cancel RUN_ID",
		Short: "End a run for good, or all those with a status",
		RunE: a.withRuns(func(ctx context.Context, runs *agent.Runner, args []string) error {
			if len(args) == 0 {
				result, err := runs.CancelAll(ctx, pick)
				err = a.reportBulk("cancelled", result, err)
				return cmp.Or(err, a.noteLeftAtProviders(ctx, runs.Store()))
			}
			if pick.Team != "" {
				return usageError("--team goes with --status")
			}
			return a.cancelRun(ctx, runs, args[0])
		}),
	}
	cmd.Flags().StringVar(&pick.Team, "team", "", "with --status, take only the runs of the team with this `name`")
	addStatusFlag(cmd, &pick)
	return cmd
}

func (a *app) cancelRun(ctx context.Context, runs *agent.Runner, typed string) error {
	id, err := runID(ctx, runs, typed, toChange)
	if err != nil {
		return err
	}
	run, err := runs.Cancel(ctx, id)
	if err != nil {
		return err
	}
	a.note("Cancelled %s", id)
	if run.Team == batch.TeamName {
		return a.noteLeftAtProviders(ctx, runs.Store())
	}
	if run.Detail != "" && run.Team != eval.TeamName { // an evaluation's one step is no tool
		a.note("For now %s. A tool that is still running may yet report: agx agent show %s", run.Detail, id)
	}
	return nil
}
