package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/store"
)

func (a *app) keysCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "keys", Short: "Manage the server's API keys", Args: cobra.NoArgs, RunE: showHelp}
	cmd.AddCommand(a.keysCreateCommand(), a.keysListCommand(), &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key for good",
		Args:  cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			err := st.RevokeKey(ctx, args[0])
			if err == nil {
				a.note("Revoked %s", args[0])
			}
			return err
		}),
	})
	return cmd
}

func (a *app) keysCreateCommand() *cobra.Command {
	var wanted store.Key
	var scopes []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Make a key and print its secret, which is not shown again",
		Args:  cobra.NoArgs,
	}
	cmd.RunE = a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
		if cmd.Flags().Changed("cap") && wanted.CapUSD.IsZero() {
			return usageError("--cap must be above 0; leave it out for no cap")
		}
		if cmd.Flags().Changed("model") && len(wanted.Models) == 0 {
			return usageError("--model needs a name; leave it out to allow every model")
		}
		for _, scope := range scopes {
			wanted.Scopes = append(wanted.Scopes, store.KeyScope(scope))
		}
		key, secret, err := st.CreateKey(ctx, wanted)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(a.stdout, struct {
				store.Key
				Secret string `json:"secret"`
			}{key, secret})
		}
		a.say("%s\n", secret)
		a.note("That is key %s of %s. Only its hash is stored, so keep it now.", key.ID, key.Owner)
		return nil
	})
	flags := cmd.Flags()
	flags.StringVar(&wanted.Owner, "owner", "default", "whose data the key sees")
	flags.StringVar(&wanted.Name, "name", "", "a label, also recorded with its approvals")
	flags.StringSliceVar(&scopes, "scope", []string{string(store.ScopeCall)}, "call, approve, or admin for every owner's data")
	flags.StringSliceVar(&wanted.Models, "model", nil, "allow only these `models`; * matches any text")
	flags.IntVar(&wanted.PerMinute, "per-minute", 0, "limit on calling requests, on each server")
	flags.Var(dollars{&wanted.CapUSD}, "cap", "limit on all that the key ever spends")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func (a *app) keysListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the keys",
		Args:  cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
			keys, err := st.Keys(ctx)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, keys)
			}
			rows := [][]string{{"ID", "NAME", "OWNER", "SCOPES", "MODELS", "PER MINUTE", "SPENT OF CAP", "REVOKED"}}
			for _, k := range keys {
				var spent, revoked string
				if !k.CapUSD.IsZero() {
					spent = "$" + k.SpentUSD.String() + " of $" + k.CapUSD.String()
				}
				if !k.RevokedAt.IsZero() {
					revoked = localTime(k.RevokedAt)
				}
				var scopes []string
				for _, scope := range k.Scopes {
					scopes = append(scopes, string(scope))
				}
				rate := strings.TrimLeft(strconv.Itoa(k.PerMinute), "0")
				rows = append(rows, []string{k.ID, k.Name, k.Owner, strings.Join(scopes, ","), strings.Join(k.Models, ","), rate, spent, revoked})
			}
			return a.printTable(rows)
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}
