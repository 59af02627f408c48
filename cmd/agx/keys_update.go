package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/store"
)

// updatableFlags name what a key may have changed or removed.
var updatableFlags = []string{"name", "model", "team", "per-minute", "cap", "cap-period", "expires"}

func (a *app) keysUpdateCommand() *cobra.Command {
	var wanted store.Key
	var unset []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "update ID",
		Short: "Change a key's name or limits, and keep its secret",
		Args:  cobra.ExactArgs(1),
	}
	cmd.RunE = a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
		update, err := keyUpdate(cmd, wanted, unset)
		if err != nil {
			return err
		}
		id, err := keyID(ctx, st, args[0], toChange)
		if err != nil {
			return err
		}
		key, err := st.UpdateKey(ctx, id, update)
		if err != nil {
			return err
		}

		a.warnOfAliases(wanted.Models)
		a.note("Updated %s", id)
		if asJSON {
			return printJSON(a.stdout, key)
		}
		return a.printKeys(key)
	})

	addKeyLimitFlags(cmd, &wanted)
	cmd.Flags().StringSliceVar(&unset, "unset", nil, "remove what these `flags` set, as in cap,expires")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// keyUpdate returns the change that the flags ask for. Wanted has the values of those that were given, and zero values
// for the rest, so an unset flag needs only to be included.
func keyUpdate(cmd *cobra.Command, wanted store.Key, unset []string) (store.KeyUpdate, error) {
	if err := checkKeyLists(cmd, wanted, "use --unset"); err != nil {
		return store.KeyUpdate{}, err
	}
	for _, name := range unset {
		if !slices.Contains(updatableFlags, name) {
			return store.KeyUpdate{}, usageError("--unset takes %s, not %q", strings.Join(updatableFlags, ", "), name)
		}
		if cmd.Flags().Changed(name) {
			return store.KeyUpdate{}, usageError("--%s cannot be both given and unset", name)
		}
	}

	changes := func(name string) bool { return cmd.Flags().Changed(name) || slices.Contains(unset, name) }
	if !slices.ContainsFunc(updatableFlags, changes) {
		return store.KeyUpdate{}, usageError("say what to change, with a flag such as --cap or --unset")
	}
	return store.KeyUpdate{
		Name:      pointerIf(changes("name"), wanted.Name),
		Models:    pointerIf(changes("model"), wanted.Models),
		Teams:     pointerIf(changes("team"), wanted.Teams),
		PerMinute: pointerIf(changes("per-minute"), wanted.PerMinute),
		CapUSD:    pointerIf(changes("cap"), wanted.CapUSD),
		CapPeriod: pointerIf(changes("cap-period"), wanted.CapPeriod),
		ExpiresAt: pointerIf(changes("expires"), wanted.ExpiresAt),
	}, nil
}

func pointerIf[T any](isWanted bool, value T) *T {
	if !isWanted {
		return nil
	}
	return &value
}
