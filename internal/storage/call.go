package storage

import (
	"iter"
	"math"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Call is a call to a provider as it is stored: its JSON, and beside that its line in the ledger.
type Call struct {
	// ID is empty on a call that version 1 stored.
	ID        string
	StartedAt time.Time
	Model     string
	// Key is the id of the API key that made it, and Team that of the run. Either may be empty.
	Key, Team string
	Metadata  map[string]string
	// Totals is what store.Call.Totals returns for this call.
	Totals Totals
	// Body is the JSON of the store.Call.
	Body jsonx.Value
}

// InsertCall adds a call to a conversation that is saved. Only the conversation's Seq and Owner are read.
func (tx *Tx) InsertCall(c *Conversation, call Call) {
	tx.insertLedgerRow(c.Seq, c.Owner, call, tx.pack(c.Seq, call.Body))
}

// HasCall reports whether the ledger has a call. It tells a writer whether a commit whose answer was lost went through.
func (tx *Tx) HasCall(startedAt time.Time, id string) bool {
	const statement = "SELECT 1 FROM agx_calls WHERE started_at = $1 AND id = $2"
	return tx.query(statement, startedAt.UnixMicro(), Clean(id)).exists()
}

// Calls returns the JSON of a conversation's calls, oldest first.
func (tx *Tx) Calls(c *Conversation) []jsonx.Value {
	return tx.query("SELECT body FROM agx_calls WHERE conversation = $1 ORDER BY seq", c.Seq).bodies()
}

// NewestCalls yields the JSON of a conversation's calls, the newest first. Each is read only when it is
// asked for, as the first is usually enough.
func (tx *Tx) NewestCalls(c *Conversation) iter.Seq[jsonx.Value] {
	return func(yield func(jsonx.Value) bool) {
		const previous = "SELECT seq FROM agx_calls WHERE conversation = $1 AND seq < $2 ORDER BY seq DESC LIMIT 1"
		seq := int64(math.MaxInt64)
		for {
			found := tx.query(previous, c.Seq, seq).row(&seq)
			if !found {
				return
			}
			bodies := tx.query("SELECT body FROM agx_calls WHERE seq = $1", seq).bodies()
			if len(bodies) == 0 || !yield(bodies[0]) {
				return
			}
		}
	}
}

// LastModel returns the model of a conversation's last call, or its own Model if it has no calls.
func (tx *Tx) LastModel(c *Conversation) string {
	model := c.Model
	tx.query("SELECT model FROM agx_calls WHERE conversation = $1 ORDER BY seq DESC LIMIT 1", c.Seq).row(&model)
	return model
}
