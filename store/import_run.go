package store

import (
	"fmt"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// incomingRun is a run that has been read and checked.
type incomingRun struct {
	row     storage.Run
	journal []jsonx.Value
}

// changedRun is an incoming run that has more to tell than the stored one, which is nil if there is none.
type changedRun struct {
	incoming incomingRun
	stored   *storage.Run
}

// changedRuns returns the runs that are new to a stored conversation, or have moved on. It fails if one cannot be laid
// over what is stored.
func (in *incoming) changedRuns(tx *storage.Tx, c *storage.Conversation) ([]changedRun, error) {
	var changed []changedRun
	for _, run := range in.runs {
		stored, err := tx.Run(anyOwner, run.row.ID)
		if err != nil { // there is none
			changed = append(changed, changedRun{incoming: run})
			continue
		}
		if stored.Conversation != c.Seq {
			return nil, run.takenError()
		}

		shared := commonPrefix(tx, tx.PackedEntries(stored, len(run.journal)), run.journal)
		if shared < min(stored.Length, len(run.journal)) {
			const format = "run %q has gone another way in this store, from entry %d on; " +
				"to replace it, delete conversation %q first"
			return nil, fmt.Errorf(format, stored.ID, shared+1, c.ID)
		}
		if run.isLaterThan(stored) {
			changed = append(changed, changedRun{incoming: run, stored: stored})
		}
	}
	return changed, nil
}

// isLaterThan compares two records of a run, of which one's journal begins the other's.
func (run incomingRun) isLaterThan(stored *storage.Run) bool {
	if run.row.Length != stored.Length {
		return run.row.Length > stored.Length
	}
	// A status can change with no entry, as when a run goes back to the queue. The times then decide, but only if both
	// are from exports: of a run that is this store's own, this store knows best.
	return stored.Imported && run.row.Updated > stored.Updated
}

// save writes what the stored run lacks, or all of the run if that is nil.
func (run incomingRun) save(tx *storage.Tx, c *storage.Conversation, stored *storage.Run) {
	row := run.row
	row.Conversation = c.Seq
	row.Owner = c.Owner

	known := 0
	if stored == nil {
		tx.InsertRun(&row)
	} else {
		known = stored.Length
		row.Seq = stored.Seq
		tx.SaveImportedRun(&row)
	}
	for i, entry := range run.journal[known:] {
		tx.InsertEntry(&row, known+i+1, entry.Get("id").Text(), entry)
		indexIfSent(tx, &row, entry)
	}
}

// indexIfSent does for an imported entry what package agent does when it puts a message in a run's inbox.
func indexIfSent(tx *storage.Tx, row *storage.Run, entry jsonx.Value) {
	if !entry.Get("type").Is("message_sent") {
		return
	}
	var m agx.Message
	_ = m.UnmarshalJSON(entry.Get("message")) // a damaged one has no words
	tx.IndexSent(row, &m)
}

func (run incomingRun) takenError() error {
	return fmt.Errorf("another conversation has a run %q", run.row.ID)
}
