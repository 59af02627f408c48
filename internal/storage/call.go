package storage

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Call is a call to a provider as it is stored: its JSON, and beside that its line in the ledger.
type Call struct {
	// ID is empty on a call that version 1 stored.
	ID              string
	StartedAt       time.Time
	Provider, Model string
	// Key is the id of the API key that made it, Run that of its run, and Team the run's. Each may be empty.
	Key, Run, Team string
	Metadata       map[string]string
	// Reply is the key of the cached reply that it gave or got, or empty.
	Reply string
	// Line is the number of the batch's line that it was made for, or 0.
	Line int
	// Totals is what store.Call.Totals returns for this call.
	Totals Totals
	// Body is the JSON of the store.Call.
	Body jsonx.Value
	// Vectors, if it is set, stands for the response's embeddings, which are then an empty list in Body. That spares
	// writing millions of numbers as text, only to read them again.
	Vectors [][]float32
	// OnStored, if it is set, is called once [Tx.InsertCall] has made the call durable. It must not block.
	OnStored func()

	// input is the part of Body that holds a failed request's messages, or nil.
	input jsonx.Value
}

// NewCall returns the row for the JSON of a store.Call. Request is what package sent keeps of the call's request, and
// is added to the JSON unless it is nil.
func NewCall(body, request jsonx.Value, totals Totals) Call {
	call := Call{Totals: totals, Body: body}
	for key, value := range body.Fields() {
		switch string(key) {
		case "id":
			call.ID = value.Text()
		case "started_at":
			call.StartedAt, _ = time.Parse(time.RFC3339Nano, value.Text()) // it was written as a time, or read as one
		case "model":
			call.Model = value.Text()
		case "provider":
			call.Provider = value.Text()
		case "run":
			call.Run = value.Text()
		case "key":
			call.Key = value.Text()
		case "team":
			call.Team = value.Text()
		case "reply_cache_key":
			call.Reply = value.Text()
		case "metadata":
			call.Metadata = ReadMetadata(value)
		case "input":
			call.input = value
		}
	}
	if request != nil {
		unclosed := body[:len(body)-len("}")]
		call.Body = slices.Concat(unclosed, []byte(`,"request":`), request, []byte("}"))
	}
	return call
}

// ReadMetadata returns nil for an empty object. A value that is not a string, which only an import can bring, is given
// as its JSON.
func ReadMetadata(object jsonx.Value) map[string]string {
	var metadata map[string]string
	for key, value := range object.Members() {
		if metadata == nil {
			metadata = map[string]string{}
		}
		metadata[key] = value.TextOrRaw()
	}
	return metadata
}

// InsertCall adds a call to a conversation that is saved. Only the conversation's Seq and Owner are read.
func (tx *Tx) InsertCall(c *Conversation, call Call) {
	tx.insertLedgerRow(c.Seq, c.Owner, call, tx.packCall(c.Seq, call))
	if call.input != nil {
		tx.indexInput(tx.lastCallRow(c), call.input)
	}
	if call.OnStored != nil {
		tx.onCommit(call.OnStored)
	}
}

// lastCallRow returns the row number of a conversation's last call. Having each insert return its own would slow the
// calls that have no use for it.
func (tx *Tx) lastCallRow(c *Conversation) (seq int64) {
	tx.query("SELECT seq FROM agx_calls WHERE conversation = $1 ORDER BY seq DESC LIMIT 1", c.Seq).row(&seq)
	return seq
}

// HasCall reports whether the ledger has a call. It tells a writer whether a commit whose answer was lost went through.
func (tx *Tx) HasCall(startedAt time.Time, id string) bool {
	const statement = "SELECT 1 FROM agx_calls WHERE started_at = $1 AND id = $2"
	return tx.query(statement, startedAt.UnixMicro(), Clean(id)).exists()
}

// callsOf selects the bodies of a conversation's calls, oldest first, without those of a batch's lines.
func (tx *Tx) callsOf(c *Conversation) query {
	return tx.query("SELECT body FROM agx_calls WHERE conversation = $1 AND line = 0 ORDER BY seq", c.Seq)
}

// CountCalls returns how many calls [Tx.Calls] would return.
func (tx *Tx) CountCalls(c *Conversation) (count int) {
	tx.query("SELECT count(*) FROM agx_calls WHERE conversation = $1 AND line = 0", c.Seq).row(&count)
	return count
}

// Calls returns the JSON of a conversation's calls, oldest first, byte for byte as it was inserted.
func (tx *Tx) Calls(c *Conversation) []jsonx.Value {
	return tx.callsOf(c).bodies()
}

// CallsWithoutRequests is [Tx.Calls] with [PackedCall.WithoutRequest] for each.
func (tx *Tx) CallsWithoutRequests(c *Conversation) []jsonx.Value {
	var bodies []jsonx.Value
	for _, packed := range tx.callsOf(c).byteColumn() {
		bodies = append(bodies, tx.packedCall(packed).WithoutRequest())
	}
	return bodies
}

// NewestCalls yields a conversation's calls, the newest first. Each is read only when it is
// asked for, as the first is usually enough.
func (tx *Tx) NewestCalls(c *Conversation) iter.Seq[PackedCall] {
	return func(yield func(PackedCall) bool) {
		const previous = `SELECT seq, body FROM agx_calls WHERE conversation = $1 AND seq < $2 AND line = 0
			ORDER BY seq DESC LIMIT 1`
		seq := int64(math.MaxInt64)
		for {
			var packed []byte
			found := tx.query(previous, c.Seq, seq).row(&seq, &packed)
			if !found || !yield(tx.packedCall(packed)) {
				return
			}
		}
	}
}

// CallRows returns the row numbers of a conversation's calls, by their ids.
func (tx *Tx) CallRows(c *Conversation) map[string]int64 {
	rows := map[string]int64{}
	var id string
	var seq int64
	const statement = "SELECT id, seq FROM agx_calls WHERE conversation = $1 AND id <> '' AND line = 0"
	tx.query(statement, c.Seq).each([]any{&id, &seq}, func() { rows[id] = seq })
	return rows
}

// CallAt returns the call with a row number. If there is none, the result has no keys.
func (tx *Tx) CallAt(seq int64) PackedCall {
	var packed []byte
	tx.query("SELECT body FROM agx_calls WHERE seq = $1", seq).row(&packed)
	return tx.packedCall(packed)
}

// LastModel returns the model of a conversation's last call, or its own Model if it has no calls.
func (tx *Tx) LastModel(c *Conversation) string {
	model := c.Model
	tx.query("SELECT model FROM agx_calls WHERE conversation = $1 ORDER BY seq DESC LIMIT 1", c.Seq).row(&model)
	return model
}
