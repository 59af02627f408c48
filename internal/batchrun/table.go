package batchrun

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

// Table is one run's lines and its record, in the store. It is safe for concurrent use.
type Table struct {
	DB    *storage.DB
	RunID string
	// Epoch is the number of the run's lease when the table was found.
	Epoch int64
	// Conversation is good for its Seq, ID and Owner. The rest goes out of date.
	Conversation *storage.Conversation
	team         string
}

// Find fails with store.ErrNotFound unless the id is that of a run of the team which the store's view sees.
func Find(ctx context.Context, st *store.Store, team, runID string) (*Table, error) {
	t := &Table{DB: storage.Of(st), RunID: runID, team: team}
	err := t.DB.Read(ctx, func(tx *storage.Tx) error {
		run, err := tx.Run(storage.ScopeOf(st), runID)
		if err != nil || run.Team != team {
			return fmt.Errorf("%s %q: %w", storage.NounOf(team), runID, store.ErrNotFound)
		}
		t.Epoch = run.Epoch
		t.Conversation = tx.ConversationAt(run.Conversation)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// open returns the conversation as it is now. In a writing transaction it is locked.
func (t *Table) open(tx *storage.Tx) (*storage.Conversation, error) {
	return tx.Conversation(storage.OwnedBy(t.Conversation.Owner), t.Conversation.ID)
}

// Write is for what has been paid for. It goes on when ctx ends, and waits for a store that is failing.
func (t *Table) Write(ctx context.Context, write func(*storage.Tx) error) error {
	return t.DB.WritePatiently(ctx, storePatience, write)
}

// Totals adds up the calls of all the lines.
func (t *Table) Totals(ctx context.Context) (totals store.Totals, err error) {
	err = t.DB.Read(ctx, func(tx *storage.Tx) error {
		totals = store.Totals(tx.Totals(t.Conversation))
		return nil
	})
	return totals, err
}

// Line returns one line with its request. Its State is "" if there is none.
func (t *Table) Line(ctx context.Context, number int) (line storage.BatchLine, err error) {
	err = t.DB.Read(ctx, func(tx *storage.Tx) error {
		line = tx.Line(t.Conversation, number)
		return nil
	})
	return line, err
}

// Page returns the next lines that a filter picks.
func (t *Table) Page(ctx context.Context, f storage.LineFilter) (page []storage.BatchLine, err error) {
	err = t.DB.Read(ctx, func(tx *storage.Tx) error {
		if tx.ConversationID(t.Conversation.Seq) != t.Conversation.ID { // its end must not pass for that of the lines
			return fmt.Errorf("%s %q has been deleted: %w", storage.NounOf(t.team), t.RunID, store.ErrNotFound)
		}
		page = tx.Lines(t.Conversation, f)
		return nil
	})
	return page, err
}

// Lines yields all that a filter picks, in order, with one page in memory. An error is the last thing that it yields.
func (t *Table) Lines(ctx context.Context, f storage.LineFilter) iter.Seq2[storage.BatchLine, error] {
	return func(yield func(storage.BatchLine, error) bool) {
		for {
			page, err := t.Page(ctx, f)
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

// End gives a line its result and reports true, unless it has one.
func (t *Table) End(tx *storage.Tx, line storage.BatchLine) (isFirst bool) {
	state := tx.LineState(t.Conversation, line.Number)
	if state == "" || state.HasEnded() {
		return false
	}
	tx.UpdateLine(t.Conversation, line)
	return true
}

// AddCalls stores the calls that are not stored yet. If the run has been deleted, only the ledger gets them.
func (t *Table) AddCalls(tx *storage.Tx, calls []storage.Call) {
	if tx.ConversationID(t.Conversation.Seq) != t.Conversation.ID {
		tx.InsertSpend(t.Conversation.Owner, calls)
		return
	}
	for _, call := range calls {
		if !tx.HasCall(call.StartedAt, call.ID) {
			tx.InsertCall(t.Conversation, call)
		}
	}
}
