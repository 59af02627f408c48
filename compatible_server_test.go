package agx_test

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func TestAssistantItemStatesItsType(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		w.succeed(t, r, saying(agx.User("Hi"), agx.Assistant("Hello"), agx.User("Go on")))
		wantInOrder(t, r.lastBody(), `{"type":"message","role":"assistant"`)
	}, onResponses)
}

func TestSpentLimitIsACutWhereTheServerReportsNone(t *testing.T) {
	const call = `"status":"completed","output":[{"type":"function_call","call_id":"c","name":"stock","arguments":"{}"}]`
	eachWay(t, func(t *testing.T, w way) {
		for rest, want := range map[string]struct {
			reason agx.StopReason
			calls  int
		}{
			`"usage":{"output_tokens":20}`:                           {agx.StopLength, 0},
			`"usage":{"output_tokens":19}`:                           {agx.StopToolCalls, 1},
			`"usage":{"output_tokens":21}`:                           {agx.StopToolCalls, 1}, // the limit was not applied
			`"usage":{"output_tokens":20},"incomplete_details":null`: {agx.StopToolCalls, 1},
		} {
			req := greeting()
			whole := "{" + call + "," + rest + "}"
			req.MaxTokens = 20
			for _, body := range []string{whole, eventStream(`{"type":"response.completed","response":` + whole + "}")} {
				res := w.succeed(t, testkit.Client(t, testkit.Replying(200, body)), req)
				check.Equal(t, "stop reason with "+rest, res.Object.StopReason, want.reason)
				check.Equal(t, "calls with "+rest, len(res.ToolCalls()), want.calls)
			}
		}
	}, onResponses)
}
