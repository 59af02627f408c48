package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/internal/dryrun"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/auto"
	"github.com/agx-framework/agx/store/sqlite"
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

// openStoreToRead opens the store of a dry run, for openStore to return. It neither makes nor upgrades one.
func (a *app) openStoreToRead(ctx context.Context) error {
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	errEmpty := usageError("there is no conversation to continue")
	if isMissingFile(cfg.Store) {
		return errEmpty
	}

	ctx, tables := dryrun.Inspect(ctx)
	_, err = a.openStore(ctx)
	if tables.Reached && tables.Version == 0 {
		return errEmpty
	}
	return err
}

// isMissingFile reports whether a store's address is that of a file which does not exist.
func isMissingFile(address string) bool {
	if address == "" {
		address, _ = sqlite.DefaultPath() // with no home folder there is no file
	}
	return !strings.Contains(address, "://") && !exists(address)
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
