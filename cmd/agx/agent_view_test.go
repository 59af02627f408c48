package main

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

func TestLiveViewKeepsAgentsApart(t *testing.T) {
	var screen bytes.Buffer
	view := (&app{stderr: &screen}).newRunView(agentFlags{})
	view.live = true

	for _, step := range []struct {
		agent string
		name  agx.EventName
		text  string
	}{
		{"a", agx.TextDelta, "one "},
		{"b", agx.TextDelta, "uno "},
		{"c", agx.TextDelta, "eins"},
		{"c", agent.ModelReplied, "eins"},
		{"a", agx.TextDelta, "two"},
		{"a", agent.ModelReplied, "one two"},
		{"b", agx.TextDelta, "dos\ntres"},
		{"b", agent.ModelReplied, "uno dos\ntres"},
		{"a", agx.TextDelta, "los"},
		{"a", agx.StreamReset, ""},
		{"a", agx.TextDelta, "found"},
		{"a", agent.ModelReplied, "found"},
	} {
		var ev agent.Event
		ev.Agent = step.agent
		ev.Name = step.name
		ev.Part.Text = step.text
		ev.Response = &agx.Response{Messages: []agx.Message{agx.User(step.text)}}
		view.show(ev)
	}

	check.Equal(t, "screen", screen.String(), `a: one two
c: eins
b: uno dos
  tres
a: los [cut off]
a: found
`)
}

func TestOnlyAClearAnswerDecides(t *testing.T) {
	waiting := agent.Waiting{WaitsFor: agent.WaitApproval, Arguments: []byte("{}")}
	for typed, want := range map[string]agent.Decision{
		"Y\n":                         {Action: agent.Approve},
		"yes\n":                       {Action: agent.Approve},
		"n\ntoo dear\n":               {Action: agent.Deny, Text: "too dear"},
		"e\nnonsense\ne\n{\"a\":1}\n": {Action: agent.Approve, Arguments: []byte(`{"a":1}`)},
		"yikes\nexit\n":               {},
		"\ny\n":                       {},
		"n\n":                         {},
		"e\n\n":                       {},
	} {
		a := &app{stdin: strings.NewReader(typed), stderr: io.Discard}
		got, decided := a.newRunView(agentFlags{}).askForDecision(t.Context(), waiting)
		got.By = ""
		check.Equal(t, typed, got, want)
		check.Equal(t, typed+" decides", decided, want.Action != "")
	}
}
