package gateway

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/jsonx"
)

// The SDKs forgive much that other clients do not, so each reply is also held to its protocol's grammar.

// event is one server-sent event that has data.
type event struct {
	name string
	data jsonx.Value
}

func (e event) kind() string { return e.data.Get("type").Text() }

const done = "[DONE]"

// eventsIn returns nil for a body that is no stream.
func eventsIn(body []byte) []event {
	var events []event
	var name string
	for line := range bytes.Lines(body) {
		field, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		switch string(field) {
		case "event":
			name = string(bytes.TrimSpace(value))
		case "data":
			events = append(events, event{name: name, data: bytes.TrimSpace(value)})
			name = ""
		}
	}
	return events
}

var grammars = map[string]func([]event) error{
	chatAPI.path:      checkChunks,
	responsesAPI.path: checkResponseEvents,
	messagesAPI.path:  checkMessageEvents,
}

func checkGrammar(t *testing.T, path, contentType string, body []byte) {
	t.Helper()
	var err error
	switch {
	case strings.HasPrefix(contentType, "application/json"):
		err = checkJSON(body)
	case strings.HasPrefix(contentType, "text/event-stream"):
		err = checkStream(path, eventsIn(body))
	}
	if err != nil {
		t.Errorf("the reply breaks the grammar: %.700v", err)
	}
}

// checkJSON also refuses an object that has a key twice.
func checkJSON(text []byte) error {
	rules := jsonx.TreeRules{MaxDepth: 1000, MaxNodes: len(text), IsWhole: func([]byte, int) bool { return false }}
	if _, err := jsonx.ParseTree(text, rules); err != nil {
		return fmt.Errorf("%w: %s", err, text)
	}
	return nil
}

func checkStream(path string, events []event) error {
	if len(events) == 0 {
		return fmt.Errorf("the stream from %s is empty", path)
	}
	for _, e := range events {
		if string(e.data) == done {
			continue
		}
		if err := checkJSON(e.data); err != nil {
			return err
		}
		isNamed := path == responsesAPI.path || path == messagesAPI.path
		if isNamed && e.name != e.kind() {
			return fmt.Errorf("an event named %q has the data %s", e.name, e.data)
		}
	}
	if grammar := grammars[path]; grammar != nil {
		return grammar(events)
	}
	return nil
}

func checkChunks(events []event) error {
	last := events[len(events)-1].data
	failed := last.Get("error").Present()
	if !failed && string(last) != done {
		return fmt.Errorf("the stream ends with %s", last)
	}
	first := events[0].data
	if !first.Get("choices").First().Get("delta").Get("role").Is("assistant") {
		return fmt.Errorf("the first chunk has no role: %s", first)
	}

	calls := 0
	finished := false
	for _, e := range events[:len(events)-1] {
		if !e.data.Get("id").Is(first.Get("id").Text()) {
			return fmt.Errorf("the id has changed: %s", e.data)
		}
		choice := e.data.Get("choices").First()
		if choice == nil || choice.Get("index").Count() > 0 {
			continue
		}
		if finished {
			return fmt.Errorf("a chunk follows the finish_reason: %s", e.data)
		}
		finished = choice.Get("finish_reason").Text() != ""

		for _, call := range choice.Get("delta").Get("tool_calls").Items() {
			begins := call.Get("id").Text() != ""
			if begins {
				calls++
			}
			hasName := call.Get("function").Get("name").Present() || call.Get("custom").Get("name").Present()
			if string(call.Get("index")) != fmt.Sprint(calls-1) || hasName != begins {
				return fmt.Errorf("this is no fragment of call %d: %s", calls-1, call)
			}
		}
	}
	if finished == failed {
		return fmt.Errorf("a stream needs either a finish_reason or an error, and this ends with %s", last)
	}
	return nil
}

// deltasOfBlock holds the types of delta that each type of block takes. A hosted tool's block may take any.
var deltasOfBlock = map[string][]string{
	"text":              {"text_delta", "citations_delta"},
	"thinking":          {"thinking_delta", "signature_delta"},
	"redacted_thinking": {},
	"tool_use":          {"input_json_delta"},
}

