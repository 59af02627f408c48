package storage

import (
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
)

// InsertEntry stores an entry of a run's journal under a number, counted from 1. If the journal has an entry with that
// id already, it stores none and reports false, so a write can safely be repeated. The caller keeps the run's Length.
func (tx *Tx) InsertEntry(r *Run, number int, id string, body jsonx.Value) (inserted bool) {
	const statement = `INSERT INTO agx_entries (run, number, id, body) VALUES ($1, $2, $3, $4)
		ON CONFLICT (run, id) DO NOTHING`
	packed := tx.pack(r.Conversation, body)
	changed := tx.exec(statement, r.Seq, number, Clean(id), packed)
	return changed == 1
}

// NewEntry is an entry that is to be added to a journal.
type NewEntry struct {
	ID   string
	Body jsonx.Value
}

// AppendEntries is [Tx.InsertEntry] for each entry in turn, at the journal's end. It reports which it has stored, and
// adds those to the run's Length.
func (tx *Tx) AppendEntries(r *Run, entries []NewEntry) (inserted []bool) {
	if tx.db.postgres && len(entries) > 1 {
		insertedAll := tx.insertAllOrNone(r, entries)
		if insertedAll {
			r.Length += len(entries)
			return slices.Repeat([]bool{true}, len(entries))
		}
	}

	inserted = make([]bool, len(entries))
	for i, entry := range entries {
		inserted[i] = tx.InsertEntry(r, r.Length+1, entry.ID, entry.Body)
		if inserted[i] {
			r.Length++
		}
	}
	return inserted
}

// insertAllOrNone is the fast path on PostgreSQL, with one round trip. It inserts none unless all the ids are new.
func (tx *Tx) insertAllOrNone(r *Run, entries []NewEntry) (inserted bool) {
	// OFFSET has each id looked up by itself. The planner might otherwise go through the whole journal.
	const statement = `INSERT INTO agx_entries (run, number, id, body)
		SELECT $1, $2 + place, id, body
		FROM unnest((SELECT $3::text[]), (SELECT $4::bytea[])) WITH ORDINALITY entry (id, body, place)
		WHERE NOT EXISTS (SELECT FROM unnest((SELECT $3::text[])) new_id,
			LATERAL (SELECT FROM agx_entries WHERE run = $1 AND id = new_id OFFSET 0) stored)`
	var ids []string
	var bodies [][]byte
	for _, entry := range entries {
		ids = append(ids, Clean(entry.ID))
		bodies = append(bodies, entry.Body)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(ids)))
	if len(distinct) < len(ids) || slices.ContainsFunc(bodies, needsPacking) {
		return false
	}
	return tx.exec(statement, r.Seq, r.Length, ids, bodies) > 0
}

// Entries returns the JSON of at most limit entries of a run's journal, in order, from the one numbered after+1.
func (tx *Tx) Entries(r *Run, after, limit int) []jsonx.Value {
	const statement = "SELECT body FROM agx_entries WHERE run = $1 AND number > $2 AND number <= $3 ORDER BY number"
	return tx.query(statement, r.Seq, after, after+limit).bodies()
}
