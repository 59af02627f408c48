package agxtest_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
)

func TestScriptAnswersInOrderAndThenFails(t *testing.T) {
	script := agxtest.Script(
		agxtest.Reply{Err: &agx.Error{Kind: agx.KindOverloaded, Retryable: true}},
		agxtest.Reply{Calls: []agxtest.Call{{Name: "look"}}},
		agxtest.Reply{Text: "It is late."},
	)
	client, req := script.Client(), &agx.Request{Messages: []agx.Message{agx.User("What time is it?")}}
	res, err := client.Do(t.Context(), req)
	if err != nil || res.Object.StopReason != agx.StopToolCalls || res.ToolCalls()[0].Arguments != "{}" {
		t.Fatalf("got %+v, %v", res, err)
	}
	req.Messages = append(req.Messages, res.Messages[0], agx.ToolResult(res.ToolCalls()[0].CallID, "23:00"))
	var deltas []string
	for ev, err := range client.Stream(t.Context(), req) {
		if err != nil {
			t.Fatal(err)
		} else if ev.Name == agx.TextDelta {
			deltas = append(deltas, ev.Part.Text)
		}
	}
	if !slices.Equal(deltas, []string{"It ", "is ", "late."}) {
		t.Errorf("the deltas are %q", deltas)
	}
	if sent := script.Requests(); len(sent) != 3 || len(sent[2].Messages) != 3 {
		t.Errorf("the requests are %+v", sent)
	}
	if _, err := client.Do(t.Context(), req); err == nil || !strings.Contains(err.Error(), "the script has 3 replies") {
		t.Errorf("a call beyond the script gave %v", err)
	}
}

func TestScriptFailsWithItsPartialText(t *testing.T) {
	client := agxtest.Script(agxtest.Reply{Text: "Half a", Err: agx.KindCutStream}).Client()
	_, err := client.Do(t.Context(), &agx.Request{Messages: []agx.Message{agx.User("Hello.")}})
	if !errors.Is(err, agx.KindCutStream) || agx.AsError(err).Partial.Text() != "Half a" {
		t.Errorf("the error is %v", err)
	}
}
