package store

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
)

// maxCallDollars keeps an imported cost from overflowing the database's sums, which would fail every report.
const maxCallDollars = 10_000_000

// incoming is a conversation that was read for import and checked. Its JSON keeps its bytes.
type incoming struct {
	conversation  storage.Conversation
	messages      []storage.Message
	bodies, calls []jsonx.Value
	callRows      []storage.Call
	runs          []incomingRun

	line    int
	outcome outcome
	err     error
}

type incomingRun struct {
	storage.Run
	journal []jsonx.Value
}

// exported is a line of an export.
type exported struct {
	Version   int           `json:"version"`
	ID        string        `json:"id"`
	Owner     string        `json:"owner"`
	Title     string        `json:"title"`
	CreatedAt time.Time     `json:"created_at"`
	UpdatedAt time.Time     `json:"updated_at"`
	Messages  []jsonx.Value `json:"messages"`
	Calls     []jsonx.Value `json:"calls"`
	Runs      []struct {
		ID        string        `json:"id"`
		Team      string        `json:"team"`
		Status    string        `json:"status"`
		CreatedAt time.Time     `json:"created_at"`
		UpdatedAt time.Time     `json:"updated_at"`
		Journal   []jsonx.Value `json:"journal"`
	} `json:"runs"`
}

func explain(err error) error {
	fault := jsonx.Explain(err)
	return errors.New(strings.TrimPrefix(fault.Path+": "+fault.Problem, ": "))
}

func readIncoming(text jsonx.Value, scope storage.Scope) (*incoming, error) {
	if !text.Valid() {
		return nil, fmt.Errorf("not JSON: %w", explain(cmp.Or(jsonx.Unmarshal(text, new(jsonx.Value)), errors.New("invalid"))))
	}
	if textx.FirstInvalid(text) >= 0 {
		return nil, errors.New("not UTF-8 or UTF-16")
	}
	if depth, _ := text.Measure(); depth > 300 { // a request's limit, and the levels that an export adds
		return nil, errors.New("nested more than 300 deep")
	}
	text = jsonx.Minify(text)
	var line exported
	var details jsonx.Value
	var err error
	switch version := text.Get("version"); {
	case version.Count() > exportVersion:
		return nil, fmt.Errorf("a newer AGX wrote it, in version %s; this one reads up to %d", version, exportVersion)
	case version != nil && version.Count() < 1:
		return nil, fmt.Errorf("version: expected a number from 1 to %d", exportVersion)
	case version != nil:
		if err = jsonx.Unmarshal(text, &line); err != nil {
			err = explain(err)
		}
		details = text.Without(jsonx.KeysOf[exported]()...)
	default:
		line, err = fromResponse(text, scope.Owner)
	}
	if err != nil {
		return nil, err
	}
	if scope.Restricted {
		line.Owner = scope.Owner
	}
	return line.check(details)
}

// fromResponse makes a conversation of a response. Its id comes from its content, since msg_id is not unique.
func fromResponse(text jsonx.Value, owner string) (exported, error) {
	if text.Get("role") == nil && text.Get("embeddings") == nil && (text.Get("messages") == nil || text.Get("usage") == nil) {
		return exported{}, errors.New("neither a line of an export nor a response")
	}
	var res agx.Response
	if err := jsonx.Unmarshal(text, &res); err != nil {
		return exported{}, explain(err)
	}
	line := exported{ID: ids.Derived(append([]byte(owner), text...)), CreatedAt: time.Now()}
	if res.Type == agx.TypeTranscription {
		line.Messages = []jsonx.Value{text}
		return line, nil
	}
	for _, message := range text.Get("messages").Items() {
		line.Messages = append(line.Messages, message)
	}
	call := Call{
		StartedAt: time.Unix(res.Object.CreatedAt, 0).UTC(), Type: cmp.Or(res.Type, agx.TypeText), Provider: res.Object.Provider,
		Model:  cmp.Or(jsonx.Value(res.RequestParams).Get("model").Text(), res.Object.Model),
		Status: cmp.Or(res.Object.Status, agx.StatusCompleted), Usage: res.Usage, Cost: res.Cost, Simulated: res.Warned(agx.WarnSimulated),
	}
	body, err := call.MarshalJSON()
	if err != nil {
		return exported{}, fmt.Errorf("response_object.created_at: %d is not a time in seconds", res.Object.CreatedAt)
	}
	line.Title, line.Calls = storage.Title(res.Text()), []jsonx.Value{withResponse(body, text)}
	return line, nil
}

