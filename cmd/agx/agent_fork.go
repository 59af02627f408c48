package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
)

func (a *app) agentForkCommand() *cobra.Command {
	var opts agent.ForkOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "fork RUN_ID --step STEP",
		Short: "Start a new run from one step of a workflow's run that has ended, and print its id",
		Args:  cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Step, "step", "", "the whole `id` of the step to take again, as in receipts[3]/read")
	flags.StringVar(&opts.IdempotencyKey, "idempotency-key", "", "a second command with the same `key` starts nothing")
	addJSONFlag(cmd, &asJSON)

	cmd.RunE = a.withRuns(func(ctx context.Context, runs *agent.Runner, args []string) error {
		if opts.Step == "" {
			return usageError("give the step to take again with --step; agx agent show lists the run's steps")
		}
		id, err := runID(ctx, runs, args[0], toChange)
		if err != nil {
			return err
		}
		a.noteWholeID("Run", args[0], id)
		fork, err := runs.Fork(ctx, id, opts)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(a.stdout, fork)
		}
		a.note("Forked. %s", whoGoesOn(fork))
		return a.printf("%s\n", fork.ID)
	})
	return cmd
}
