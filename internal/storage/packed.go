package storage

import (
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Packed is JSON as it is stored, with a hash in the place of each long string: see blob.go. Plain JSON is also
// packed JSON, so the two may be joined.
type Packed []byte

// PackedMessages returns at most limit of a conversation's first messages, inherited or its own.
func (tx *Tx) PackedMessages(c *Conversation, limit int) []Packed {
	return tx.messagesBetween(c, 0, limit).packed()
}

// PackedCalls returns a conversation's calls, oldest first.
func (tx *Tx) PackedCalls(c *Conversation) []Packed { return tx.callsOf(c).packed() }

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

// AppendUnpacked unpacks the parts of some JSON onto the end of text, until that reaches a length. It returns the rest,
// which a later transaction can unpack as long as its conversation is stored. Parts is not changed.
func (tx *Tx) AppendUnpacked(text []byte, parts []Packed, length int) (longer []byte, rest []Packed) {
	for i, part := range parts {
		if len(text) >= length {
			return text, parts[i:]
		}
		for len(part) > 0 {
			plain, hash, after := cutAtBlob(part)
			text = append(text, plain...)
			if hash != nil {
				text = tx.appendBlob(text, hash)
			}
			part = after
			if len(part) > 0 && len(text) >= length {
				return text, slices.Concat([]Packed{part}, parts[i+1:])
			}
		}
	}
	return text, nil
}
