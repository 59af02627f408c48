package batch

import (
	"cmp"
	"context"

	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/providerbatch"
)

// windUp is for a batch whose run is cancelled. It stops what providers still have of it, and collects the lines that
// they have answered, since those are paid for. With noWait it returns as soon as it would have to wait for them.
func (c *courier) windUp(ctx context.Context, noWait bool) error {
	ctx = playback.WithBatch(ctx, c.table.RunID)
	for polls := 0; ; polls++ {
		rec, err := c.cancelAndCollect(ctx)
		if err != nil || noWait || len(rec.at(stageSubmitted)) == 0 {
			return err
		}
		if err := batchrun.Sleep(ctx, pollInterval(polls)); err != nil {
			return err
		}
	}
}

// cancelAndCollect returns the record as it leaves it.
func (c *courier) cancelAndCollect(ctx context.Context) (*record, error) {
	rec, err := c.lookForBegun(ctx)
	if err != nil {
		return nil, err
	}
	var first error // one provider's failure must not leave another at work
	for _, s := range rec.at(stageSubmitted) {
		if s.Status == providerbatch.StatusCancelling {
			continue
		}
		_, err := providerbatch.Cancel(ctx, c.client, s.Group, s.ID)
		first = cmp.Or(first, err)
	}
	err = c.collectFinished(ctx)
	if err := cmp.Or(first, err); err != nil {
		return nil, err
	}
	return c.table.record(ctx)
}
