package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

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
		if err := a.restoreRouting(f, b); err != nil {
			return err
		}
		batches, err = a.newBatchRunner(st, f)
		if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(b.Submissions, func(s batch.Submission) bool { return !s.Collected }) {
		a.note("Waiting for the provider to stop, which may take some minutes.")
	}

	b, err = batches.Cancel(ctx, b.ID)
	if err != nil {
		return err
	}
	a.summarizeBatch(b, new(failureTally))
	if inDoubt(b) != nil {
		return exitStatus(exitWaiting)
	}
	return nil
}
