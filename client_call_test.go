package agx_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func eventStream(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func chatStream(finish string, deltas ...string) string {
	var chunks []string
	for _, delta := range deltas {
		chunks = append(chunks, `{"choices":[{"delta":`+delta+`}]}`)
	}
	return eventStream(append(chunks, `{"choices":[{"delta":{},"finish_reason":"`+finish+`"}]}`, "[DONE]")...)
}

// eachReply hands a client a canned body. A reply is read by what it is, so each is tried both ways.
func eachReply(t *testing.T, model string, bodies []string, check func(*testing.T, *agx.Response)) {
	eachWay(t, func(t *testing.T, w way) {
		for _, body := range bodies {
			check(t, w.succeed(t, testkit.Client(t, testkit.Replying(200, body)), greeting()))
		}
	}, model)
}

func wantArguments(t *testing.T, res *agx.Response, want ...string) {
	t.Helper()
	var got []string
	for _, call := range res.ToolCalls() {
		got = append(got, call.Arguments)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the calls have the arguments %q, want %q", got, want)
	}
}

func TestCallsThatShareAnIndexStayApart(t *testing.T) {
	var bodies []string
	for _, index := range []string{`"index":0,`, ""} {
		first := `{` + index + `"id":"x1","function":{"name":"stock","arguments":"{\"a\":1}"}}`
		second := `{` + index + `"id":"x2","function":{"name":"stock","arguments":"{\"a\":2}"}}`
		bodies = append(bodies, chatStream("tool_calls", `{"tool_calls":[`+first+`]}`, `{"tool_calls":[`+second+`]}`),
			`{"choices":[{"message":{"tool_calls":[`+first+`,`+second+`]}}]}`)
	}
	eachReply(t, onChat, bodies, func(t *testing.T, res *agx.Response) { wantArguments(t, res, `{"a":1}`, `{"a":2}`) })
}

func TestCallWithoutAnIDGetsAUniqueOne(t *testing.T) {
	const message = `{"tool_calls":[{"index":0,"function":{"name":"stock","arguments":"{}"}}]}`
	seen := map[string]bool{"": true}
	check := func(t *testing.T, res *agx.Response) {
		wantArguments(t, res, "{}")
		id := res.ToolCalls()[0].CallID
		check.Equal(t, "the id "+id+" is taken", seen[id], false)
		seen[id] = true
	}
	eachReply(t, onChat, []string{chatStream("tool_calls", message), `{"choices":[{"message":` + message + `}]}`}, check)
	eachReply(t, onResponses, []string{`{"status":"completed","output":[{"type":"function_call","name":"stock","arguments":"{}"}]}`}, check)
	eachReply(t, onClaude, []string{`{"content":[{"type":"tool_use","name":"stock","input":{}}],"stop_reason":"tool_use"}`}, check)
}

func TestCallWithoutArgumentsHasAnEmptyObject(t *testing.T) {
	check := func(t *testing.T, res *agx.Response) { wantArguments(t, res, "{}") }
	eachReply(t, onClaude, []string{eventStream(
		`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"c1","name":"now","input":{}}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":""}}`,
		`{"type":"content_block_stop","index":0}`, `{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`,
	)}, check)
	eachReply(t, onChat, []string{chatStream("tool_calls", `{"tool_calls":[{"id":"c1","function":{"name":"now","arguments":""}}]}`)}, check)
	eachReply(t, onResponses, []string{`{"status":"completed","output":[{"type":"function_call","call_id":"c1","name":"now","arguments":""}]}`}, check)
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		req := greeting()
		req.Tools = []agx.Tool{{Name: "now"}}
		check(t, w.succeed(t, r, req))
		wantInOrder(t, r.lastBody(), `"now"`, `"type":"object"`)
	})
}

func TestCallAfterTextIsKeptWhateverTheFinishReason(t *testing.T) {
	check := func(t *testing.T, res *agx.Response) {
		wantArguments(t, res, "{}")
		check.Equal(t, "text", res.Text(), "Let me look.")
		check.Equal(t, "stop reason", res.Object.StopReason, agx.StopToolCalls)
	}
	eachReply(t, onChat, []string{chatStream("stop", `{"content":"Let me look."}`, `{"tool_calls":[{"id":"c1","function":{"name":"stock","arguments":"{}"}}]}`)}, check)
	eachReply(t, onClaude, []string{`{"content":[{"type":"text","text":"Let me look."},{"type":"tool_use","id":"c1","name":"stock","input":{}}],"stop_reason":"end_turn"}`}, check)
	eachWay(t, func(t *testing.T, w way) {
		check(t, w.succeed(t, rigSaying(t, agxtest.Answer{Text: "Let me look.", Calls: []agxtest.Call{{Name: "stock", Arguments: "{}"}}}), greeting()))
	})
}

