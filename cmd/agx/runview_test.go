package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
)

func TestLiveViewKeepsAgentsApart(t *testing.T) {
	var screen bytes.Buffer
	view := (&app{stderr: &screen}).newRunView(agentFlags{})
	view.live = true
	for _, step := range []string{"a+one ", "b+uno ", "c+eins", "c=eins", "a+two", "a=one two", "b+dos\ntres", "b=uno dos\ntres", "a+los", "a!", "a+found", "a=found"} {
		ev := agent.Event{EventInfo: agent.EventInfo{Agent: step[:1]}}
		ev.Name = map[byte]agx.EventName{'+': agx.TextDelta, '=': agent.ModelReplied, '!': agx.StreamReset}[step[1]]
		ev.Part.Text, ev.Response = step[2:], &agx.Response{Messages: []agx.Message{agx.User(step[2:])}}
		view.show(ev)
	}
	if screen.String() != "a: one two\nc: eins\nb: uno dos\n  tres\na: los [cut off]\na: found\n" {
		t.Errorf("got %q", screen.String())
	}
}

func TestOnlyAClearAnswerDecides(t *testing.T) {
	for typed, want := range map[string]string{
		"Y\n": "approve", "yes\n": "approve", "n\ntoo dear\n": "denytoo dear", "e\nnonsense\ne\n{\"a\":1}\n": `approve{"a":1}`,
		"yikes\nexit\n": "", "\ny\n": "", "n\n": "", "e\n\n": "",
	} {
		a, got := &app{stdin: strings.NewReader(typed), stderr: &bytes.Buffer{}}, ""
		if d, asked := a.askAbout(t.Context(), agent.Waiting{WaitsFor: agent.WaitApproval, Arguments: []byte("{}")}); asked {
			got = string(d.Action) + d.Text + string(d.Arguments)
		}
		if got != want {
			t.Errorf("%q: got %q", typed, got)
		}
	}
}
