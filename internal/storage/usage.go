package storage

import (
	"fmt"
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

// UsageQuery picks calls, and says how they are grouped.
type UsageQuery struct {
	Scope Scope
	// Since and Until bound the time at which a call started. Until is exclusive, and a zero time sets no bound.
	Since, Until time.Time
	// ByDay, ByModel and ByConversation may be combined.
	ByDay, ByModel, ByConversation bool
}

// UsageRow is the totals of one group of calls. What the query does not group by is left empty.
type UsageRow struct {
	// Day is in UTC, as in 2026-03-01.
	Day   string
	Model string
	// Conversation is a conversation's id.
	Conversation string
	Totals       Totals
}

const microsPerDay = int64(24 * time.Hour / time.Microsecond)

// Usage returns a row for each group that has calls, in no particular order.
func (tx *Tx) Usage(q UsageQuery) []UsageRow {
	var w where
	w.seenBy(q.Scope)
	w.during("started_at", q.Since, q.Until)
	statement := "SELECT " + q.groupColumns() + ", " + sumColumns + " FROM agx_calls" + w.clause() + " GROUP BY 1, 2, 3"

	var rows []UsageRow
	var row UsageRow
	var days int64
	var s sums
	destinations := append([]any{&days, &row.Model, &row.Conversation}, s.destinations()...)
	tx.query(statement, w.args...).each(destinations, func() {
		if q.ByDay {
			row.Day = Time(days * microsPerDay).Format(time.DateOnly)
		}
		row.Totals = tx.toTotals(s)
		rows = append(rows, row)
	})
	return rows
}

// groupColumns returns three columns: the days since 1970, the model and the conversation's id. One that is not
// grouped by is a constant, which splits no group, so every query has rows of the same shape.
func (q UsageQuery) groupColumns() string {
	day := "0"
	if q.ByDay {
		day = fmt.Sprintf("started_at / %d", microsPerDay)
	}
	model := "''"
	if q.ByModel {
		model = "model"
	}
	conversation := "''"
	if q.ByConversation {
		conversation = "(SELECT c.id FROM agx_conversations c WHERE c.seq = conversation)"
	}
	return day + ", " + model + ", " + conversation
}
