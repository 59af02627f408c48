package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/lookup"
	"github.com/agx-framework/agx/store"
)

func (a *app) batchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "batch",
		Short: "Send many requests, and carry on after a crash",
		Args:  cobra.NoArgs,
		RunE:  showHelp,
	}
	cmd.AddCommand(a.batchRunCommand(), a.batchListCommand(), a.batchResultsCommand(), a.batchCancelCommand())
	return cmd
}

// findBatch returns the batch that an argument names, and a runner that can read it.
func findBatch(ctx context.Context, st *store.Store, typed string, use purpose) (*batch.Runner, *batch.Batch, error) {
	batches, err := batch.NewRunner(batch.Options{Store: st})
	if err != nil {
		return nil, nil, err
	}
	source := idSource{noun: "batch", find: lookup.Runs}
	source.newest = func() (string, error) {
		page, err := batches.As("").List(ctx, agent.Filter{Limit: 1})
		if err != nil || len(page) == 0 {
			return "", err
		}
		return page[0].ID, nil
	}
	id, err := source.wholeID(ctx, st, typed, use)
	if err != nil {
		return nil, nil, err
	}
	found, err := batches.Get(ctx, id)
	return batches, found, err
}
