package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// received is a request as it reached the provider.
type received struct {
	Path   string
	Number int
	Body   []byte
}

// checkReceived fails unless the provider got each of these requests once and whole, and no other, since the last
// check. They are in the order of their numbers.
func checkReceived(ctx context.Context, provider *contender, sent []request) error {
	data, err := provider.fetch(ctx, http.MethodPost, receivedPath)
	if err != nil {
		return err
	}
	var all []received
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&all); err != nil {
		return err
	}
	if len(all) != len(sent) {
		return fmt.Errorf("the provider got %d requests, want %d", len(all), len(sent))
	}
	slices.SortFunc(all, func(a, b received) int { return cmp.Compare(a.Number, b.Number) })
	for i, got := range all {
		if err := got.check(sent[i]); err != nil {
			return fmt.Errorf("request %d, at the provider: %w", sent[i].number, err)
		}
	}
	return nil
}

// wireRequest is a body in either protocol.
type wireRequest struct {
	Model               string
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	Stream              bool
	System              wireText
	Messages            []struct {
		Role    string
		Content wireText
	}
}

// settings is all that a request says besides its messages.
type settings struct {
	path, model string
	maxTokens   int
	streamed    bool
}

func (r received) check(sent request) error {
	var wire wireRequest
	if err := json.Unmarshal(r.Body, &wire); err != nil {
		return err
	}
	behind := sent.work.behind
	got := settings{
		path: r.Path,
		// A call that is direct or only proxied still has the client's name for the model.
		model:     strings.TrimPrefix(wire.Model, behind.provider+":"),
		maxTokens: cmp.Or(wire.MaxCompletionTokens, wire.MaxTokens),
		streamed:  wire.Stream,
	}
	want := settings{path: behind.path, model: behind.model, maxTokens: maxTokens, streamed: sent.work.streamed}
	if got != want {
		return fmt.Errorf("the settings are %+v, want %+v", got, want)
	}

	conversation := wire.conversation()
	if len(conversation) != len(sent.messages) {
		return fmt.Errorf("there are %d messages, want %d", len(conversation), len(sent.messages))
	}
	for i, m := range conversation {
		if m != sent.messages[i] {
			return fmt.Errorf("message %d is %q, want %q", i, m, sent.messages[i])
		}
	}
	return nil
}

// conversation returns the messages as Chat Completions has them, with the instructions first.
func (w wireRequest) conversation() []message {
	var all []message
	if w.System != "" {
		all = append(all, message{"system", string(w.System)})
	}
	for _, m := range w.Messages {
		all = append(all, message{m.Role, string(m.Content)})
	}
	return all
}

// wireText is written as a string, or as a list of parts.
type wireText string

func (t *wireText) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*string)(t))
	}
	var parts []struct{ Text wireText }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		*t += part.Text
	}
	return nil
}
