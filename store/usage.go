package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
)

// Grouping says what the rows of a usage report stand for.
type Grouping string

// The groupings.
const (
	// ByDay groups calls by the day, in UTC, on which they started.
	ByDay Grouping = "day"
	// ByModel groups calls by the name of their model, whatever its provider.
	ByModel Grouping = "model"
	// ByConversation groups calls by the conversation that they are stored in.
	ByConversation Grouping = "conversation"
)

// UsageQuery asks for a usage report. The zero UsageQuery asks for all calls, by day.
type UsageQuery struct {
	// By may combine groupings, in any order. The default is ByDay.
	By []Grouping
	// Since and Until bound the time at which a call started. Since is inclusive, Until is exclusive, and a zero time
	// sets no bound.
	Since, Until time.Time
}

// UsageRow is the totals of one group of calls. Of Day, Model and Conversation, only those that the report is grouped
// by are set.
type UsageRow struct {
	// Day is in UTC, as in 2026-03-01.
	Day string `json:"day,omitzero"`
	// Model is the name that the calls were sent to, without its provider.
	Model string `json:"model,omitzero"`
	// Conversation is a conversation's id.
	Conversation string `json:"conversation,omitzero"`
	Totals
}

// UsageReport is what [Store.Usage] returns.
type UsageReport struct {
	// Rows has a row for each group with calls, in order of day, then model, then conversation. It may be empty, but
	// is not nil.
	Rows []UsageRow `json:"rows"`
	// Total is the sum of the rows.
	Total Totals `json:"total"`
}

// Usage adds up the calls of a period, those of agents' runs included. The calls of a conversation that was deleted
// are no longer counted. An unknown grouping gives an error of kind invalid_input.
func (s *Store) Usage(ctx context.Context, q UsageQuery) (*UsageReport, error) {
	query, err := q.parse()
	if err != nil {
		return nil, err
	}
	query.Scope = s.scope()

	var groups []storage.UsageRow
	err = s.db().Read(ctx, func(tx *storage.Tx) error {
		groups = tx.Usage(query)
		return nil
	})
	if err != nil {
		return nil, err
	}

	report := &UsageReport{Rows: make([]UsageRow, len(groups))}
	for i, group := range groups {
		totals := Totals(group.Totals)
		report.Rows[i] = UsageRow{Day: group.Day, Model: group.Model, Conversation: group.Conversation, Totals: totals}
		report.Total = report.Total.Add(totals)
	}
	slices.SortFunc(report.Rows, compareRows) // here and not in SQL, where the engines order text differently
	return report, nil
}

func compareRows(a, b UsageRow) int {
	return cmp.Or(
		cmp.Compare(a.Day, b.Day),
		cmp.Compare(a.Model, b.Model),
		cmp.Compare(a.Conversation, b.Conversation),
	)
}

// parse checks the query, and returns it as package storage takes it.
func (q UsageQuery) parse() (storage.UsageQuery, error) {
	query := storage.UsageQuery{Since: q.Since, Until: q.Until, ByDay: len(q.By) == 0}
	for _, by := range q.By {
		switch by {
		case ByDay:
			query.ByDay = true
		case ByModel:
			query.ByModel = true
		case ByConversation:
			query.ByConversation = true
		default:
			return query, errs.Invalid("", "usage is by day, model or conversation, not %q", by)
		}
	}
	return query, nil
}
