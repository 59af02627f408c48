package batch

import (
	"context"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/workflow"
)

// A provider is polled soon at first, and then less and less often. A day takes about 300 polls.
const (
	lastPollInterval = 5 * time.Minute
	// maxFailedPolls is how many polls in a row may fail transiently before the run does.
	maxFailedPolls = 10
)

// firstPollInterval is a variable so that tests need not wait.
var firstPollInterval = 500 * time.Millisecond

func pollInterval(earlierPolls int) time.Duration {
	interval := firstPollInterval
	for range earlierPolls {
		interval = min(interval+interval/2, lastPollInterval)
	}
	return interval
}

// carryOut is the workflow. Its input is only a title. Stored runs have its steps' names, so those cannot change.
func (r *Runner) carryOut(w *workflow.Run, _ string) (string, error) {
	steps := batchrun.Steps{Run: w, Store: r.store(), Team: TeamName}
	send := func(ctx context.Context, t *batchrun.Table, allowed flow.Allowance) (standing, error) {
		rec, err := table{t}.record(ctx)
		if err != nil || rec.ProviderBatch {
			return standing{}, err
		}
		pass := batchrun.Pass{Steps: steps, Table: t, Client: r.client, Allowed: allowed, Do: sendLine}
		return standing{Done: true}, pass.Run(ctx)
	}
	found, err := batchrun.Step(steps, "send", send)
	if err == nil && !found.Done {
		err = r.pollUntilDone(steps)
	}
	return "Every line has a result.", err
}

// sendLine makes a line's request.
func sendLine(ctx context.Context, s *batchrun.Sender, line storage.BatchLine) (storage.BatchLine, error) {
	req, err := batchrun.DecodeRequest(line.Request)
	if err != nil {
		return failedWith(line.Number, err).row(), err
	}
	started := time.Now()
	res, err := s.Do(ctx, req)
	return outcome{line: line.Number, response: res, failure: agx.AsError(err), latency: time.Since(started)}.row(), err
}

func (r *Runner) pollUntilDone(steps batchrun.Steps) error {
	failures := 0
	for polls := 0; ; polls++ {
		mayFail := failures < maxFailedPolls
		poll := func(ctx context.Context, t *batchrun.Table, allowed flow.Allowance) (standing, error) {
			c := &courier{table: table{t}, client: r.client, allowed: allowed}
			found, err := c.advance(ctx)
			if err == nil {
				return found, c.noteFailure(ctx, "")
			}
			if mayFail && agx.AsError(err).Retryable {
				return standing{Failure: err.Error()}, c.noteFailure(ctx, err.Error())
			}
			return found, err
		}
		found, err := batchrun.Step(steps, fmt.Sprint("poll-", polls+1), poll)
		if err != nil || found.Done {
			return err
		}

		failures++
		if found.Failure == "" {
			failures = 0
		}
		if found.InDoubt {
			// The answer only wakes the run. What a person has found out is in the record, where Resume has checked it.
			_, _ = workflow.Await[string](steps.Run, fmt.Sprint("was-it-submitted-", polls+1), 0)
			continue
		}
		if err := workflow.Sleep(steps.Run, fmt.Sprint("wait-", polls+1), pollInterval(polls)); err != nil {
			return err
		}
	}
}
