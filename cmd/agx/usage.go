package main

import (
	"context"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/store"
)

type usageFlags struct {
	query         store.UsageQuery
	by            []string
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

	cmd.Flags().StringSliceVar(&f.by, "by", []string{"day"}, "day, model or conversation; may be combined")
	groupings := []string{"day", "model", "conversation"}
	completeFlag(cmd, "by", cobra.FixedCompletions(groupings, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().BoolVar(&f.asCSV, "csv", false, "print CSV")
	addPeriodFlags(cmd, &f.query.Since, &f.query.Until)
	addJSONFlag(cmd, &f.asJSON)
	return cmd
}

func (a *app) reportUsage(ctx context.Context, st *store.Store, f *usageFlags) error {
	if f.asJSON && f.asCSV {
		return usageError("choose --json or --csv")
	}
	if len(f.by) == 0 {
		return usageError("--by takes day, model or conversation")
	}

	query := f.query
	for _, grouping := range f.by {
		query.By = append(query.By, store.Grouping(strings.ToLower(grouping)))
	}
	report, err := st.Usage(ctx, query)
	if err != nil {
		return err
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
	table := usageTable(rows, by, printable)

	headings := table[0]
	for i, name := range headings {
		headings[i] = strings.ToUpper(strings.ReplaceAll(name, "_", " "))
	}
	totals := table[len(table)-1]
	totals[0] = "total"
	err := a.printTable(table)

	if n := report.Total.Unpriced; n > 0 {
		a.note("%d of the calls had no price, so the total is too low. Prices can be set under models in agx.yaml.", n)
	}
	return err
}

// usageTable returns the headings and the rows. The names of the groups, which callers chose, go through escape.
func usageTable(rows []store.UsageRow, by []store.Grouping, escape func(string) string) [][]string {
	var headings []string
	for _, grouping := range by {
		headings = append(headings, string(grouping))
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
	case store.ByConversation:
		return row.Conversation
	}
	return ""
}

// safeInSpreadsheet keeps a spreadsheet from running a cell as a formula.
func safeInSpreadsheet(cell string) string {
	const formulaStarts = "=+-@"
	cell = printable(cell)
	if strings.IndexAny(strings.TrimSpace(cell), formulaStarts) == 0 {
		return "'" + cell
	}
	return cell
}
