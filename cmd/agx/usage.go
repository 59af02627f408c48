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

func (a *app) usageCommand() *cobra.Command {
	var query store.UsageQuery
	var by []string
	var asJSON, asCSV bool
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Add up tokens and cost",
		Args:  cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
			if asJSON && asCSV {
				return usageError("choose --json or --csv")
			}
			if len(by) == 0 {
				return usageError("--by takes day, model or conversation")
			}
			for _, grouping := range by {
				query.By = append(query.By, store.Grouping(strings.ToLower(grouping)))
			}
			report, err := st.Usage(ctx, query)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(a.stdout, report)
			case asCSV:
				return csv.NewWriter(a.stdout).WriteAll(usageRows(report.Rows, query.By, inertInSpreadsheet))
			}
			return a.printUsage(report, query.By)
		}),
	}
	cmd.Flags().StringSliceVar(&by, "by", []string{"day"}, "day, model or conversation; may be combined")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	addPeriodFlags(cmd, &query.Since, &query.Until)
	addJSONFlag(cmd, &asJSON)
	_ = cmd.RegisterFlagCompletionFunc("by", cobra.FixedCompletions([]string{"day", "model", "conversation"}, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

// inertInSpreadsheet keeps a spreadsheet from running a cell as a formula.
func inertInSpreadsheet(cell string) string {
	cell = printable(cell)
	if start := strings.TrimSpace(cell); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + cell
	}
	return cell
}

func usageRows(rows []store.UsageRow, by []store.Grouping, clean func(string) string) [][]string {
	var header []string
	for _, grouping := range by {
		header = append(header, string(grouping))
	}
	table := [][]string{append(header, "calls", "failed", "unpriced", "simulated", "input", "cache_write", "cache_read", "output", "usd")}
	for _, r := range rows {
		var row []string
		for _, grouping := range by {
			row = append(row, clean(map[store.Grouping]string{store.ByDay: r.Day, store.ByModel: r.Model, store.ByConversation: r.Conversation}[grouping]))
		}
		for _, n := range [...]int{r.Calls, r.Failed, r.Unpriced, r.Simulated, r.InputTokens, r.CacheCreationInputTokens, r.CacheReadInputTokens, r.OutputTokens} {
			row = append(row, strconv.Itoa(n))
		}
		table = append(table, append(row, r.USD.String()))
	}
	return table
}

func (a *app) printUsage(report *store.UsageReport, by []store.Grouping) error {
	table := usageRows(append(slices.Clip(report.Rows), store.UsageRow{Totals: report.Total}), by, printable)
	for i, name := range table[0] {
		table[0][i] = strings.ToUpper(strings.ReplaceAll(name, "_", " "))
	}
	table[len(table)-1][0] = "total"
	err := a.printTable(table)
	if n := report.Total.Unpriced; n > 0 {
		a.note("%d of the calls had no price, so the total is too low. Prices can be set under models in agx.yaml.", n)
	}
	return err
}
