package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/store"
)

func (a *app) keysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Manage the server's API keys",
		Args:  cobra.NoArgs,
		RunE:  showHelp,
	}
	cmd.AddCommand(a.keysCreateCommand(), a.keysListCommand(), a.keysRevokeCommand())
	return cmd
}

func (a *app) keysCreateCommand() *cobra.Command {
	key := store.Key{Values: map[string]string{}}
	var scopes []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Make a key and print its secret, which is not shown again",
		Args:  cobra.NoArgs,
	}
	flags := cmd.Flags()
	cmd.RunE = a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
		// An empty list allows every model, which is not what a script with an unset variable meant.
		if flags.Changed("model") && len(key.Models) == 0 {
			return usageError("--model needs a name; leave it out to allow every model")
		}
		if flags.Changed("team") && len(key.Teams) == 0 {
			return usageError("--team needs a name; leave it out to allow every team")
		}
		for _, scope := range scopes {
			key.Scopes = append(key.Scopes, store.KeyScope(scope))
		}

		created, secret, err := st.CreateKey(ctx, key)
		if err != nil {
			return err
		}
		return a.printNewKey(created, secret, asJSON)
	})

	flags.StringVar(&key.Owner, "owner", "default", "whose data the key sees")
	flags.StringVar(&key.Name, "name", "", "a label, also recorded with its approvals")
	flags.StringSliceVar(&scopes, "scope", []string{string(store.ScopeCall)},
		"chat for an end user, call, approve, mint for users' keys, or admin for every owner's data")
	flags.StringSliceVar(&key.Teams, "team", nil, "allow only these `teams`")
	flags.Var(pairsValue(key.Values), "value", "a `name=value` that is fixed for its runs; may be repeated")
	flags.StringSliceVar(&key.Models, "model", nil, "allow only these `models`; * matches any text")
	flags.IntVar(&key.PerMinute, "per-minute", 0, "limit on requests that start work")
	flags.Var(dollarsValue{&key.CapUSD}, "cap", "limit on all that the key ever spends")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func (a *app) printNewKey(key store.Key, secret string, asJSON bool) error {
	if asJSON {
		type keyWithSecret struct {
			store.Key
			Secret string `json:"secret"`
		}
		return printJSON(a.stdout, keyWithSecret{Key: key, Secret: secret})
	}

	a.say("%s\n", secret)
	a.note("That is key %s of %s. Only its hash is stored, so keep it now.", key.ID, key.Owner)
	return nil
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

			rows := [][]string{
				{"ID", "NAME", "OWNER", "SCOPES", "MODELS", "PER MINUTE", "SPENT OF CAP", "REVOKED", "TEAMS", "VALUES"},
			}
			for _, key := range keys {
				rows = append(rows, keyRow(key))
			}
			return a.printTable(rows)
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func keyRow(key store.Key) []string {
	var scopes []string
	for _, scope := range key.Scopes {
		scopes = append(scopes, string(scope))
	}
	var spent, revoked string
	if !key.CapUSD.IsZero() {
		spent = "$" + key.SpentUSD.String() + " of $" + key.CapUSD.String()
	}
	if !key.RevokedAt.IsZero() {
		revoked = formatTime(key.RevokedAt)
	}

	return []string{
		key.ID,
		key.Name,
		key.Owner,
		strings.Join(scopes, ","),
		strings.Join(key.Models, ","),
		formatLimit(key.PerMinute),
		spent,
		revoked,
		strings.Join(key.Teams, ","),
		formatPairs(key.Values),
	}
}

func (a *app) keysRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key for good",
		Args:  cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			id, err := keyID(ctx, st, args[0], toChange)
			if err != nil {
				return err
			}
			if err := st.RevokeKey(ctx, id); err != nil {
				return err
			}
			a.note("Revoked %s", id)
			return nil
		}),
	}
}
