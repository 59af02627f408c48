package storage

import "github.com/agx-framework/agx/internal/jsonx"

// Packed is JSON as it is stored, with a hash in the place of each long string: see blob.go. Plain JSON is also
// packed JSON, so the two may be joined.
type Packed []byte

// PackedMessages returns at most limit of a conversation's first messages, inherited or its own.
func (tx *Tx) PackedMessages(c *Conversation, limit int) []Packed {
	return tx.messagesBetween(c, 0, limit).packed()
}

// messagesBetween selects the bodies of a conversation's messages, from one position up to but not including another.
func (tx *Tx) messagesBetween(c *Conversation, from, upto int) query {
	const own = `SELECT body FROM agx_messages
		WHERE conversation = $1 AND position < $2 AND position >= $3 ORDER BY position`
	// Each engine must begin with the lineage, and look each one's messages up by index. CROSS JOIN makes SQLite do
	// so, and OFFSET PostgreSQL, which expects a long lineage and would rather read the whole table.
	const allOnSQLite = withLineage + `SELECT m.body FROM lineage l CROSS JOIN agx_messages m
		WHERE m.conversation = l.seq AND m.position < l.upto AND m.position >= $3 ORDER BY m.position`
	const allOnPostgres = withLineage + `SELECT m.body FROM lineage l, LATERAL (SELECT position, body FROM agx_messages
		WHERE conversation = l.seq AND position < l.upto AND position >= $3 OFFSET 0) m ORDER BY m.position`

	switch {
	case from >= c.inherited: // fast path: no ancestor has a share
		return tx.query(own, c.Seq, upto, from)
	case tx.db.postgres:
		return tx.query(allOnPostgres, c.Seq, upto, from)
	}
	return tx.query(allOnSQLite, c.Seq, upto, from)
}

// PackedEntries returns at most limit of the first entries of a run's journal.
func (tx *Tx) PackedEntries(r *Run, limit int) []Packed {
	return tx.query("SELECT body FROM agx_entries WHERE run = $1 AND number <= $2 ORDER BY number", r.Seq, limit).packed()
}

// packed returns the values of the query's only column.
func (q query) packed() []Packed {
	var bodies []Packed
	var body []byte // each scan makes a new slice
	q.each([]any{&body}, func() { bodies = append(bodies, body) })
	return bodies
}

// Unpack returns the JSON that was packed.
func (tx *Tx) Unpack(packed Packed) jsonx.Value { return tx.unpack(packed) }

// AppendUnpacked unpacks JSON onto the end of text. It stops after the first long string that makes text reach a
// length, and returns the rest, which a later transaction can unpack as long as its conversation is stored.
func (tx *Tx) AppendUnpacked(text []byte, packed Packed, length int) (longer []byte, rest Packed) {
	for {
		_, hash, after := cutAtBlob(packed)
		if hash == nil {
			return append(text, packed...), nil
		}
		throughBlob := packed[:len(packed)-len(after)]
		text = append(text, tx.unpack(throughBlob)...)
		if len(text) >= length {
			return text, after
		}
		packed = after
	}
}
