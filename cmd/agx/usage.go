package main

import (
	"context"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/lookup"
	"github.com/agx-framework/agx/store"
)

const groupingNames = "day, model, provider, conversation, owner, key, team or metadata.KEY"

type usageFlags struct {
	query         store.UsageQuery
	by, metadata  []string
	asJSON, asCSV bool
}

func (a *app) usageCommand() *cobra.Command {
	var f usageFlags
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Add up tokens and cost",
		Args:  cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
			return a.reportUsage(ctx, st, &f)
		}),
	}

	flags := cmd.Flags()
	flags.StringSliceVar(&f.by, "by", []string{"day"}, groupingNames+"; may be combined")
	groupings := []string{"day", "model", "provider", "conversation", "owner", "key", "team"}
	completeFlag(cmd, "by", cobra.FixedCompletions(groupings, cobra.ShellCompDirectiveNoFileComp))
	flags.StringVar(&f.query.Owner, "owner", "", "only the calls of this `owner`")
	flags.StringVar(&f.query.Key, "key", "", "only those made with the API key that has this `id`")
	flags.StringVar(&f.query.Team, "team", "", "only those of the team with this `name`")
	flags.StringArrayVar(&f.metadata, "metadata", nil, "only those whose metadata has this `key=value`; may be repeated")
	flags.BoolVar(&f.asCSV, "csv", false, "print CSV")
	addPeriodFlags(cmd, &f.query.Since, &f.query.Until)
	addJSONFlag(cmd, &f.asJSON)
	return cmd
}

// wholeQuery adds the groupings and the metadata to the query.
func (f *usageFlags) wholeQuery() (store.UsageQuery, error) {
	query := f.query
	if len(f.by) == 0 {
		return query, usageError("--by takes %s", groupingNames)
	}
	for _, name := range f.by {
		query.By = append(query.By, groupingNamed(name))
	}

	query.Metadata = map[string]string{}
	for _, pair := range f.metadata {
		key, value, isPair := strings.Cut(pair, "=")
		if !isPair || key == "" {
			return query, usageError("--metadata takes key=value, not %q", pair)
		}
		if _, given := query.Metadata[key]; given {
			return query, usageError("--metadata has the key %q twice, and a call has only one value for it", key)
		}
		query.Metadata[key] = value
	}
	return query, nil
}

// groupingNamed takes a name in any letter case, but for the key of metadata.KEY, which is the user's own.
func groupingNamed(name string) store.Grouping {
	prefix, key, _ := strings.Cut(name, ".")
	if strings.EqualFold(prefix, "metadata") {
		return store.ByMetadata(key)
	}
	return store.Grouping(strings.ToLower(name))
}

func (a *app) reportUsage(ctx context.Context, st *store.Store, f *usageFlags) error {
	if f.asJSON && f.asCSV {
		return usageError("choose --json or --csv")
	}
	query, err := f.wholeQuery()
	if err != nil {
		return err
	}
	query.Key, err = keyID(ctx, st, query.Key, toRead)
	if err != nil {
		return err
	}
	report, err := st.Usage(ctx, query)
	if err != nil {
		return err
	}
	if query.Key != "" && report.Total.Calls == 0 && isUnknownID(ctx, st, lookup.Keys, query.Key) {
		a.note("warning: no key has the id given to --key")
	}

	switch {
	case f.asJSON:
		return printJSON(a.stdout, report)
	case f.asCSV:
		return csv.NewWriter(a.stdout).WriteAll(usageTable(report.Rows, query.By, safeInSpreadsheet))
	}
	return a.printUsage(report, query.By)
}

// printUsage prints the table for a person, with headings in capitals and a last row of totals.
func (a *app) printUsage(report *store.UsageReport, by []store.Grouping) error {
	rows := append(slices.Clip(report.Rows), store.UsageRow{Totals: report.Total})
	table := usageTable(rows, by, display.Printable)

	headings := table[0]
	for i, name := range headings {
		word, key, hasKey := strings.Cut(name, ".")
		headings[i] = strings.ToUpper(strings.ReplaceAll(word, "_", " "))
		if hasKey {
			headings[i] += "." + key
		}
	}
	totals := table[len(table)-1]
	totals[0] = "total"
	err := a.printTable(table)

	if n := report.Total.Unpriced; n > 0 {
		a.note("%d of the calls were cut or had no price, so the total may be too low. "+
			"Prices can be set under models in agx.yaml.", n)
	}
	return err
}

// usageTable returns the headings and the rows. The names of the groups, which callers chose, go through escape.
func usageTable(rows []store.UsageRow, by []store.Grouping, escape func(string) string) [][]string {
	var headings []string
	for _, grouping := range by {
		headings = append(headings, escape(string(grouping)))
	}
	headings = append(headings, "calls", "failed", "unpriced", "simulated")
	headings = append(headings, "input", "cache_write", "cache_read", "output", "usd")

	table := [][]string{headings}
	for _, row := range rows {
		var cells []string
		for _, grouping := range by {
			cells = append(cells, escape(groupOf(row, grouping)))
		}
		counts := []int{
			row.Calls, row.Failed, row.Unpriced, row.Simulated,
			row.InputTokens, row.CacheCreationInputTokens, row.CacheReadInputTokens, row.OutputTokens,
		}
		for _, count := range counts {
			cells = append(cells, strconv.Itoa(count))
		}
		table = append(table, append(cells, row.USD.String()))
	}
	return table
}

func groupOf(row store.UsageRow, grouping store.Grouping) string {
	switch grouping {
	case store.ByDay:
		return row.Day
	case store.ByModel:
		return row.Model
	case store.ByProvider:
		return row.Provider
	case store.ByConversation:
		return row.Conversation
	case store.ByOwner:
		return row.Owner
	case store.ByKey:
		return row.Key
	case store.ByTeam:
		return row.Team
	}
	return row.Metadata
}

// safeInSpreadsheet keeps a spreadsheet from running a cell as a formula.
func safeInSpreadsheet(cell string) string {
	const formulaStarts = "=+-@"
	cell = display.Printable(cell)
	if strings.IndexAny(strings.TrimSpace(cell), formulaStarts) == 0 {
		return "'" + cell
	}
	return cell
}
