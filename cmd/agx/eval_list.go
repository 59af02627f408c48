package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/store"
)

func (a *app) evalListCommand() *cobra.Command {
	var filter agent.Filter
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "list",
		Short:             "List evaluations, newest first",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
			if filter.Before != "" {
				before, err := findEval(ctx, st, filter.Before, toRead)
				if err != nil {
					return err
				}
				filter.Before = before.ID
			}
			page, err := listEvals(ctx, st, filter)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, page)
			}
			return a.printEvals(page, filter.Limit)
		}),
	}
	cmd.Flags().IntVarP(&filter.Limit, "limit", "n", 20, "size of a page")
	cmd.Flags().StringVar(&filter.Before, "before", "", "start after the evaluation with this `id`")
	addJSONFlag(cmd, &asJSON)
	completeFlag(cmd, "before", a.completeEvals)
	return cmd
}

func (a *app) printEvals(page []*eval.Result, pageSize int) error {
	if len(page) == 0 {
		a.note("No evaluations found. Start one with: agx eval SUITE")
		return nil
	}
	rows := [][]string{{"ID", "CREATED", "STATUS", "COST", "NAME", "RATES"}}
	for _, res := range page {
		var rates []string
		for _, score := range res.Models {
			if score.Baseline == "" {
				rates = append(rates, score.Model+" "+display.Percent(score.Rate))
			}
		}
		status := formatRunStatus(&agent.Run{Status: res.Status, Reason: res.Reason})
		cost := display.Cost(res.Totals)
		rows = append(rows, []string{res.ID, formatTime(res.CreatedAt), status, cost, res.Name, strings.Join(rates, ", ")})
	}
	err := a.printTable(rows)

	if len(page) == pageSize {
		a.note("There may be more: add --before %s", page[len(page)-1].ID)
	}
	return err
}