func TestDigitsInArgumentsSurviveTheRoundTrip(t *testing.T) {
	const arguments = `{"order":9007199254740993,"price":10.50}`
	eachWay(t, func(t *testing.T, w way) {
		r := rigSaying(t, agxtest.Answer{Calls: []agxtest.Call{{Name: "stock", Arguments: arguments}}})
		res := w.succeed(t, r, greeting())
		wantArguments(t, res, arguments)
		w.succeed(t, r, saying(stored(t, agx.User("Hi"), res.Messages[0], agx.ToolResult(res.ToolCalls()[0].CallID, "ok"))...))
		wantInOrder(t, r.lastBody(), ":9007199254740993,", ":10.50}")
	})
}

func TestCallCutByTheTokenLimitIsNotRun(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		call := agxtest.Call{Name: "stock", Arguments: `{"path":"` + strings.Repeat("report", 50) + `"}`}
		r := rigSaying(t, agxtest.Answer{Text: "Saving.", Calls: []agxtest.Call{call}})
		req := greeting()
		req.MaxTokens = 20
		res := w.succeed(t, r, req)
		wantArguments(t, res)
		check.Equal(t, "status", res.Object.Status, agx.StatusIncomplete)
		check.Equal(t, "stop reason", res.Object.StopReason, agx.StopLength)
		check.Equal(t, "text", res.Text(), "Saving.")
		check.Equal(t, "output tokens", res.Usage.OutputTokens, 20)
		check.Lacks(t, asJSON(t, res.Messages), `"arguments":"{}"`)
		w.succeed(t, r, saying(agx.User("Hi"), res.Messages[0], agx.User("Go on")))
	})
}

func TestEachTokenIsCountedAndPricedOnce(t *testing.T) {
	costs := func(usd string) func(*testing.T, *agx.Response) {
		return func(t *testing.T, res *agx.Response) {
			check.Equal(t, "usage", res.Usage, agx.Usage{InputTokens: 200, CacheReadInputTokens: 800, OutputTokens: 300, ReasoningOutputTokens: 250, ServiceTier: "standard"})
			check.Equal(t, "cost", asJSON(t, res.Cost), usd)
		}
	}
	const response = `{"status":"completed","output":[],"usage":{"input_tokens":1000,"input_tokens_details":{"cached_tokens":800},"output_tokens":300,"output_tokens_details":{"reasoning_tokens":250}}}`
	eachReply(t, onResponses, []string{response, eventStream(`{"type":"response.completed","response":` + response + `}`)}, costs(`{"usd":0.000178}`))

	const usage = `"usage":{"prompt_tokens":1000,"prompt_tokens_details":{"cached_tokens":800},"completion_tokens":300,"completion_tokens_details":{"reasoning_tokens":250}}}`
	eachReply(t, onChat, []string{
		`{"choices":[{"message":{"content":"Hi"}}],` + usage,
		eventStream(`{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`, `{"choices":[],`+usage, "[DONE]"),
	}, costs("null"))

	eachReply(t, onClaude, []string{
		`{"content":[],"usage":{"input_tokens":200,"cache_read_input_tokens":800,"output_tokens":300,"output_tokens_details":{"thinking_tokens":250}}}`,
		eventStream( // running totals, in which an absent figure keeps its value
			`{"type":"message_start","message":{"usage":{"input_tokens":200,"cache_read_input_tokens":800,"output_tokens":1}}}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"cache_read_input_tokens":800,"output_tokens":300,"output_tokens_details":{"thinking_tokens":250}}}`,
			`{"type":"message_stop"}`),
	}, costs(`{"usd":0.00348}`))
}

func TestChatStreamAsksForUsage(t *testing.T) {
	r := newRig(t)
	wantWarnings(t, way{onChat, true}.succeed(t, r, greeting()).Warnings)
	wantInOrder(t, r.lastBody(), `"include_usage":true`)
}

func TestMissingUsageIsNotAFreeCall(t *testing.T) {
	check := func(t *testing.T, res *agx.Response) {
		wantWarnings(t, res.Warnings, agx.WarnUsageMissing)
		check.Equal(t, "cost", res.Cost, nil)
	}
	eachReply(t, onResponses, []string{`{"status":"completed","output":[]}`}, check)
	eachReply(t, onClaude, []string{`{"content":[]}`}, check)
	eachReply(t, "openai-chat:gpt-6-luna", []string{chatStream("stop", `{"content":"Hi"}`)}, check)
}

func TestOddButLegalEventStreamsAreRead(t *testing.T) {
	long := strings.Repeat("a", 3<<20)
	for model, events := range map[string][]string{
		onChat: {`{"choices":[{"delta":{"content":"` + long + `"},"finish_reason":"stop"}]}`, "[DONE]"},
		onClaude: {
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"` + long + `"}}`, `{"type":"message_stop"}`,
		},
		onResponses: {`{"type":"response.output_text.delta","output_index":0,"delta":"` + long + `"}`, `{"type":"response.completed","response":{}}`},
	} {
		body := ": ping\r\n\r\nevent: novelty\r\ndata:{\"type\":\"novelty\"}\r\n\r\ndata:" + strings.Join(events, "\r\n\r\n: ping\r\ndata:") + "\r\n\r\n"
		eachReply(t, model, []string{body}, func(t *testing.T, res *agx.Response) { check.Equal(t, "text", res.Text(), long) })
	}
}
