package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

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
	cmd.AddCommand(a.keysCreateCommand(), a.keysListCommand(), a.keysUpdateCommand(), a.keysRevokeCommand())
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
		if err := checkKeyLists(cmd, key, "leave it out"); err != nil {
			return err
		}
		for _, scope := range scopes {
			key.Scopes = append(key.Scopes, store.KeyScope(scope))
		}

		created, secret, err := st.CreateKey(ctx, key)
		if err != nil {
			return err
		}
		a.warnOfAliases(key.Models)
		return a.printNewKey(created, secret, asJSON)
	})

	flags.StringVar(&key.Owner, "owner", "default", "whose data the key sees")
	flags.StringSliceVar(&scopes, "scope", []string{string(store.ScopeCall)},
		"chat for an end user, call, approve, mint for users' keys, or admin for every owner's data")
	flags.Var(pairsValue(key.Values), "value", "a `name=value` that is fixed for its runs; may be repeated")
	addKeyLimitFlags(cmd, &key)
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// addKeyLimitFlags adds the flags for what can also be changed later.
func addKeyLimitFlags(cmd *cobra.Command, key *store.Key) {
	setPeriod := func(text string) error {
		key.CapPeriod = store.CapPeriod(text)
		if key.CapPeriod != store.CapPerDay && key.CapPeriod != store.CapPerMonth {
			return errors.New("expected day or month")
		}
		return nil
	}

	flags := cmd.Flags()
	flags.StringVar(&key.Name, "name", "", "a label, also recorded with its approvals")
	flags.StringSliceVar(&key.Teams, "team", nil, "allow only these `teams`")
	flags.StringSliceVar(&key.Models, "model", nil,
		"allow only these `models` or pools, checked after aliases; * matches any text in a model's name")
	flags.IntVar(&key.PerMinute, "per-minute", 0, "limit on requests that start work")
	flags.Var(dollarsValue{&key.CapUSD}, "cap", "limit on what the key spends, ever or in each --cap-period")
	flags.Var(checkedValue{kind: "period", set: setPeriod}, "cap-period", "reset the cap each day or month, in UTC")
	flags.Var(futureValue{&key.ExpiresAt}, "expires", "refuse the key from this day or time, or after a span such as 30d")
}

// checkKeyLists refuses an empty list. It would allow everything, which is not what a script with an unset variable
// meant. The remedy says how to ask for that.
func checkKeyLists(cmd *cobra.Command, key store.Key, remedy string) error {
	if cmd.Flags().Changed("model") && len(key.Models) == 0 {
		return usageError("--model needs a name; %s to allow every model", remedy)
	}
	if cmd.Flags().Changed("team") && len(key.Teams) == 0 {
		return usageError("--team needs a name; %s to allow every team", remedy)
	}
	return nil
}

// warnOfAliases names the entries of a key's list that are aliases, and so do not allow what they stand for.
func (a *app) warnOfAliases(models []string) {
	cfg, err := a.loadConfig()
	if err != nil { // the key has been stored, and its secret must still be shown
		return
	}
	for _, entry := range models {
		if target := followAliases(cfg.Aliases, entry); target != entry && !slices.Contains(models, target) {
			a.note("warning: %s is an alias, and a key's list is checked after aliases; to allow it, list %s", entry, target)
		}
	}
}

// followAliases returns the name at which a chain of aliases ends. Each is followed at most once.
func followAliases(aliases map[string]string, name string) string {
	left := slices.Sorted(maps.Keys(aliases))
	for {
		at := slices.Index(left, name)
		if at < 0 {
			at = slices.IndexFunc(left, func(alias string) bool { return strings.EqualFold(alias, name) })
		}
		if at < 0 {
			return name
		}
		name = aliases[left[at]]
		left = slices.Delete(left, at, at+1)
	}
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

			return a.printKeys(keys...)
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func (a *app) printKeys(keys ...store.Key) error {
	rows := [][]string{{
		"ID", "NAME", "OWNER", "SCOPES", "MODELS", "PER MINUTE", "SPENT OF CAP", "REVOKED", "TEAMS", "VALUES",
		"CAP RESETS", "EXPIRES",
	}}
	for _, key := range keys {
		rows = append(rows, keyRow(key))
	}
	return a.printTable(rows)
}

func keyRow(key store.Key) []string {
	var scopes []string
	for _, scope := range key.Scopes {
		scopes = append(scopes, string(scope))
	}
	var spent string
	if !key.CapUSD.IsZero() {
		spent = "$" + key.SpentUSD.String() + " of $" + key.CapUSD.String()
	}
	if key.CapPeriod != "" {
		spent += " a " + string(key.CapPeriod)
	}
	expires := formatOptionalTime(key.ExpiresAt)
	if hasExpired(key) {
		expires += " (expired)"
	}

	return []string{
		key.ID,
		key.Name,
		key.Owner,
		strings.Join(scopes, ","),
		strings.Join(key.Models, ","),
		formatLimit(key.PerMinute),
		spent,
		formatOptionalTime(key.RevokedAt),
		strings.Join(key.Teams, ","),
		formatPairs(key.Values),
		formatOptionalTime(key.CapResetsAt),
		expires,
	}
}

func formatOptionalTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return formatTime(at)
}

func hasExpired(key store.Key) bool {
	return !key.ExpiresAt.IsZero() && !key.ExpiresAt.After(time.Now())
}

// isLive reports whether a server accepts the key.
func isLive(key store.Key) bool { return key.RevokedAt.IsZero() && !hasExpired(key) }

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
