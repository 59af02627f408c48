package storage

// Packed is JSON as it is stored, with a hash in the place of each long string: see blob.go. It may be joined with
// other JSON, packed or not.
type Packed []byte

// PackedMessages returns all of a conversation's messages, inherited or its own.
func (tx *Tx) PackedMessages(c *Conversation) []Packed {
	if c.inherited == 0 { // fast path: no ancestor has a share
		return tx.query("SELECT body FROM agx_messages WHERE conversation = $1 ORDER BY position", c.Seq).packed()
	}
	const all = withLineage + `SELECT m.body FROM lineage l CROSS JOIN agx_messages m
		WHERE m.conversation = l.seq AND m.position < l.upto ORDER BY m.position`
	return tx.query(all, c.Seq, c.Length).packed()
}

// PackedEntries returns all of a run's journal.
func (tx *Tx) PackedEntries(r *Run) []Packed {
	return tx.query("SELECT body FROM agx_entries WHERE run = $1 ORDER BY number", r.Seq).packed()
}

// packed returns the values of the query's only column.
func (q query) packed() []Packed {
	var bodies []Packed
	var body []byte // each scan makes a new slice
	q.each([]any{&body}, func() { bodies = append(bodies, body) })
	return bodies
}

// AppendUnpacked unpacks JSON onto the end of text. It stops after the first long string that makes text reach a
// length, and returns the rest, which a later transaction can unpack as long as its conversation is stored.
func (tx *Tx) AppendUnpacked(text []byte, packed Packed, length int) (longer []byte, rest Packed) {
	for {
		plain, hash, after := cutAtBlob(packed)
		text = append(text, plain...)
		if hash == nil {
			return text, nil
		}
		text = append(text, tx.blob(hash)...)
		if len(text) >= length {
			return text, after
		}
		packed = after
	}
}
