package gateway

import (
	"net/http"
	"testing"
	"time"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

func TestInterleavedDeltasNeverGoToTheWrongBlock(t *testing.T) {
	r := newRig(t)
	eachAPI(t, func(t *testing.T, from *api) {
		r.provider.script(streaming(
			chunk(`{"role":"assistant","reasoning_content":"Hm."}`),
			chunk(`{"content":"Let me "}`),
			chunk(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"weather","arguments":"{\"city\":"}}]}`),
			chunk(`{"tool_calls":[{"index":1,"id":"b","function":{"name":"time","arguments":"{\"city\":"}}]}`),
			chunk(`{"content":"look."}`),
			chunk(`{"tool_calls":[{"index":1,"function":{"arguments":"\"Rome\"}"}}]}`),
			chunk(`{"tool_calls":[{"index":0,"function":{"arguments":"\"Oslo\"}"}}]}`),
			lastChunk("tool_calls"), "[DONE]"))
		reply := r.in(t).talk(from, chatModel).streamed(true).offer("weather", "time").say("Hello")

		check.Equal(t, "text", reply.text, "Let me look.")
		var calls []string
		for _, c := range reply.calls {
			calls = append(calls, c.name+c.arguments)
		}
		check.Equal(t, "calls", calls, []string{`weather{"city":"Oslo"}`, `time{"city":"Rome"}`})
	})
}

func TestEachResponsesItemHasOneIDAndAWholeLifeCycle(t *testing.T) {
	r := newRig(t)
	eachAPI(t, func(t *testing.T, to *api) {
		c := r.in(t).talk(viaResponses, to.model).streamed(true).set(viaResponses.thinks).offer("weather")
		reply := c.say("Hello")
		check.Lacks(t, listOf(each(itemsOf(reply.whole.Get("output")), "type")), "message")
		check.Contains(t, reply.body, "response.function_call_arguments.done")
		if to == viaMessages {
			check.Contains(t, reply.body, "response.reasoning_summary_part.added", `"summary_index":0`)
		}

		reply = c.answer(reply)
		check.Contains(t, reply.body, "response.content_part.added", "response.content_part.done")
		check.Contains(t, reply.body, "response.output_text.done")
	})
}

func TestTheFinishReasonFollowsFromTheContent(t *testing.T) {
	r := newRig(t)
	afterCall := map[*api]string{viaChat: "tool_calls", viaResponses: "completed", viaMessages: "tool_use"}
	afterText := map[*api]string{viaChat: "stop", viaResponses: "completed", viaMessages: "end_turn"}
	r.eachTalk(func(t *testing.T, c *talk, _ *api) {
		reply := c.offer("weather").say("Hello")
		check.Equal(t, "after a call", reply.stop, afterCall[c.api])
		check.Equal(t, "after text", c.answer(reply).stop, afterText[c.api])
	})

	made := chunk(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}}]}`)
	eachAPI(t, func(t *testing.T, from *api) {
		r.provider.script(streaming(made, lastChunk("stop"), "[DONE]"), streaming(made, "[DONE]"))
		for _, providers := range []string{"stop", "no reason"} {
			reply := r.in(t).talk(from, chatModel).streamed(true).offer("weather").say("Hello")
			check.Equal(t, "after a call with "+providers, reply.stop, afterCall[from])
		}
	})
}

func TestAReplyThatWasCutShortSaysSo(t *testing.T) {
	r := newRig(t)
	limits := map[*api]string{viaChat: "max_tokens", viaResponses: "max_output_tokens", viaMessages: "max_tokens"}
	want := map[*api]string{viaChat: "length", viaResponses: "incomplete", viaMessages: "max_tokens"}
	r.eachTalk(func(t *testing.T, c *talk, _ *api) {
		reply := c.set(quote(limits[c.api]) + ":16").say("Hello, and may the reply to this be far longer than its limit.")
		check.Equal(t, "the reason", reply.stop, want[c.api])
	})
}

// lateInStream is a number of events by which the simulator has sent content, and has more to come.
const lateInStream = 7

func TestAnErrorAfterStatus200NeverLooksLikeANormalEnd(t *testing.T) {
	r := newRig(t)
	eachPair(t, func(t *testing.T, from, to *api) {
		for _, how := range []agxtest.Break{agxtest.BreakError, agxtest.BreakEOF, agxtest.BreakReset} {
			r.provider.sim.Inject(agxtest.Fault{Break: how, After: lateInStream, Message: "It broke."})
			res := r.in(t).talk(from, to.model).streamed(true).add(user("Hello")).try().ok()
			message := failureIn(t, from, res.events())
			if how == agxtest.BreakError {
				check.Contains(t, message, "It broke.")
			}
			check.Lacks(t, res.body, "[DONE]", `"finish_reason":"`, "response.completed", "message_stop", "message_delta")
		}
	})
}

// failureIn checks that a stream ends as its protocol has a failure end, and returns the message.
func failureIn(t *testing.T, from *api, events []jsonx.Value) string {
	t.Helper()
	last := events[len(events)-1]
	switch from {
	case viaMessages:
		check.Equal(t, "the last event", at(last, "type"), "error")
		check.Equal(t, "the error's keys", keysOf(last.Get("error")), []string{"type", "message"})
	case viaChat:
		check.Equal(t, "the error's keys", keysOf(last.Get("error")), []string{"message", "type", "param", "code"})
	case viaResponses:
		failed := last
		last = events[len(events)-2]
		check.Equal(t, "the last events", each(events[len(events)-2:], "type"), []string{"error", "response.failed"})
		for _, key := range []string{"code", "message"} {
			check.Equal(t, "the flat "+key, at(last, key), at(last, "error."+key))
			check.Equal(t, "the response's "+key, at(failed, "response.error."+key), at(last, key))
		}
	}
	return at(last, "error.message")
}

func TestAStreamFallsBackOnlyBeforeItsFirstContent(t *testing.T) {
	t.Parallel()
	eachAPI(t, func(t *testing.T, from *api) {
		r := openRig(t)
		r.provider.sim.Inject(agxtest.Fault{Break: agxtest.BreakError, After: 1})
		check.Contains(t, r.talk(from, "claudes").streamed(true).say("Hello").text, "Hello")
		check.Equal(t, "requests after an early failure", len(r.provider.take()), 2)

		r.provider.sim.Inject(agxtest.Fault{Break: agxtest.BreakError, After: lateInStream, Message: "It broke."})
		res := r.talk(from, "lunas").streamed(true).add(user("Hello")).try().ok()
		check.Contains(t, failureIn(t, from, res.events()), "It broke.")
		check.Equal(t, "requests after a late failure", len(r.provider.take()), 1)
	})
}

func withQuickHeartbeat(s *setup) { s.server.Heartbeat = 5 * time.Millisecond }

var keepAlives = map[*api]string{
	viaChat: "chat.completion.chunk", viaResponses: "event: response.in_progress", viaMessages: "event: ping",
}

func TestLongThinkingDoesNotTripAClientsIdleTimer(t *testing.T) {
	r := newRig(t, withQuickHeartbeat)
	eachPair(t, func(t *testing.T, from, to *api) {
		held := r.provider.hold(t)
		c := r.in(t).talk(from, to.model).streamed(true).add(user("Hello"))
		stream := c.open(from.path, c.body())
		for range 3 {
			stream.until(keepAlives[from])
		}
		held.open()
		check.Contains(t, c.turnOf(stream.whole()).text, "Hello")
	})
}

func TestAFailureAfterAKeepAliveKeepsItsWords(t *testing.T) {
	r := newRig(t, withQuickHeartbeat)
	eachAPI(t, func(t *testing.T, from *api) {
		held := r.provider.hold(t)
		r.provider.sim.Inject(overflows[viaMessages])
		c := r.in(t).talk(from, claudeModel).streamed(true).add(user("Hello"))
		stream := c.open(from.path, c.body())
		held.open()
		check.Contains(t, failureIn(t, from, stream.whole().events()), overflowWords[from])
	})
}

func TestCachedTokensAreNeitherLostNorCountedTwice(t *testing.T) {
	r := newRig(t)
	const details = `{"cached_tokens":700,"cache_write_tokens":200}`
	usages := map[*api]string{
		viaChat:      `{"prompt_tokens":1000,"prompt_tokens_details":` + details + `,"completion_tokens":5}`,
		viaResponses: `{"input_tokens":1000,"input_tokens_details":` + details + `,"output_tokens":5}`,
		viaMessages: `{"input_tokens":100,"cache_read_input_tokens":700,"cache_creation_input_tokens":200,
			"output_tokens":5}`,
	}
	costs := map[*api]string{viaResponses: "0.0000445", viaMessages: "0.00082"}
	r.eachTalk(func(t *testing.T, c *talk, to *api) {
		r.provider.script(reporting(to, usages[to], c.streams()))
		reply := c.say("Hello")
		checkHasCounts(t, reply.whole.Get("usage"), jsonx.Value(usages[c.api]))
		if c.api != viaMessages {
			check.Equal(t, "total_tokens", at(reply.whole, "usage.total_tokens"), "1005")
		}
		if !c.streams() {
			check.Equal(t, "the cost", reply.header.Get(costHeader), costs[to])
		}
	})
}

func TestNoKeyOfTheUsageIsMissingAtZero(t *testing.T) {
	r := newRig(t)
	const details = `{"cached_tokens":0,"cache_write_tokens":0}`
	zeros := map[*api]string{
		viaChat:      `{"prompt_tokens_details":` + details + `,"completion_tokens_details":{"reasoning_tokens":0}}`,
		viaResponses: `{"input_tokens_details":` + details + `,"output_tokens_details":{"reasoning_tokens":0}}`,
		viaMessages:  `{"cache_read_input_tokens":0,"cache_creation_input_tokens":0}`,
	}
	r.eachTalk(func(t *testing.T, c *talk, to *api) {
		r.provider.script(reporting(to, `{"input_tokens":3,"prompt_tokens":3}`, c.streams()))
		checkHasCounts(t, c.say("Hello").whole.Get("usage"), jsonx.Value(zeros[c.api]))
	})
}

func checkHasCounts(t *testing.T, got, want jsonx.Value) {
	t.Helper()
	for key, value := range want.Members() {
		if value.Kind() == '{' {
			checkHasCounts(t, got.Get(key), value)
		} else {
			check.Equal(t, key, at(got, key), string(value))
		}
	}
}

// reporting gives a short reply with some usage.
func reporting(to *api, usage string, streams bool) http.HandlerFunc {
	switch to {
	case viaChat:
		if streams {
			return streaming(chunk(`{"content":"Hi."}`), lastChunk("stop"), `{"choices":[],"usage":`+usage+"}", "[DONE]")
		}
		return replying(http.StatusOK, `{"choices":[{"message":{"content":"Hi."},"finish_reason":"stop"}],
			"usage":`+usage+"}")
	case viaResponses:
		whole := `{"id":"resp_1","status":"completed","usage":` + usage + `,"output":[{"type":"message","id":"msg_1",
			"role":"assistant","content":[{"type":"output_text","text":"Hi."}]}]}`
		if streams {
			return streaming(`{"type":"response.completed","response":` + whole + "}")
		}
		return replying(http.StatusOK, whole)
	}
	if !streams {
		return replying(http.StatusOK, `{"type":"message","role":"assistant","stop_reason":"end_turn","usage":`+usage+
			`,"content":[{"type":"text","text":"Hi."}]}`)
	}
	return streaming(
		`{"type":"message_start","message":{"id":"msg_1","role":"assistant","usage":`+usage+"}}",
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Hi."}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`,
		`{"type":"message_stop"}`)
}
