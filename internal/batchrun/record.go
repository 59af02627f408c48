package batchrun

import (
	"context"
	"fmt"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// recordKey is where a conversation's details have the record, and so an export too.
const recordKey = "batch"

const (
	// DefaultConcurrency is how many lines are under way at once, unless the user says.
	DefaultConcurrency = 8
	maxConcurrency     = 1024
)

// Pace is what every record has, and embeds. A record is kept with the lines, and not in the run's journal, so that
// both change in one transaction.
type Pace struct {
	Concurrency int `json:"concurrency"`
	// InFlight is the most lines that a pass has under way, while there is one. A pass that finds it set follows a crash.
	InFlight int `json:"in_flight,omitzero"`
}

// CheckConcurrency takes 0, which stands for no change.
func CheckConcurrency(concurrency int) error {
	if concurrency < 0 || concurrency > maxConcurrency {
		return errs.Invalid("concurrency", "it must be from 1 to %d", maxConcurrency)
	}
	return nil
}

// anyRecord is a record of which only the pace is understood. The rest is written back as it was read.
type anyRecord struct {
	pace Pace
	rest string
}

func (r anyRecord) MarshalJSON() ([]byte, error) { return jsonx.MarshalOpen(r.pace, r.rest) }

func (r *anyRecord) UnmarshalJSON(data []byte) error {
	return jsonx.UnmarshalOpen(data, &r.pace, &r.rest)
}

// RecordOf returns the record that a conversation has, or fails with storage.ErrNotFound.
func RecordOf[Record any](c *storage.Conversation) (*Record, error) {
	text := jsonx.Value(c.Details).Get(recordKey)
	if text == nil {
		return nil, fmt.Errorf("the run's lines: %w", storage.ErrNotFound)
	}
	rec := new(Record)
	if err := jsonx.Unmarshal(text, rec); err != nil {
		return nil, fmt.Errorf("the record of the run's lines cannot be read: %w", err)
	}
	return rec, nil
}

// saveRecord writes a record, and the conversation that has it.
func saveRecord[Record any](tx *storage.Tx, c *storage.Conversation, rec *Record) error {
	text, err := jsonx.Marshal(rec)
	if err != nil {
		return err
	}
	c.SetDetail(recordKey, text)
	c.Updated = storage.Now()
	tx.SaveConversation(c, nil)
	return nil
}

// ReadRecord returns a table's record as it is now.
func ReadRecord[Record any](ctx context.Context, t *Table) (rec *Record, err error) {
	err = t.DB.Read(ctx, func(tx *storage.Tx) error {
		c, err := t.open(tx)
		if err != nil {
			return err
		}
		rec, err = RecordOf[Record](c)
		return err
	})
	return rec, err
}

// Change edits a table's record, with whatever else edit writes. It goes on when ctx ends, since what it notes has
// usually happened. Edit may run again after it has taken effect, and must allow for that.
func Change[Record any](ctx context.Context, t *Table, edit func(*storage.Tx, *Record) error) error {
	return t.Write(ctx, func(tx *storage.Tx) error {
		// A run's driver locks the run before its conversation, and the other order could deadlock with that.
		if _, err := tx.Run(storage.OwnedBy(t.Conversation.Owner), t.RunID); err != nil {
			return err
		}
		c, err := t.open(tx)
		if err != nil {
			return err
		}
		rec, err := RecordOf[Record](c)
		if err != nil {
			return err
		}
		if err := edit(tx, rec); err != nil {
			return err
		}
		return saveRecord(tx, c, rec)
	})
}

// SetConcurrency holds from the next pass on.
func (t *Table) SetConcurrency(ctx context.Context, concurrency int) error {
	return Change(ctx, t, func(_ *storage.Tx, rec *anyRecord) error {
		rec.pace.Concurrency = concurrency
		return nil
	})
}
