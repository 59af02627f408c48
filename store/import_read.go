package store

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
)

// maxImportDepth bounds the nesting of a line: that of a stored message, and the levels that an export puts round it.
const maxImportDepth = limit.Depth + 44

// exported is a line of an export. Messages, calls and entries keep their bytes, which are what is stored.
type exported struct {
	Version   int           `json:"version"`
	ID        string        `json:"id"`
	Owner     string        `json:"owner"`
	Title     string        `json:"title"`
	CreatedAt time.Time     `json:"created_at"`
	UpdatedAt time.Time     `json:"updated_at"`
	Messages  []jsonx.Value `json:"messages"`
	Calls     []jsonx.Value `json:"calls"`
	Runs      []exportedRun `json:"runs"`
}

type exportedRun struct {
	ID        string        `json:"id"`
	Team      string        `json:"team"`
	Status    string        `json:"status"`
	CreatedAt time.Time     `json:"created_at"`
	UpdatedAt time.Time     `json:"updated_at"`
	Journal   []jsonx.Value `json:"journal"`
}

// readIncoming turns a value of the input into a conversation, or says what is wrong with it.
func readIncoming(text jsonx.Value, scope storage.Scope) (*incoming, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}

	var line exported
	var details jsonx.Value
	var err error
	if text.Get("version") != nil {
		line, details, err = readExported(text)
	} else {
		line, err = readResponse(jsonx.Minify(text), scope.Owner)
	}
	if err != nil {
		return nil, err
	}

	if scope.Restricted {
		line.Owner = scope.Owner
	}
	return newIncoming(&line, details)
}

func checkText(text jsonx.Value) error {
	if !text.Valid() {
		err := jsonx.Unmarshal(text, new(jsonx.Value)) // only to learn where it goes wrong
		if err == nil {
			return errors.New("not JSON: invalid")
		}
		return fmt.Errorf("not JSON: %w", explain(err))
	}
	if textx.FirstInvalid(text) >= 0 {
		return errors.New("not UTF-8 or UTF-16")
	}
	if depth, _ := text.Measure(); depth > maxImportDepth {
		return fmt.Errorf("nested more than %d deep", maxImportDepth)
	}
	return nil
}

// explain puts an error of the JSON library in a user's words, after its place if it has one.
func explain(err error) error {
	fault := jsonx.Explain(err)
	if fault.Path == "" {
		return errors.New(fault.Problem)
	}
	return fmt.Errorf("%s: %s", fault.Path, fault.Problem)
}

// readExported reads a line of an export. The details are an object with its other keys, known or not.
func readExported(text jsonx.Value) (line exported, details jsonx.Value, err error) {
	version := text.Get("version")
	if version.Count() > exportVersion {
		const format = "a newer AGX wrote it, in version %s; this one reads up to %d"
		return exported{}, nil, fmt.Errorf(format, version, exportVersion)
	}
	if version.Count() < 1 {
		return exported{}, nil, fmt.Errorf("version: expected a number from 1 to %d", exportVersion)
	}

	if err := jsonx.Unmarshal(text, &line); err != nil {
		return exported{}, nil, explain(err)
	}
	details = text.Without(jsonx.KeysOf[exported]()...)

	// Minifying the whole line at once would take two more copies of it.
	minifyEach(line.Messages)
	minifyEach(line.Calls)
	for _, run := range line.Runs {
		minifyEach(run.Journal)
	}
	return line, details, nil
}

func minifyEach(bodies []jsonx.Value) {
	for i, body := range bodies {
		bodies[i] = jsonx.Minify(body)
	}
}

// readResponse returns the line that an export would have for a conversation of one response.
func readResponse(text jsonx.Value, owner string) (exported, error) {
	if !looksLikeResponse(text) {
		return exported{}, errors.New("neither a line of an export nor a response")
	}
	var res agx.Response
	if err := jsonx.Unmarshal(text, &res); err != nil {
		return exported{}, explain(err)
	}

	// The id comes from the content, so that a second import finds the first. A msg_id would not do, as it is not
	// unique.
	line := exported{ID: ids.Derived(append([]byte(owner), text...)), CreatedAt: time.Now()}
	if res.Type == agx.TypeTranscription { // it is a bare message, and says nothing of its call
		line.Messages = []jsonx.Value{text}
		return line, nil
	}

	record, err := callThatGave(&res).MarshalJSON()
	if err != nil { // only the time can fail to encode
		return exported{}, fmt.Errorf("response_object.created_at: %d is not a time in seconds", res.Object.CreatedAt)
	}
	line.Title = storage.Title(res.Text())
	line.Calls = []jsonx.Value{withResponse(record, text)}
	for _, message := range text.Get("messages").Items() {
		line.Messages = append(line.Messages, message)
	}
	return line, nil
}

// looksLikeResponse reports whether JSON has one of a response's three shapes. A request has messages, but no usage.
func looksLikeResponse(text jsonx.Value) bool {
	isTranscription := text.Get("role") != nil
	isEmbedding := text.Get("embeddings") != nil
	isTurn := text.Get("messages") != nil && text.Get("usage") != nil
	return isTranscription || isEmbedding || isTurn
}

// callThatGave returns what a response tells of its call, without the response itself.
func callThatGave(res *agx.Response) Call {
	askedFor := jsonx.Value(res.RequestParams).Get("model").Text()
	return Call{
		StartedAt: time.Unix(res.Object.CreatedAt, 0).UTC(),
		Type:      cmp.Or(res.Type, agx.TypeText),
		Provider:  res.Object.Provider,
		Model:     cmp.Or(askedFor, res.Object.Model),
		Status:    cmp.Or(res.Object.Status, agx.StatusCompleted),
		Usage:     res.Usage,
		Cost:      res.Cost,
		Simulated: res.Warned(agx.WarnSimulated),
	}
}
