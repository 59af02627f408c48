package store

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	// maxCallDollars keeps an imported cost from overflowing the database's sums, which would fail every report.
	maxCallDollars = 10_000_000
	// maxIDBytes bounds an imported id, and quotedIDLength how much of a bad one an error shows.
	maxIDBytes     = 128
	quotedIDLength = 40
	// lastYear is the last that RFC 3339 can spell.
	lastYear = 9999
)

// incoming is a conversation that has been read and checked, as the rows that would store it.
type incoming struct {
	conversation storage.Conversation
	messages     []storage.Message
	calls        []storage.Call
	runs         []incomingRun
	// messageBodies and callBodies are the JSON of messages and calls, for comparing with what is stored.
	messageBodies, callBodies []jsonx.Value
}

// newIncoming checks a line for all that would fail a statement, or a later read or export, and makes its rows.
func newIncoming(line *exported, details jsonx.Value) (*incoming, error) {
	conversation, err := conversationRow(line, details)
	if err != nil {
		return nil, err
	}
	messages, err := messageRows(line.Messages)
	if err != nil {
		return nil, err
	}
	calls, err := decodeCalls(line.Calls)
	if err != nil {
		return nil, err
	}
	checkedCalls, err := callRows(calls, line.Calls)
	if err != nil {
		return nil, err
	}
	runs, err := runRows(line.Runs)
	if err != nil {
		return nil, err
	}

	if len(calls) > 0 {
		last := calls[len(calls)-1]
		conversation.Model = last.Model
		conversation.Status = string(last.Status)
	}
	return &incoming{
		conversation:  *conversation,
		messages:      messages,
		calls:         checkedCalls,
		runs:          runs,
		messageBodies: line.Messages,
		callBodies:    line.Calls,
	}, nil
}

func conversationRow(line *exported, details jsonx.Value) (*storage.Conversation, error) {
	if err := checkID(line.ID); err != nil {
		return nil, err
	}
	if err := checkTimes(line.CreatedAt, line.UpdatedAt); err != nil {
		return nil, err
	}
	if storage.Clean(line.Owner) != line.Owner {
		return nil, errors.New("owner: it holds a NUL")
	}

	c := storage.NewConversation(line.ID, line.Owner)
	c.Title = storage.Clean(line.Title)
	c.Details = details
	if !line.CreatedAt.IsZero() {
		c.Created = line.CreatedAt.UnixMicro()
		c.Updated = cmp.Or(line.UpdatedAt, line.CreatedAt).UnixMicro()
	}
	return c, nil
}

func messageRows(bodies []jsonx.Value) ([]storage.Message, error) {
	messages, err := storage.Decode(bodies)
	if err != nil {
		return nil, err
	}
	rows := make([]storage.Message, len(messages))
	for i := range messages {
		if messages[i].Role == "" {
			return nil, fmt.Errorf("messages[%d]: it has no role", i)
		}
		rows[i] = storage.Message{Message: &messages[i], Body: bodies[i], Foreign: true}
	}
	return rows, nil
}

func callRows(calls []Call, bodies []jsonx.Value) ([]storage.Call, error) {
	rows := make([]storage.Call, len(calls))
	for i, call := range calls {
		if bodies[i].Kind() != '{' { // null decodes without an error
			return nil, fmt.Errorf("calls[%d]: expected an object", i)
		}
		if call.Cost != nil && call.Cost.USD.Float64() > maxCallDollars {
			return nil, fmt.Errorf("calls[%d].cost: more than %d dollars", i, maxCallDollars)
		}
		rows[i] = call.row(bodies[i])
	}
	return rows, nil
}

func runRows(runs []exportedRun) ([]incomingRun, error) {
	rows := make([]incomingRun, len(runs))
	seen := map[string]bool{}
	for i, run := range runs {
		if err := cmp.Or(checkID(run.ID), checkTimes(run.CreatedAt, run.UpdatedAt)); err != nil {
			return nil, fmt.Errorf("runs[%d].%w", i, err)
		}
		if seen[run.ID] || len(run.Journal) == 0 {
			return nil, fmt.Errorf("runs[%d]: its id is repeated, or its journal is empty", i)
		}
		seen[run.ID] = true
		if err := checkJournal(run.Journal); err != nil {
			return nil, fmt.Errorf("runs[%d].%w", i, err)
		}

		rows[i].journal = run.Journal
		rows[i].row = storage.Run{
			ID:       run.ID,
			Team:     run.Team,
			Status:   run.Status,
			Created:  run.CreatedAt.UnixMicro(),
			Updated:  run.UpdatedAt.UnixMicro(),
			Length:   len(run.Journal),
			History:  run.Journal[0].Get("history").Count(),
			Imported: true,
		}
	}
	return rows, nil
}

// checkJournal refuses an entry whose id is taken, since storing it would be skipped and leave a gap in the journal.
func checkJournal(journal []jsonx.Value) error {
	seen := map[string]bool{}
	for i, entry := range journal {
		id := storage.Clean(entry.Get("id").Text())
		if id == "" || seen[id] || entry.Get("type").Text() == "" {
			return fmt.Errorf("journal[%d]: an entry needs a type and an id of its own", i)
		}
		seen[id] = true
	}
	return nil
}

// checkID refuses an id that could not stand in a URL's path or on a command line.
func checkID(id string) error {
	isAwkward := func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) || r == '/' }
	if id == "" || len(id) > maxIDBytes || strings.ContainsFunc(id, isAwkward) {
		const format = "id: %q is not 1 to %d printable characters with no space or slash"
		return fmt.Errorf(format, textx.Excerpt(id, quotedIDLength), maxIDBytes)
	}
	return nil
}

// checkTimes refuses a time that, once in UTC, an export could not spell.
func checkTimes(created, updated time.Time) error {
	for _, at := range []time.Time{created, updated} {
		if year := at.UTC().Year(); year < 0 || year > lastYear {
			return fmt.Errorf("created_at or updated_at: outside the years 0 to %d", lastYear)
		}
	}
	return nil
}