func checkID(what, id string) error {
	if id == "" || len(id) > 128 || strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) || r == '/' }) {
		return fmt.Errorf("%s: %q is not 1 to 128 printable characters with no space or slash", what, textx.Excerpt(id, 40))
	}
	return nil
}

// checkTimes refuses a time that, once in UTC, an export could not spell.
func checkTimes(path string, created, updated time.Time) error {
	if min(created.UTC().Year(), updated.UTC().Year()) < 0 || max(created.UTC().Year(), updated.UTC().Year()) > 9999 {
		return fmt.Errorf("%screated_at or updated_at: outside the years 0 to 9999", path)
	}
	return nil
}

func (line *exported) check(details jsonx.Value) (*incoming, error) {
	messages, err := storage.Decode(line.Messages)
	if err = cmp.Or(checkID("id", line.ID), checkTimes("", line.CreatedAt, line.UpdatedAt), err); err != nil {
		return nil, err
	}
	if storage.Clean(line.Owner) != line.Owner {
		return nil, errors.New("owner: it holds a NUL")
	}
	calls, err := decodeCalls(line.Calls)
	if err != nil {
		return nil, err
	}
	in := &incoming{conversation: *storage.NewConversation(line.ID, line.Owner), bodies: line.Messages, calls: line.Calls}
	for i, body := range line.Messages {
		if messages[i].Role == "" {
			return nil, fmt.Errorf("messages[%d]: it has no role", i)
		}
		in.messages = append(in.messages, storage.Message{Message: &messages[i], Body: body, Foreign: true})
	}
	for i, call := range calls {
		if line.Calls[i].Kind() != '{' {
			return nil, fmt.Errorf("calls[%d]: expected an object", i)
		}
		if call.Cost != nil && call.Cost.USD.Float64() > maxCallDollars {
			return nil, fmt.Errorf("calls[%d].cost: more than %d dollars", i, maxCallDollars)
		}
		in.callRows = append(in.callRows, call.row(line.Calls[i]))
	}
	c := &in.conversation
	if c.Title, c.Details = storage.Clean(line.Title), details; !line.CreatedAt.IsZero() {
		c.Created, c.Updated = line.CreatedAt.UnixMicro(), cmp.Or(line.UpdatedAt, line.CreatedAt).UnixMicro()
	}
	if n := len(calls); n > 0 {
		c.Model, c.Status = calls[n-1].Model, string(calls[n-1].Status)
	}
	return in, line.checkRuns(in)
}

func (line *exported) checkRuns(in *incoming) error {
	seen := map[[2]string]bool{}
	for i, run := range line.Runs {
		path := fmt.Sprintf("runs[%d].", i)
		if err := cmp.Or(checkID(path+"id", run.ID), checkTimes(path, run.CreatedAt, run.UpdatedAt)); err != nil {
			return err
		}
		if seen[[2]string{run.ID}] || len(run.Journal) == 0 {
			return fmt.Errorf("runs[%d]: its id is repeated, or its journal is empty", i)
		}
		seen[[2]string{run.ID}] = true
		for j, entry := range run.Journal {
			key := [2]string{run.ID, storage.Clean(entry.Get("id").Text())}
			if seen[key] || entry.Get("type").Text() == "" {
				return fmt.Errorf("runs[%d].journal[%d]: an entry needs a type and an id of its own", i, j)
			}
			seen[key] = true
		}
		in.runs = append(in.runs, incomingRun{storage.Run{
			ID: run.ID, Team: run.Team, Status: run.Status, Created: run.CreatedAt.UnixMicro(), Updated: run.UpdatedAt.UnixMicro(),
			Length: len(run.Journal), Imported: true,
		}, run.Journal})
	}
	return nil
}
