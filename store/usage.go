package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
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
	// ByProvider groups calls by the name under which the client knew their provider.
	ByProvider Grouping = "provider"
	// ByConversation groups calls by the conversation that they are stored in, or were until it was deleted.
	ByConversation Grouping = "conversation"
	// ByOwner groups calls by their owner.
	ByOwner Grouping = "owner"
	// ByKey groups calls by the id of the server's API key that they were made with.
	ByKey Grouping = "key"
	// ByTeam groups calls by the team of the run that made them.
	ByTeam Grouping = "team"
)

const metadataPrefix = "metadata."

// ByMetadata groups calls by the value that their request's metadata has under a key. It is spelt metadata.KEY, and a
// report can have one such grouping.
func ByMetadata(key string) Grouping { return Grouping(metadataPrefix + key) }

// UsageQuery asks for a usage report. The zero UsageQuery asks for all calls, by day.
type UsageQuery struct {
	// By may combine groupings, in any order. The default is ByDay.
	By []Grouping
	// Since and Until bound the time at which a call started. Since is inclusive, Until is exclusive, and a zero time
	// sets no bound.
	Since, Until time.Time
	// Owner, Key and Team each pick only the calls that have it, unless it is empty. Key is a key's id.
	Owner, Key, Team string
	// Metadata picks the calls whose request's metadata had all of these values.
	Metadata map[string]string
}

// UsageRow is the totals of one group of calls. Of the fields before Totals, only those that the report is grouped by
// are set. Calls that have no such thing, as those of no team, form a group where it is empty.
type UsageRow struct {
	// Day is in UTC, as in 2026-03-01.
	Day string `json:"day,omitzero"`
	// Model is the name that the calls were sent to, without its provider.
	Model string `json:"model,omitzero"`
	// Provider is the name under which the client knew the provider.
	Provider string `json:"provider,omitzero"`
	// Conversation is a conversation's id.
	Conversation string `json:"conversation,omitzero"`
	// Owner is as given to [Store.As].
	Owner string `json:"owner,omitzero"`
	// Key is an API key's id.
	Key string `json:"key,omitzero"`
	// Team is a team's name.
	Team string `json:"team,omitzero"`
	// Metadata is the value under the key that was given to [ByMetadata].
	Metadata string `json:"metadata,omitzero"`
	Totals
}

// UsageReport is what [Store.Usage] returns.
type UsageReport struct {
	// Rows has a row for each group with calls, in the order of UsageRow's fields. It may be empty, but is not nil.
	Rows []UsageRow `json:"rows"`
	// Total is the sum of the rows.
	Total Totals `json:"total"`
}

// Usage adds up the calls of a period, those of agents' runs included. It reads the ledger, which keeps the
// calls of a conversation that was deleted. An unknown grouping gives an error of kind invalid_input.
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
		report.Rows[i] = UsageRow{
			Day:          group.Day,
			Model:        group.Model,
			Provider:     group.Provider,
			Conversation: group.Conversation,
			Owner:        group.Owner,
			Key:          group.Key,
			Team:         group.Team,
			Metadata:     group.Metadata,
			Totals:       totals,
		}
		report.Total = report.Total.Add(totals)
	}
	slices.SortFunc(report.Rows, compareRows) // here and not in SQL, where the engines order text differently
	return report, nil
}

func compareRows(a, b UsageRow) int {
	return cmp.Or(
		cmp.Compare(a.Day, b.Day),
		cmp.Compare(a.Model, b.Model),
		cmp.Compare(a.Provider, b.Provider),
		cmp.Compare(a.Conversation, b.Conversation),
		cmp.Compare(a.Owner, b.Owner),
		cmp.Compare(a.Key, b.Key),
		cmp.Compare(a.Team, b.Team),
		cmp.Compare(a.Metadata, b.Metadata),
	)
}

// parse checks the query, and returns it as package storage takes it.
func (q UsageQuery) parse() (storage.UsageQuery, error) {
	query := storage.UsageQuery{
		Since:    q.Since,
		Until:    q.Until,
		Owner:    q.Owner,
		Key:      q.Key,
		Team:     q.Team,
		Metadata: q.Metadata,
		ByDay:    len(q.By) == 0,
	}
	for _, by := range q.By {
		switch by {
		case ByDay:
			query.ByDay = true
		case ByModel:
			query.ByModel = true
		case ByProvider:
			query.ByProvider = true
		case ByConversation:
			query.ByConversation = true
		case ByOwner:
			query.ByOwner = true
		case ByKey:
			query.ByKey = true
		case ByTeam:
			query.ByTeam = true
		default:
			key, isMetadata := strings.CutPrefix(string(by), metadataPrefix)
			if !isMetadata || key == "" {
				return query, errs.Invalid("",
					"usage is by day, model, provider, conversation, owner, key, team or metadata.KEY, not %q", by)
			}
			if query.ByMetadata != "" && query.ByMetadata != key {
				return query, errs.Invalid("", "usage can be grouped by only one key of the metadata")
			}
			query.ByMetadata = key
		}
	}
	return query, nil
}
