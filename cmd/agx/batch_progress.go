package main

import (
	"context"
	"fmt"
	"time"

	"github.com/agx-framework/agx/batch"
)

// restFactor is how many times as long as counting a batch's lines has taken it is until they are counted again.
const restFactor = 20

// batchProgress returns a status for showProgress. It asks the store, and so also follows another process's work.
func batchProgress(ctx context.Context, batches *batch.Runner, id string) func() string {
	var status string
	var next time.Time
	return func() string {
		began := time.Now()
		if began.Before(next) {
			return status
		}
		if b, err := batches.Get(ctx, id); err == nil { // the work itself reports a store that fails
			status = formatProgress(b)
		}
		next = time.Now().Add(restFactor * time.Since(began))
		return status
	}
}

func formatProgress(b *batch.Batch) string {
	atProviders := 0
	for _, s := range b.Submissions {
		if !s.Collected {
			atProviders += s.Done
		}
	}
	done := min(b.Answered+b.Failed+atProviders, b.Lines) // those that are being collected count twice

	// It is kept short, since a line that wraps cannot be erased.
	spent := b.Totals.USD.Add(b.Totals.SimulatedUSD).Float64()
	return fmt.Sprintf("%s, %d failed, $%.2f", progressBar(done, b.Lines), b.Failed, spent)
}
