package main

import (
	"bufio"
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/store"
)

func (a *app) batchResultsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "results BATCH_ID",
		Short: "Print each line's response or error, in the order of the input",
		Args:  cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			batches, b, err := findBatch(ctx, st, args[0], toRead)
			if err != nil {
				return err
			}
			return a.printResults(ctx, batches, b)
		}),
	}
}

// printResults prints a line for each of the batch's, and then the summary.
func (a *app) printResults(ctx context.Context, batches *batch.Runner, b *batch.Batch) error {
	out := bufio.NewWriter(a.stdout)
	var tally resultTally
	for result, err := range batches.Results(ctx, b.ID) {
		if err != nil {
			return err
		}
		if err := printJSONLine(out, result); err != nil {
			return err
		}
		tally.add(result)
	}
	if err := out.Flush(); err != nil {
		return err
	}
	a.summarizeBatch(b, &tally)
	return nil
}
