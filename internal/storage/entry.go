package storage

import "github.com/agx-framework/agx/internal/jsonx"

// InsertEntry stores an entry of a run's journal under a number, counted from 1. If the journal has an entry with that
// id already, it stores none and reports false, so a write can safely be repeated. The caller keeps the run's Length.
func (tx *Tx) InsertEntry(r *Run, number int, id string, body jsonx.Value) (inserted bool) {
	const statement = `INSERT INTO agx_entries (run, number, id, body) VALUES ($1, $2, $3, $4)
		ON CONFLICT (run, id) DO NOTHING`
	packed := tx.pack(r.Conversation, body)
	changed := tx.exec(statement, r.Seq, number, Clean(id), packed)
	return changed == 1
}

// Entries returns the JSON of at most limit entries of a run's journal, in order, from the one numbered after+1.
func (tx *Tx) Entries(r *Run, after, limit int) []jsonx.Value {
	const statement = "SELECT body FROM agx_entries WHERE run = $1 AND number > $2 AND number <= $3 ORDER BY number"
	return tx.query(statement, r.Seq, after, after+limit).bodies()
}
