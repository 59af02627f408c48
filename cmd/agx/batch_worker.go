package main

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
)

// Any process can cancel a batch's run, also one with no key for its provider, as over HTTP. The provider then goes on,
// and charges for it. So a worker looks for such batches, stops them there, and collects what they have answered.
const (
	windUpEvery = time.Minute
	// windUpFor is how long after its cancellation a batch is tried more than once. A provider takes a day at most.
	windUpFor = 48 * time.Hour
	// resultsLast is how long providers keep a batch's results.
	resultsLast = 30 * 24 * time.Hour
	// maxCancelled is the largest page of runs.
	maxCancelled = 500
)

// batchWorker is what --batches adds to a service.
type batchWorker struct {
	batches *batch.Runner
	// runs has the batches' team beside the service's own. The server's runner lacks it, so that no caller can start it.
	runs   *agent.Runner
	logger *slog.Logger
	// woundUp holds the ids of the cancelled batches that need no more work.
	woundUp map[string]bool
}

// newBatchWorker takes the options of the service's runner.
func newBatchWorker(opts agent.Options, logger *slog.Logger) (*batchWorker, error) {
	batches, err := batch.NewRunner(batch.Options{Client: opts.Client, Store: opts.Store, Grace: opts.Grace})
	if err != nil {
		return nil, err
	}
	opts.Teams = slices.Concat(opts.Teams, []*agent.Team{batches.Team()})
	runs, err := agent.NewRunner(opts)
	if err != nil {
		return nil, err
	}
	return &batchWorker{batches: batches, runs: runs, logger: logger, woundUp: map[string]bool{}}, nil
}

// watchCancelled returns when ctx ends.
func (w *batchWorker) watchCancelled(ctx context.Context) {
	ticks := time.Tick(windUpEvery)
	for {
		w.windUpCancelled(ctx)
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func (w *batchWorker) windUpCancelled(ctx context.Context) {
	since := time.Now().Add(-resultsLast)
	filter := agent.Filter{Team: batch.TeamName, Status: agent.StatusCancelled, Since: since, Limit: maxCancelled}
	runs, err := w.runs.List(ctx, filter)
	if err != nil && ctx.Err() == nil {
		w.logger.Error("looking for cancelled batches", "error", err)
	}
	for _, run := range runs {
		if w.woundUp[run.ID] {
			continue
		}
		isDone, err := w.windUp(ctx, run.ID)
		if err != nil && ctx.Err() == nil {
			w.logger.Warn("stopping a cancelled batch at its provider", "id", run.ID, "error", err)
		}
		w.woundUp[run.ID] = isDone || time.Since(run.UpdatedAt) > windUpFor
	}
}

func (w *batchWorker) windUp(ctx context.Context, id string) (isDone bool, err error) {
	b, err := w.batches.Get(ctx, id)
	if err != nil {
		return false, err
	}
	isElsewhere := b.Values[simulatedMark] != "" || b.Values[movedMark] != ""
	if isElsewhere || !isAtProvider(b) {
		return true, nil
	}
	_, err = w.batches.Resume(ctx, id, batch.RunOptions{NoWait: true})
	if errors.Is(err, agent.ErrUnfinished) { // that is only the cancellation
		err = nil
	}
	return false, err
}
