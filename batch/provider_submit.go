package batch

import (
	"context"
	"errors"
	"iter"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/storage"
)

// errInDoubt says that a submission has been left at stageBegun.
var errInDoubt = errors.New("a submission may or may not have been made")

// submit sends a planned submission. It is stored as begun before anything is sent, and is never sent from that stage.
func (c *courier) submit(ctx context.Context, planned submission) error {
	begun := planned
	begun.Stage = stageBegun
	begun.Tag = "agx-" + ids.Ordered()

	var ownErr error // it must not be taken for the provider's refusal of the lines
	lines := func(yield func([]byte, error) bool) {
		for line, err := range c.wireLines(ctx, planned) {
			ownErr = err
			if !yield(line, err) || err != nil {
				return
			}
		}
		// Nothing is sent before the last line is read, so a crash until now leaves no doubt.
		ownErr = c.markBegun(ctx, planned, begun)
		if ownErr != nil {
			yield(nil, ownErr)
		}
	}
	made, err := providerbatch.Submit(ctx, c.client, planned.Group, begun.Tag, lines)
	if err == nil {
		return c.adopt(ctx, begun, made)
	}
	if errors.Is(err, providerbatch.ErrMaybeSubmitted) {
		return errInDoubt
	}

	if err := c.withdraw(ctx, begun); err != nil {
		return err
	}
	switch {
	case ownErr != nil:
		return ownErr
	case ctx.Err() != nil || batchrun.IsNotItsFault(agx.AsError(err)):
		return err
	}
	return c.closeWith(ctx, planned, err)
}

// wireLines prepares a submission's lines again, since keeping them would double the space that a batch takes.
func (c *courier) wireLines(ctx context.Context, s submission) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		filter := storage.LineFilter{State: storage.LinePending, Submission: s.Number, Requests: true}
		for line, err := range c.table.Lines(ctx, filter) {
			var prepared *providerbatch.Prepared
			if err == nil {
				prepared, err = c.prepare(ctx, line)
			}
			if err == nil && prepared.Group != s.Group {
				err = errors.New("middleware has sent a line to one model, and then to another")
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(prepared.Line, nil) {
				return
			}
		}
	}
}

func (c *courier) markBegun(ctx context.Context, planned, begun submission) error {
	if c.allowed.Stopping.Err() != nil {
		return batchrun.ErrHeldBack
	}
	begun.BegunAt = storage.Time(storage.Now())
	return c.table.change(ctx, func(tx *storage.Tx, rec *record) error {
		if err := c.checkHolds(tx); err != nil {
			return err
		}
		if stored := rec.find(planned); stored != nil {
			*stored = begun
		}
		return nil
	})
}

// checkHolds fails unless the run is still under the lease that the step began with. A process that was frozen could
// otherwise submit what its successor has, and a batch could be submitted after it was cancelled.
func (c *courier) checkHolds(tx *storage.Tx) error {
	run, err := tx.Run(storage.OwnedBy(c.table.Conversation.Owner), c.table.RunID)
	if err == nil && (run.Epoch != c.table.Epoch || run.Status != storage.RunRunning) {
		return errLeaseLost
	}
	return err
}

var errLeaseLost = errors.New("the batch was cancelled or taken over")

// adopt notes which of the provider's batches a submission that was begun has become.
func (c *courier) adopt(ctx context.Context, begun submission, made providerbatch.Batch) error {
	return c.update(ctx, begun, func(s *submission) { s.become(made) })
}

func (s *submission) become(made providerbatch.Batch) {
	s.Stage = stageSubmitted
	s.ID = made.ID
	s.Status = made.Status
	s.Candidates = nil
}

// withdraw notes that a submission which was begun has not been made.
func (c *courier) withdraw(ctx context.Context, begun submission) error {
	return c.update(ctx, begun, func(s *submission) {
		s.Stage = stagePlanned
		s.Tag = ""
		s.Candidates = nil
	})
}
