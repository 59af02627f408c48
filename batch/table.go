package batch

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// storePatience is how long what has been paid for waits for a store that is failing.
func storePatience() time.Duration { return 20 * time.Second }

// table is one batch's lines and its record, in the store. It is safe for concurrent use.
type table struct {
	db    *storage.DB
	runID string
	// epoch is the number of the run's lease when the table was found.
	epoch int64
	// conversation is good for its Seq, ID and Owner. The rest goes out of date.
	conversation *storage.Conversation
}

// findTable fails with store.ErrNotFound unless the id is that of a batch's run which the store's view sees.
func findTable(ctx context.Context, st *store.Store, runID string) (*table, error) {
	t := &table{db: storage.Of(st), runID: runID}
	err := t.db.Read(ctx, func(tx *storage.Tx) error {
		run, err := tx.Run(storage.ScopeOf(st), runID)
		if err != nil || run.Team != TeamName {
			return fmt.Errorf("batch %q: %w", runID, store.ErrNotFound)
		}
		t.epoch = run.Epoch
		t.conversation = tx.ConversationAt(run.Conversation)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// open returns the conversation as it is now, with its record. In a writing transaction it is locked.
func (t *table) open(tx *storage.Tx) (*storage.Conversation, *record, error) {
	c, err := tx.Conversation(storage.OwnedBy(t.conversation.Owner), t.conversation.ID)
	if err != nil {
		return nil, nil, err
	}
	rec, err := readRecord(c)
	return c, rec, err
}

func (t *table) record(ctx context.Context) (rec *record, err error) {
	err = t.db.Read(ctx, func(tx *storage.Tx) (err error) {
		_, rec, err = t.open(tx)
		return err
	})
	return rec, err
}

// change edits the record, with whatever else edit writes. It goes on when ctx ends, since what it notes has usually
// happened. Edit may run again after it has taken effect, and must allow for that.
func (t *table) change(ctx context.Context, edit func(*storage.Tx, *record) error) error {
	return t.db.WritePatiently(ctx, storePatience, func(tx *storage.Tx) error {
		// A run's driver locks the run before its conversation, and the other order could deadlock with that.
		if _, err := tx.Run(storage.OwnedBy(t.conversation.Owner), t.runID); err != nil {
			return err
		}
		c, rec, err := t.open(tx)
		if err != nil {
			return err
		}
		if err := edit(tx, rec); err != nil {
			return err
		}
		rec.saveWith(tx, c)
		return nil
	})
}

func (t *table) totals(ctx context.Context) (totals store.Totals, err error) {
	err = t.db.Read(ctx, func(tx *storage.Tx) error {
		totals = store.Totals(tx.Totals(t.conversation))
		return nil
	})
	return totals, err
}

// line returns one line with its request. Its State is "" if there is none.
func (t *table) line(ctx context.Context, number int) (line storage.BatchLine, err error) {
	err = t.db.Read(ctx, func(tx *storage.Tx) error {
		line = tx.Line(t.conversation, number)
		return nil
	})
	return line, err
}

// page returns the next lines that a filter picks.
func (t *table) page(ctx context.Context, f storage.LineFilter) (page []storage.BatchLine, err error) {
	err = t.db.Read(ctx, func(tx *storage.Tx) error {
		if tx.ConversationID(t.conversation.Seq) != t.conversation.ID { // its end must not pass for that of the lines
			return fmt.Errorf("batch %q has been deleted: %w", t.runID, store.ErrNotFound)
		}
		page = tx.Lines(t.conversation, f)
		return nil
	})
	return page, err
}

// lines yields all that a filter picks, in order, with one page in memory. An error is the last thing that it yields.
func (t *table) lines(ctx context.Context, f storage.LineFilter) iter.Seq2[storage.BatchLine, error] {
	return func(yield func(storage.BatchLine, error) bool) {
		for {
			page, err := t.page(ctx, f)
			if err != nil {
				yield(storage.BatchLine{}, err)
				return
			}
			if len(page) == 0 {
				return
			}
			for _, line := range page {
				f.After = line.Number
				if !yield(line, nil) {
					return
				}
			}
		}
	}
}

// end gives a line its result and reports true, unless it has one.
func (t *table) end(tx *storage.Tx, line storage.BatchLine) (isFirst bool) {
	state := tx.LineState(t.conversation, line.Number)
	if state == "" || state.HasEnded() {
		return false
	}
	tx.UpdateLine(t.conversation, line)
	return true
}

// addCalls stores the calls that are not stored yet. If the batch has been deleted, only the ledger gets them.
func (t *table) addCalls(tx *storage.Tx, calls []storage.Call) {
	if tx.ConversationID(t.conversation.Seq) != t.conversation.ID {
		tx.InsertSpend(t.conversation.Owner, calls)
		return
	}
	for _, call := range calls {
		if !tx.HasCall(call.StartedAt, call.ID) {
			tx.InsertCall(t.conversation, call)
		}
	}
}

// failAll gives one error to every line that is pending in a submission.
func (t *table) failAll(ctx context.Context, submission int, cause error) error {
	filter := storage.LineFilter{State: storage.LinePending, Submission: submission}
	for {
		page, err := t.page(ctx, filter)
		if err != nil || len(page) == 0 {
			return err
		}
		err = t.db.Write(ctx, func(tx *storage.Tx) error {
			for _, line := range page {
				t.end(tx, failedWith(line.Number, cause).row())
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}
