package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/store"
)

func (a *app) batchCancelCommand() *cobra.Command {
	var f clientFlags
	cmd := &cobra.Command{
		Use:   "cancel BATCH_ID",
		Short: "End a batch for good, and collect what a provider has answered of it",
		Args:  cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			return a.cancelBatch(ctx, st, args[0], &f)
		}),
	}
	f.cmd = cmd
	cmd.Flags().StringVar(&f.provider, "provider", "", "the `name` of the provider that --base-url is for")
	cmd.Flags().StringVar(&f.baseURL, "base-url", "", "provider's base `URL`, if the batch was started with one")
	return cmd
}

func (a *app) cancelBatch(ctx context.Context, st *store.Store, typed string, f *clientFlags) error {
	batches, b, err := findBatch(ctx, st, typed, toChange)
	if err != nil {
		return err
	}
	if b.ProviderBatch {
		if err := a.restoreRouting(f, "batch", b.Values); err != nil {
			return err
		}
		batches, err = a.newBatchRunner(st, f)
		if err != nil {
			return err
		}
	}
	if isAtProvider(b) && inDoubt(b) == nil {
		a.note("Waiting for the provider to stop, which may take some minutes.")
	}

	b, err = batches.Cancel(ctx, b.ID)
	if err != nil {
		return err
	}
	a.summarizeBatch(b, new(resultTally))
	if inDoubt(b) != nil {
		return exitStatus(exitWaiting)
	}
	return nil
}

// noteLeftAtProviders follows the cancellation of runs, which tells no provider.
func (a *app) noteLeftAtProviders(ctx context.Context, st *store.Store) error {
	batches, err := batch.NewRunner(batch.Options{Store: st})
	if err != nil {
		return err
	}
	cancelled, err := batches.List(ctx, agent.Filter{Status: agent.StatusCancelled})
	for _, b := range cancelled {
		if isAtProvider(b) {
			a.note("Batch %s is cancelled here, but a provider may still be working on it, and charges for that.", b.ID)
			a.noteNextSteps(b)
		}
	}
	return err
}
