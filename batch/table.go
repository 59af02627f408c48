package batch

import (
	"context"

	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// table is one batch's lines and its record, in the store. It is safe for concurrent use.
type table struct{ *batchrun.Table }

// findTable fails with store.ErrNotFound unless the id is that of a batch's run which the store's view sees.
func findTable(ctx context.Context, st *store.Store, runID string) (table, error) {
	t, err := batchrun.Find(ctx, st, TeamName, runID)
	return table{t}, err
}

func (t table) record(ctx context.Context) (*record, error) {
	return batchrun.ReadRecord[record](ctx, t.Table)
}

// change edits the record, as [batchrun.Change] does.
func (t table) change(ctx context.Context, edit func(*storage.Tx, *record) error) error {
	return batchrun.Change(ctx, t.Table, edit)
}

// failAll gives one error to every line that is pending in a submission.
func (t table) failAll(ctx context.Context, submission int, cause error) error {
	filter := storage.LineFilter{State: storage.LinePending, Submission: submission}
	for {
		page, err := t.Page(ctx, filter)
		if err != nil || len(page) == 0 {
			return err
		}
		err = t.DB.Write(ctx, func(tx *storage.Tx) error {
			for _, line := range page {
				t.End(tx, failedWith(line.Number, cause).row())
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}
