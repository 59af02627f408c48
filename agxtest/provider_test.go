package agxtest_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func ask(text string) *agx.Request { return &agx.Request{Messages: []agx.Message{agx.User(text)}} }

func TestScriptAnswersInOrderAndThenFails(t *testing.T) {
	script := agxtest.Script(
		agxtest.Reply{Err: &agx.Error{Kind: agx.KindOverloaded, Retryable: true}},
		agxtest.Reply{Calls: []agxtest.Call{{Name: "look"}}},
		agxtest.Reply{Text: "It is late."},
	)
	client := script.Client()
	req := ask("What time is it?")

	res, err := client.Do(t.Context(), req)
	check.NoError(t, err)
	call := res.ToolCalls()[0]
	check.Equal(t, "the stop reason", res.Object.StopReason, agx.StopToolCalls)
	check.Equal(t, "the arguments", call.Arguments, "{}")

	req.Messages = append(req.Messages, res.Messages[0], agx.ToolResult(call.CallID, "23:00"))
	var deltas []string
	for ev, err := range client.Stream(t.Context(), req) {
		check.NoError(t, err)
		if ev.Name == agx.TextDelta {
			deltas = append(deltas, ev.Part.Text)
		}
	}
	check.Equal(t, "the deltas", deltas, []string{"It ", "is ", "late."})

	sent := script.Requests()
	check.Equal(t, "requests", len(sent), 3)
	check.Equal(t, "messages in the last request", len(sent[2].Messages), 3)

	_, err = client.Do(t.Context(), req)
	check.Contains(t, fmt.Sprint(err), "the script has 3 replies")
}

func TestScriptFailsWithItsPartialText(t *testing.T) {
	client := agxtest.Script(agxtest.Reply{Text: "Half a", Err: agx.KindCutStream}).Client()
	_, err := client.Do(t.Context(), ask("Hello."))
	check.ErrorIs(t, err, agx.KindCutStream)
	check.Equal(t, "the partial text", agx.AsError(err).Partial.Text(), "Half a")
}

// Middleware that hedges has one request sent several times at once.
func TestOverlappingCallsEachTakeAReplyOfTheirOwn(t *testing.T) {
	shared := &agx.Error{Kind: agx.KindOverloaded}
	texts := []string{"a", "b", "c", "d"}
	var replies []agxtest.Reply
	for _, text := range texts {
		replies = append(replies, agxtest.Reply{Text: text, Err: shared})
	}
	script := agxtest.Script(replies...)

	req := ask("Hello.")
	partials := make([]string, len(texts))
	var calls sync.WaitGroup
	for i := range texts {
		calls.Go(func() {
			for _, err := range script.Send(t.Context(), req) {
				if err != nil {
					partials[i] = agx.AsError(err).Partial.Text()
				}
			}
		})
	}
	calls.Wait()

	slices.Sort(partials)
	check.Equal(t, "the partial texts", partials, texts)
	check.Equal(t, "requests", len(script.Requests()), len(texts))
	check.Equal(t, "the script's own error", shared, &agx.Error{Kind: agx.KindOverloaded})
}
