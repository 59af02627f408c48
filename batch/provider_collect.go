package batch

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/storage"
)

// collectors is how many results are stored at once, so that they share their commits.
const collectors = 16

// collectFinished polls every submission that a provider has, and closes those that have finished. One provider's
// failure keeps no other's results back.
func (c *courier) collectFinished(ctx context.Context) error {
	rec, err := c.table.record(ctx)
	if err != nil {
		return err
	}
	var first error
	for _, s := range rec.at(stageSubmitted) {
		err := c.collectIfFinished(ctx, s)
		first = cmp.Or(first, err)
	}
	return first
}

func (c *courier) collectIfFinished(ctx context.Context, s submission) error {
	polled, err := providerbatch.Poll(ctx, c.client, s.Group, s.ID)
	if err != nil {
		return err
	}
	err = c.update(ctx, s, func(stored *submission) {
		stored.Status = polled.Status
		stored.Done = polled.Counts.Succeeded + polled.Counts.Failed
	})
	if err != nil || !polled.Status.Final() {
		return err
	}
	if s.IsNamed {
		verdict, err := c.identify(ctx, s, polled)
		if err != nil {
			return err
		}
		if verdict == isAnother {
			return c.doubtAgain(ctx, s)
		}
	}
	switch err := c.storeResults(ctx, s); {
	case errors.Is(err, providerbatch.ErrSomeDamaged):
		return c.closeWith(ctx, s, err)
	case err != nil:
		return err
	}
	return c.closeWith(ctx, s, whyMissing(s, polled))
}

// whyMissing returns the error of a line for which a batch that has finished has no result.
func whyMissing(s submission, polled providerbatch.Batch) *agx.Error {
	failure := &agx.Error{Provider: s.Group.Provider, Model: s.Group.Model}
	switch polled.Status {
	case providerbatch.StatusFailed:
		return polled.Failure
	case providerbatch.StatusExpired:
		failure.Kind = agx.KindTimeout
		failure.Code = "batch_expired"
		failure.Message = "the provider's batch expired before this line was answered"
	case providerbatch.StatusCancelled:
		failure.Kind = agx.KindCancelled
		failure.Code = "batch_cancelled"
		failure.Message = "the provider's batch was cancelled before this line was answered"
	default:
		failure.Kind = agx.KindBadReply
		failure.Code = "batch_missing"
		failure.Message = "the provider's batch " + s.ID + " has no result for this line"
	}
	return failure
}

func (c *courier) storeResults(ctx context.Context, s submission) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(collectors)
	var downloadErr error
	for result, err := range providerbatch.Results(ctx, c.client, s.Group, s.ID) {
		downloadErr = err
		if c.allowed.Stopping.Err() != nil {
			downloadErr = batchrun.ErrHeldBack
		}
		if downloadErr != nil {
			break
		}
		group.Go(func() error { return c.storeResult(ctx, s, result) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return downloadErr
}

// storeResult ignores a result that is not for one of the submission's lines, or that is stored already.
func (c *courier) storeResult(ctx context.Context, s submission, result providerbatch.Result) error {
	t := c.table
	line, err := t.Line(ctx, c.lineNumber(result.ID))
	if err != nil || line.Submission != s.Number {
		return err
	}

	log := t.NewCallLog(line.Number)
	res, err := c.complete(log.Attach(ctx), s, line, result)
	calls := log.Close()
	if err != nil && (ctx.Err() != nil || errors.Is(err, providerbatch.ErrMoved)) { // it can be downloaded again
		return err
	}
	if result.Outcome == providerbatch.Expired || result.Outcome == providerbatch.Cancelled {
		calls = nil // they would pass for calls that were cut, and may have cost something
	}

	row := outcome{line: line.Number, response: res, failure: agx.AsError(err)}.row()
	return t.Write(ctx, func(tx *storage.Tx) error {
		isFirst := t.End(tx, row)
		if isFirst { // the provider charges once, however often the result is read
			t.AddCalls(tx, calls)
		}
		return nil
	})
}

func (c *courier) complete(
	ctx context.Context, s submission, line storage.BatchLine, result providerbatch.Result,
) (res *agx.Response, err error) {
	defer batchrun.RecoverInto(&err)
	req, err := batchrun.DecodeRequest(line.Request)
	if err != nil {
		return nil, err
	}
	return providerbatch.Complete(ctx, c.client, s.Group, req, result)
}
