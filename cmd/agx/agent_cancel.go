package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
)

func (a *app) agentCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel RUN_ID",
		Short: "End a run for good",
		Args:  cobra.ExactArgs(1),
		RunE: a.withRuns(func(ctx context.Context, runs *agent.Runner, args []string) error {
			id := args[0]
			if _, err := runs.Cancel(ctx, id); err != nil {
				return err
			}
			a.note("Cancelled %s", id)
			return nil
		}),
	}
}
