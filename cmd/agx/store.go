package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/auto"
)

// openStore loads the configuration and opens its store, once. The store is closed when the command ends.
func (a *app) openStore(ctx context.Context) (*store.Store, error) {
	if a.store != nil {
		return a.store, nil
	}
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	a.store, err = auto.Open(ctx, cfg.Store)
	return a.store, err
}

// withStore adapts a command that needs the store. The command may also rely on a.config.
func (a *app) withStore(run func(ctx context.Context, st *store.Store, args []string) error) commandFunc {
	return func(cmd *cobra.Command, args []string) error {
		st, err := a.openStore(cmd.Context())
		if err != nil {
			return err
		}
		return unknownIDAsUsage(run(cmd.Context(), st, args))
	}
}

// unknownIDAsUsage makes it an error of usage that the store lacks what the user named. Any other error, or nil, is
// returned as it is.
func unknownIDAsUsage(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return usageError("%v", err)
	}
	return err
}
