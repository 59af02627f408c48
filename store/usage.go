package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// Totals adds up calls.
type Totals struct {
	Calls  int `json:"calls"`
	Failed int `json:"failed"`
	// Unpriced counts the calls that were answered and have no known cost, so that USD is too low.
	Unpriced  int `json:"unpriced"`
	Simulated int `json:"simulated"`

	InputTokens              int `json:"input_tokens"`
	CacheCreationInputTokens int `json:"cache_creation_input_tokens"`
	CacheReadInputTokens     int `json:"cache_read_input_tokens"`
	OutputTokens             int `json:"output_tokens"`
	ReasoningOutputTokens    int `json:"reasoning_output_tokens"`

	USD agx.USD `json:"usd"`
	// SimulatedUSD is what the simulated calls would have cost. It is not part of USD.
	SimulatedUSD agx.USD `json:"simulated_usd,omitzero"`
}

// Tokens returns all tokens, in and out.
func (t Totals) Tokens() int {
	return t.InputTokens + t.CacheCreationInputTokens + t.CacheReadInputTokens + t.OutputTokens
}

// Add returns the sum of two totals.
func (t Totals) Add(u Totals) Totals {
	return Totals{
		t.Calls + u.Calls, t.Failed + u.Failed, t.Unpriced + u.Unpriced, t.Simulated + u.Simulated,
		t.InputTokens + u.InputTokens, t.CacheCreationInputTokens + u.CacheCreationInputTokens, t.CacheReadInputTokens + u.CacheReadInputTokens,
		t.OutputTokens + u.OutputTokens, t.ReasoningOutputTokens + u.ReasoningOutputTokens, t.USD.Add(u.USD), t.SimulatedUSD.Add(u.SimulatedUSD),
	}
}

// Totals returns the totals of this call alone.
func (c Call) Totals() Totals {
	u := c.Usage
	t := Totals{
		Calls: 1, Failed: storage.Flag(c.Status == agx.StatusFailed), Simulated: storage.Flag(c.Simulated),
		Unpriced:    storage.Flag(c.Response != nil && c.Cost == nil && !c.Simulated),
		InputTokens: u.InputTokens, CacheCreationInputTokens: u.CacheCreationInputTokens, CacheReadInputTokens: u.CacheReadInputTokens,
		OutputTokens: u.OutputTokens, ReasoningOutputTokens: u.ReasoningOutputTokens,
	}
	if c.Cost != nil && c.Simulated {
		t.SimulatedUSD = c.Cost.USD
	} else if c.Cost != nil {
		t.USD = c.Cost.USD
	}
	return t
}

const sumColumns = `count(*), coalesce(sum(failed), 0), coalesce(sum(unpriced), 0), coalesce(sum(simulated), 0),
	coalesce(sum(input), 0), coalesce(sum(cache_write), 0), coalesce(sum(cache_read), 0), coalesce(sum(output), 0), coalesce(sum(reasoning), 0),
	coalesce(sum(micros * (1 - simulated)), 0), coalesce(sum(picos * (1 - simulated)), 0), coalesce(sum(micros * simulated), 0), coalesce(sum(picos * simulated), 0)`

// sums receives sumColumns.
type sums struct {
	Totals
	money [4]int64
}

func (s *sums) fields() []any {
	return []any{
		&s.Calls, &s.Failed, &s.Unpriced, &s.Simulated, &s.InputTokens, &s.CacheCreationInputTokens, &s.CacheReadInputTokens,
		&s.OutputTokens, &s.ReasoningOutputTokens, &s.money[0], &s.money[1], &s.money[2], &s.money[3],
	}
}

func (s *sums) totals() Totals {
	s.USD, s.SimulatedUSD = storage.JoinUSD(s.money[0], s.money[1]), storage.JoinUSD(s.money[2], s.money[3])
	return s.Totals
}

// Grouping says what the rows of a usage report stand for.
type Grouping string

// The groupings. Days are in UTC.
const (
	ByDay          Grouping = "day"
	ByModel        Grouping = "model"
	ByConversation Grouping = "conversation"
)

// UsageQuery asks for a usage report.
type UsageQuery struct {
	// By may combine groupings. The default is ByDay.
	By           []Grouping
	Since, Until time.Time
}

// UsageRow is a row of a report. Only the fields that it is grouped by are set.
type UsageRow struct {
	Day          string `json:"day,omitzero"`
	Model        string `json:"model,omitzero"`
	Conversation string `json:"conversation,omitzero"`
	Totals
}

// UsageReport holds rows in the order of their day, model and conversation, and their sum.
type UsageReport struct {
	Rows  []UsageRow `json:"rows"`
	Total Totals     `json:"total"`
}

const microsPerDay = 24 * 60 * 60 * 1_000_000

// Usage adds up the calls of a period.
func (s *Store) Usage(ctx context.Context, q UsageQuery) (*UsageReport, error) {
	day, model, conversation := "0", "''", "''"
	if len(q.By) == 0 {
		q.By = []Grouping{ByDay}
	}
	for _, by := range q.By {
		switch by {
		case ByDay:
			day = "started_at / " + strconv.FormatInt(microsPerDay, 10)
		case ByModel:
			model = "model"
		case ByConversation:
			conversation = "(SELECT c.id FROM agx_conversations c WHERE c.seq = conversation)"
		default:
			return nil, invalid("usage is by day, model or conversation, not %q", by)
		}
	}
	where := new(storage.Where)
	where.Owned(s.scope(), "owner")
	where.During("started_at", q.Since, q.Until)
	query := "SELECT " + day + ", " + model + ", " + conversation + ", " + sumColumns + " FROM agx_calls" + where.String() + " GROUP BY 1, 2, 3"
	var report *UsageReport
	err := s.db().Read(ctx, func(tx *storage.Tx) error {
		report = &UsageReport{Rows: []UsageRow{}}
		var row UsageRow
		var days int64
		var sums sums
		tx.Query(query, where.Args...).Each(func() {
			if row.Totals = sums.totals(); slices.Contains(q.By, ByDay) {
				row.Day = storage.Time(days * microsPerDay).Format(time.DateOnly)
			}
			report.Rows, report.Total = append(report.Rows, row), report.Total.Add(row.Totals)
		}, append([]any{&days, &row.Model, &row.Conversation}, sums.fields()...)...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(report.Rows, func(a, b UsageRow) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Conversation, b.Conversation))
	})
	return report, nil
}
