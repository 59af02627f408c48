package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/store"
)

func (a *app) batchListCommand() *cobra.Command {
	var filter agent.Filter
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list [BATCH_ID]",
		Short: "List batches, newest first, or say how one stands",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			page, err := listBatches(ctx, st, filter, args)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, page)
			}
			if len(page) == 0 {
				a.note("No batches found. Start one with: agx batch run FILE")
				return nil
			}
			if err := a.printBatches(page); err != nil {
				return err
			}
			if len(args) == 1 {
				if page[0].Status.Ended() && page[0].Detail != "" {
					a.note("  %s", page[0].Detail)
				}
				a.noteSubmissions(page[0])
				a.noteNextSteps(page[0])
			} else if len(page) == filter.Limit {
				a.note("There may be more: add --before %s", page[len(page)-1].ID)
			}
			return nil
		}),
	}
	cmd.Flags().IntVarP(&filter.Limit, "limit", "n", 20, "size of a page")
	cmd.Flags().StringVar(&filter.Before, "before", "", "start after the batch with this `id`")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func listBatches(ctx context.Context, st *store.Store, filter agent.Filter, args []string) ([]*batch.Batch, error) {
	if len(args) == 1 {
		_, found, err := findBatch(ctx, st, args[0], toRead)
		return []*batch.Batch{found}, err
	}
	if filter.Before != "" {
		_, before, err := findBatch(ctx, st, filter.Before, toRead)
		if err != nil {
			return nil, err
		}
		filter.Before = before.ID
	}
	batches, err := batch.NewRunner(batch.Options{Store: st})
	if err != nil {
		return nil, err
	}
	return batches.List(ctx, filter)
}

func (a *app) printBatches(page []*batch.Batch) error {
	rows := [][]string{{"ID", "CREATED", "STATUS", "LINES", "ANSWERED", "FAILED", "COST", "NAME"}}
	for _, b := range page {
		rows = append(rows, []string{
			b.ID,
			formatTime(b.CreatedAt),
			formatBatchStatus(b),
			strconv.Itoa(b.Lines),
			strconv.Itoa(b.Answered),
			strconv.Itoa(b.Failed),
			display.Cost(b.Totals),
			b.Name,
		})
	}
	return a.printTable(rows)
}

func formatBatchStatus(b *batch.Batch) string {
	return formatRunStatus(&agent.Run{Status: b.Status, Reason: b.Reason})
}