func checkMessageEvents(events []event) error {
	if events[0].kind() != "message_start" || !events[0].data.Get("message").Get("usage").Present() {
		return fmt.Errorf("the stream begins with %s", events[0].data)
	}

	var open string // the type of the open block
	closed := 0
	for i, e := range events[1:] {
		rest := events[i+2:]
		isOfNextBlock := string(e.data.Get("index")) == fmt.Sprint(closed)
		var fits bool
		switch e.kind() {
		case "content_block_start":
			fits = open == "" && isOfNextBlock
			open = e.data.Get("content_block").Get("type").Text()
		case "content_block_delta":
			taken, isKnown := deltasOfBlock[open]
			isTaken := !isKnown || slices.Contains(taken, e.data.Get("delta").Get("type").Text())
			fits = open != "" && isOfNextBlock && isTaken
		case "content_block_stop":
			fits = open != "" && isOfNextBlock
			open = ""
			closed++
		case "message_delta":
			isWhole := e.data.Get("usage").Present() && e.data.Get("delta").Get("stop_reason").Text() != ""
			fits = open == "" && isWhole && len(rest) == 1
		case "message_stop":
			fits = events[i].kind() == "message_delta" && len(rest) == 0
		case "error":
			fits = len(rest) == 0
		default:
			fits = e.kind() != "message_start" && len(rest) > 0
		}
		if !fits {
			return fmt.Errorf("event %d is out of place: %s", i+1, e.data)
		}
	}
	if last := events[len(events)-1]; last.kind() != "message_stop" && last.kind() != "error" {
		return fmt.Errorf("the stream ends with %s", last.data)
	}
	return nil
}

// itemLife follows the items of a response's stream.
type itemLife struct {
	// open is the item as it was added, or nil. deltas is the sum of its deltas.
	open      jsonx.Value
	deltas    strings.Builder
	inSection bool
	done      []jsonx.Value
}

func checkResponseEvents(events []event) error {
	if events[0].kind() != "response.created" {
		return fmt.Errorf("the stream begins with %s", events[0].data)
	}
	var items itemLife
	for i, e := range events {
		if string(e.data.Get("sequence_number")) != fmt.Sprint(i) {
			return fmt.Errorf("event %d has another number: %s", i, e.data)
		}
		if !e.data.Get("output_index").Present() {
			continue
		}
		if err := items.follow(e); err != nil {
			return fmt.Errorf("%w: %s", err, e.data)
		}
	}

	last := events[len(events)-1]
	switch last.kind() {
	case "response.completed", "response.incomplete":
		if items.open != nil {
			return fmt.Errorf("an item is never done: %s", items.open)
		}
	case "response.failed":
	default:
		return fmt.Errorf("the stream ends with %s", last.data)
	}
	var output []jsonx.Value
	for _, item := range last.data.Get("response").Get("output").Items() {
		output = append(output, item)
	}
	if !slices.EqualFunc(output, items.done, slices.Equal) {
		return fmt.Errorf("the final output is not the items that were done: %s", output)
	}
	return nil
}

func (l *itemLife) follow(e event) error {
	if e.data.Get("output_index").Count() != len(l.done) {
		return fmt.Errorf("the item should be number %d", len(l.done))
	}
	name := strings.TrimPrefix(e.kind(), "response.")
	switch {
	case name == "output_item.added":
		return l.add(e.data.Get("item"))
	case l.open == nil:
		return fmt.Errorf("item %d is not open", len(l.done))
	case name == "output_item.done":
		return l.finish(e.data.Get("item"))
	case e.data.Get("item_id").Text() != l.open.Get("id").Text():
		return fmt.Errorf("the open item has the id %s", l.open.Get("id"))
	}

	var needsSection bool
	switch name {
	case "content_part.added", "reasoning_summary_part.added":
		l.inSection = true
	case "content_part.done", "reasoning_summary_part.done":
		l.inSection = false
	case "output_text.delta", "refusal.delta", "reasoning_summary_text.delta":
		needsSection = true
		l.deltas.WriteString(e.data.Get("delta").Text())
	case "function_call_arguments.delta", "custom_tool_call_input.delta":
		l.deltas.WriteString(e.data.Get("delta").Text())
	}
	if needsSection && !l.inSection {
		return fmt.Errorf("no part of %s is open", l.open.Get("id"))
	}
	return nil
}

func (l *itemLife) add(item jsonx.Value) error {
	if l.open != nil {
		return fmt.Errorf("%s is still open", l.open.Get("id"))
	}
	id := item.Get("id").Text()
	if id == "" || slices.ContainsFunc(l.done, func(earlier jsonx.Value) bool { return earlier.Get("id").Is(id) }) {
		return fmt.Errorf("the id %q is not the item's alone", id)
	}
	l.open = item
	l.deltas.Reset()
	return nil
}

func (l *itemLife) finish(item jsonx.Value) error {
	if !item.Get("id").Is(l.open.Get("id").Text()) || !item.Get("type").Is(l.open.Get("type").Text()) || l.inSection {
		return fmt.Errorf("it does not end the item %s", l.open)
	}
	content := item.Get("content").First()
	whole := map[string]string{
		"message":          content.Get("text").Text() + content.Get("refusal").Text(),
		"function_call":    item.Get("arguments").Text(),
		"custom_tool_call": item.Get("input").Text(),
	}
	if want, hasDeltas := whole[item.Get("type").Text()]; hasDeltas && want != l.deltas.String() {
		return fmt.Errorf("its deltas add up to %q", l.deltas.String())
	}
	l.open = nil
	l.done = append(l.done, item)
	return nil
}
