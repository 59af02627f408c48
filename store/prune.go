package store

import (
	"context"
	"time"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
)

// A transaction of a prune ends once it has looked at this many conversations, or has taken this long.
const (
	pruneBatchSize = 100
	pruneBatchTime = 50 * time.Millisecond
)

// PruneOptions says what [Store.Prune] removes.
type PruneOptions struct {
	// Before picks the conversations that were last changed before it, as [Filter.Until] does. It is needed.
	Before time.Time
	// DryRun only counts them, and changes nothing.
	DryRun bool
}

// PruneResult counts the conversations that a prune picked.
type PruneResult struct {
	// Removed are gone, or on a dry run would be.
	Removed int `json:"removed"`
	// Skipped are kept, because one of their runs has not ended, still has a tool running, or goes on as a fork.
	Skipped int `json:"skipped"`
}

// Prune removes old conversations, each as [Store.Delete] does: what their calls cost stays in the usage reports, and a
// fork that is kept stays whole. API keys are not touched, and a view from [Store.As] prunes only its owner's.
// It also clears the reply cache of all that has expired.
//
// It works in short transactions, so the store can be in use meanwhile. A conversation that changes before its turn is
// kept. With any error, the result says what was done, and calling Prune again does the rest. A zero Before gives an
// error of kind invalid_input.
func (s *Store) Prune(ctx context.Context, opts PruneOptions) (PruneResult, error) {
	if opts.Before.IsZero() {
		return PruneResult{}, errs.Invalid("before", "a time is needed")
	}
	var old []int64
	err := s.db().Read(ctx, func(tx *storage.Tx) error {
		old = tx.OldConversations(s.scope(), opts.Before)
		return nil
	})
	if err != nil {
		return PruneResult{}, err
	}

	var result PruneResult
	for len(old) > 0 {
		outcomes, err := s.pruneBatch(ctx, old[:min(len(old), pruneBatchSize)], opts)
		if err != nil {
			return result, err
		}
		result.count(outcomes)
		old = old[len(outcomes):]
	}
	if opts.DryRun {
		return result, nil
	}
	return result, s.sweepReplies(ctx)
}

// pruneBatch prunes the first of some conversations, and as many more as there is time for, in one transaction.
func (s *Store) pruneBatch(ctx context.Context, old []int64, opts PruneOptions) ([]storage.Pruning, error) {
	transact := s.db().WriteInBackground
	if opts.DryRun {
		transact = s.db().Read
	}

	var outcomes []storage.Pruning
	err := transact(ctx, func(tx *storage.Tx) error {
		outcomes = nil
		start := time.Now()
		for _, seq := range old {
			outcomes = append(outcomes, tx.Prune(s.scope(), seq, opts.Before, opts.DryRun))
			if time.Since(start) > pruneBatchTime {
				break
			}
		}
		return nil
	})
	return outcomes, err
}

func (r *PruneResult) count(outcomes []storage.Pruning) {
	for _, outcome := range outcomes {
		switch outcome {
		case storage.Pruned:
			r.Removed++
		case storage.HasLiveRun:
			r.Skipped++
		case storage.NoLongerOld:
		}
	}
}
