package storage

import (
	"database/sql"
	"maps"
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
)

// The ledger is the table of calls less their bodies. No call ever leaves it. A row whose conversation is gone, or
// was never stored, has noConversation and an empty body. usage.go adds the rows up, and import.go gives one its
// content back.

const noConversation = 0

// maxTokens bounds each count that is stored, so that a provider's nonsense cannot overflow the sums of every report.
const maxTokens = 1 << 40

func boundedTokens(count int) int64 { return min(max(int64(count), 0), maxTokens) }

func (tx *Tx) insertLedgerRow(conversation int64, owner string, call Call, packedBody []byte) {
	const statement = `INSERT INTO agx_calls (conversation, owner, id, started_at, model, api_key, team, metadata,
		failed, unpriced, simulated, input, cache_write, cache_read, output, reasoning, micros, picos, body, provider, run,
		line, reply, searchable)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22,
		$23, 1)`
	t := call.Totals
	cost := tx.toMoney(t.USD.Add(t.SimulatedUSD)) // one of them is 0, and the column simulated says which
	reply := sql.NullString{String: Clean(call.Reply), Valid: call.Reply != "" && conversation != noConversation}
	tx.exec(statement,
		conversation, owner, Clean(call.ID), call.StartedAt.UnixMicro(), Clean(call.Model),
		Clean(call.Key), Clean(call.Team), metadataColumn(call.Metadata),
		t.Failed, t.Unpriced, t.Simulated,
		boundedTokens(t.InputTokens), boundedTokens(t.CacheCreationInputTokens), boundedTokens(t.CacheReadInputTokens),
		boundedTokens(t.OutputTokens), boundedTokens(t.ReasoningOutputTokens),
		cost.micros, cost.picos, packedBody, Clean(call.Provider), Clean(call.Run), call.Line, reply)
}

// The ledger is never pruned, so it takes only metadata that has the size of labels. The call itself keeps all of it.
const (
	maxLabelBytes  = 512
	maxLabelsBytes = 8 << 10
)

// metadataColumn returns JSON that both engines' functions can read, which PostgreSQL's cannot with a NUL in it.
func metadataColumn(metadata map[string]string) sql.NullString {
	if len(metadata) == 0 {
		return sql.NullString{}
	}
	var w jsonx.Writer
	w.Open('{')
	for _, name := range slices.Sorted(maps.Keys(metadata)) {
		if len(name) <= maxLabelBytes && len(metadata[name]) <= maxLabelBytes && len(w.Buf) < maxLabelsBytes {
			w.Field(Clean(name), Clean(metadata[name]))
		}
	}
	return sql.NullString{String: string(w.Close('}').Buf), Valid: true}
}

// KeepSpend puts calls whose content cannot be stored in the ledger, unless they are there. It does not wait for that.
func (db *DB) KeepSpend(owner string, calls []Call) {
	if len(calls) == 0 {
		return
	}
	db.WriteLater(func(tx *Tx) error {
		tx.InsertSpend(owner, calls)
		return nil
	})
}

// InsertSpend is [DB.KeepSpend] within a transaction. It takes the calls' replies out of the reply cache, since they
// have no conversation whose deletion would.
func (tx *Tx) InsertSpend(owner string, calls []Call) {
	for _, call := range calls {
		if !tx.HasCall(call.StartedAt, call.ID) {
			tx.insertLedgerRow(noConversation, Clean(owner), call, []byte{})
			tx.uncacheReplyOf(owner, call)
		}
	}
}

// keepOnlySpend removes the content of a conversation's calls, and leaves them in the ledger.
func (tx *Tx) keepOnlySpend(c *Conversation) {
	const statement = `UPDATE agx_calls SET conversation = $2, former = $3, body = $4, reply = NULL
		WHERE conversation = $1`
	tx.exec(statement, c.Seq, noConversation, c.ID, []byte{})
}
