package storage

import (
	"fmt"
	"strings"
	"time"

	"github.com/agx-framework/agx"
)

// Totals adds up calls. It has the fields of store.Totals, which explains them, so that each converts to the other.
type Totals struct {
	Calls     int
	Failed    int
	Unpriced  int
	Simulated int

	InputTokens              int
	CacheCreationInputTokens int
	CacheReadInputTokens     int
	OutputTokens             int
	ReasoningOutputTokens    int

	USD          agx.USD
	SimulatedUSD agx.USD
}

// sumColumns are the columns that sums.destinations receives. The column simulated is 0 or 1, so multiplying by it
// sorts each cost into the real sum or the simulated one.
const sumColumns = `count(*), coalesce(sum(failed), 0), coalesce(sum(unpriced), 0), coalesce(sum(simulated), 0),
	coalesce(sum(input), 0), coalesce(sum(cache_write), 0), coalesce(sum(cache_read), 0),
	coalesce(sum(output), 0), coalesce(sum(reasoning), 0),
	coalesce(sum(micros * (1 - simulated)), 0), coalesce(sum(picos * (1 - simulated)), 0),
	coalesce(sum(micros * simulated), 0), coalesce(sum(picos * simulated), 0)`

// sums is a Totals whose amounts are still as they are stored.
type sums struct {
	Totals
	spent, simulated money
}

func (s *sums) destinations() []any {
	return []any{
		&s.Calls, &s.Failed, &s.Unpriced, &s.Simulated,
		&s.InputTokens, &s.CacheCreationInputTokens, &s.CacheReadInputTokens,
		&s.OutputTokens, &s.ReasoningOutputTokens,
		&s.spent.micros, &s.spent.picos,
		&s.simulated.micros, &s.simulated.picos,
	}
}

func (tx *Tx) toTotals(s sums) Totals {
	totals := s.Totals
	totals.USD = tx.toUSD(s.spent)
	totals.SimulatedUSD = tx.toUSD(s.simulated)
	return totals
}

// Totals adds up a conversation's calls. Those of the conversation that it was forked from are not among them.
func (tx *Tx) Totals(c *Conversation) Totals {
	var s sums
	tx.query("SELECT "+sumColumns+" FROM agx_calls WHERE conversation = $1", c.Seq).row(s.destinations()...)
	return tx.toTotals(s)
}

// UsageQuery picks calls from the ledger, and says how they are grouped.
type UsageQuery struct {
	Scope Scope
	// Since and Until bound the time at which a call started. Until is exclusive, and a zero time sets no bound.
	Since, Until time.Time
	// Owner, Key and Team pick the calls that have them, if they are set. Metadata picks those that have all of it.
	Owner, Key, Team string
	Metadata         map[string]string

	// The groupings may be combined. ByMetadata is a key of the calls' metadata, or empty.
	ByDay, ByModel, ByProvider, ByConversation, ByOwner, ByKey, ByTeam bool
	ByMetadata                                                         string
}

// UsageRow is the totals of one group of calls. What the query does not group by is left empty.
type UsageRow struct {
	// Day is in UTC, as in 2026-03-01.
	Day string
	// Conversation and Key are ids, and Metadata is the value under the query's ByMetadata.
	Model, Provider, Conversation, Owner, Key, Team, Metadata string

	Totals Totals
}

const microsPerDay = int64(24 * time.Hour / time.Microsecond)

// Usage returns a row for each group that has calls, in no particular order.
func (tx *Tx) Usage(q UsageQuery) []UsageRow {
	var w where
	groups := tx.groupColumns(&w, q)
	tx.pickCalls(&w, q)
	const groupBy = " GROUP BY 1, 2, 3, 4, 5, 6, 7, 8"
	statement := "SELECT " + groups + ", " + sumColumns + " FROM agx_calls" + w.clause() + groupBy

	var rows []UsageRow
	var row UsageRow
	var days int64
	var s sums
	destinations := []any{
		&days, &row.Model, &row.Provider, &row.Conversation, &row.Owner, &row.Key, &row.Team, &row.Metadata,
	}
	tx.query(statement, w.args...).each(append(destinations, s.destinations()...), func() {
		if q.ByDay {
			row.Day = Time(days * microsPerDay).Format(time.DateOnly)
		}
		row.Totals = tx.toTotals(s)
		rows = append(rows, row)
	})
	return rows
}

func (tx *Tx) pickCalls(w *where, q UsageQuery) {
	w.seenBy(q.Scope)
	w.during("started_at", q.Since, q.Until)
	if q.Owner != "" {
		w.seenBy(OwnedBy(q.Owner))
	}
	if q.Key != "" {
		w.and("api_key = ?", Clean(q.Key))
	}
	if q.Team != "" {
		w.and("team = ?", Clean(q.Team))
	}
	for name, value := range q.Metadata {
		w.and(tx.metadataValue(w, name)+" = ?", Clean(value))
	}
}

// groupColumns returns a column for each of UsageRow's first fields, with the day as the days since 1970. One that is
// not grouped by is a constant, which splits no group, so every query has rows of the same shape.
func (tx *Tx) groupColumns(w *where, q UsageQuery) string {
	day := "0"
	if q.ByDay {
		day = fmt.Sprintf("started_at / %d", microsPerDay)
	}
	metadata := "''"
	if q.ByMetadata != "" {
		metadata = "coalesce(" + tx.metadataValue(w, q.ByMetadata) + ", '')"
	}
	textIf := func(wanted bool, column string) string {
		if wanted {
			return column
		}
		return "''"
	}

	const conversationID = "coalesce(former, (SELECT c.id FROM agx_conversations c WHERE c.seq = conversation), '')"
	return strings.Join([]string{
		day,
		textIf(q.ByModel, "model"),
		textIf(q.ByProvider, "provider"),
		textIf(q.ByConversation, conversationID),
		textIf(q.ByOwner, "owner"),
		textIf(q.ByKey, "api_key"),
		textIf(q.ByTeam, "team"),
		metadata,
	}, ", ")
}

// metadataValue returns an expression for one value of a call's metadata. The name is an argument, and never a path.
func (tx *Tx) metadataValue(w *where, name string) string {
	if tx.db.postgres {
		return "(CAST(metadata AS jsonb) ->> CAST(" + w.bind(Clean(name)) + " AS TEXT))"
	}
	return "(SELECT value FROM json_each(metadata) WHERE key = " + w.bind(Clean(name)) + ")"
}
