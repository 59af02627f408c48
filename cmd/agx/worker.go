package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/store"
)

func (a *app) workerCommand() *cobra.Command {
	var f serviceFlags
	cmd := &cobra.Command{
		Use:   "worker --team FILE...",
		Short: "Carry out the runs that servers queue",
		Args:  cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
			return a.work(ctx, st, &f)
		}),
	}
	f.register(cmd)
	return cmd
}

// work carries out runs until the context ends, and then returns once the worker has drained.
func (a *app) work(ctx context.Context, st *store.Store, f *serviceFlags) error {
	if (len(f.teamFiles) == 0 && !f.batches) || f.workers < 1 {
		return usageError("a worker needs --team or --batches, and --workers of at least 1")
	}
	svc, err := a.newService(ctx, st, f)
	if err != nil {
		return err
	}
	defer svc.close()

	svc.logger.Info("working", "teams", svc.runner.Teams(), "batches", f.batches)
	stopWatching := context.AfterFunc(ctx, func() { svc.logger.Info("draining") })
	defer stopWatching()
	return svc.work(ctx)
}
