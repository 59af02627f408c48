package sim

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

const citySchema = `{"type":"object","properties":{"city":{"type":"string"}}}`

// dialect says where one API keeps the things that all three have.
type dialect struct {
	path, history, tools, reason, limit   string
	text, callID, stop, length, cacheRead string
	textDelta, argumentsDelta             []string
	output                                string // what goes back as the model's turn
	turn, result                          func(string) string
}

func dialects() []dialect {
	return []dialect{{
		path: "/v1/messages", history: "messages", limit: "max_tokens", reason: `"thinking":{"type":"adaptive"}`,
		tools: `"tools":[{"name":"weather","input_schema":` + citySchema + `}]`,
		text:  "content.0.text", callID: "content.1.id", stop: "stop_reason", length: "max_tokens", cacheRead: "usage.cache_read_input_tokens",
		textDelta: []string{"", "delta.text"}, argumentsDelta: []string{"", "delta.partial_json"},
		output: "content",
		turn:   func(output string) string { return `{"role":"assistant","content":` + output + "}" },
		result: func(id string) string {
			return `{"role":"user","content":[{"type":"tool_result","tool_use_id":"` + id + `","content":"Sunny"}]}`
		},
	}, {
		path: "/v1/responses", history: "input", limit: "max_output_tokens", reason: `"reasoning":{"effort":"low","summary":"auto"}`,
		tools: `"tools":[{"type":"function","name":"weather","parameters":` + citySchema + `}]`,
		text:  "output.0.content.0.text", callID: "output.1.call_id", stop: "incomplete_details.reason", length: "max_output_tokens",
		cacheRead: "usage.input_tokens_details.cached_tokens",
		textDelta: []string{"response.output_text.delta", "delta"}, argumentsDelta: []string{"response.function_call_arguments.delta", "delta"},
		output: "output",
		turn:   func(output string) string { return output[1 : len(output)-1] },
		result: func(id string) string {
			return `{"type":"function_call_output","call_id":"` + id + `","output":"Sunny"}`
		},
	}, {
		path: "/v1/chat/completions", history: "messages", limit: "max_tokens", reason: `"reasoning_effort":"low"`,
		tools: `"tools":[{"type":"function","function":{"name":"weather","parameters":` + citySchema + `}}]`,
		text:  "choices.0.message.content", callID: "choices.0.message.tool_calls.0.id", stop: "choices.0.finish_reason", length: "length",
		cacheRead: "usage.prompt_tokens_details.cached_tokens",
		textDelta: []string{"", "choices.0.delta.content"}, argumentsDelta: []string{"", "choices.0.delta.tool_calls.0.function.arguments"},
		output: "choices.0.message",
		turn:   func(output string) string { return output },
		result: func(id string) string { return `{"role":"tool","tool_call_id":"` + id + `","content":"Sunny"}` },
	}}
}

func eachDialect(t *testing.T, test func(*testing.T, dialect)) {
	for _, d := range dialects() {
		t.Run(d.path, func(t *testing.T) { test(t, d) })
	}
}

func (d dialect) with(messages ...string) string {
	return `"` + d.history + `":[` + strings.Join(messages, ",") + "]"
}

// joined concatenates the deltas at where: an event type, if it matters, and a path.
func joined(t *testing.T, r result, where []string) (text string) {
	t.Helper()
	for _, e := range r.events(t) {
		if where[0] == "" || e.Str("type") == where[0] {
			text += at(e, where[1]).Str()
		}
	}
	return text
}

func TestToolLoopNeedsNoMemory(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		settings := d.tools + "," + d.reason + ","
		first := ask(t, New(Options{}), d.path, settings+d.with(hi))
		check.Equal(t, "a repeat", ask(t, New(Options{}), d.path, settings+d.with(hi)), first)
		id := at(first.json(t), d.callID).Str()
		history := []string{hi, d.turn(at(first.json(t), d.output).JSON()), d.result(id)}

		second := ask(t, New(Options{}), d.path, d.tools+","+d.with(history...)).json(t)
		check.Equal(t, "text", at(second, d.text).Str(), `This is a simulated reply: weather returned "Sunny".`)

		third := ask(t, New(Options{}), d.path, settings+d.with(append(history, hi)...)).json(t)
		if next := at(third, d.callID).Str(); next == "" || next == id {
			t.Errorf("after new user text, the call's id is %q; the first was %q", next, id)
		}
	})
}

func TestStreamsSayWhatWholeRepliesSay(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		s, question := New(Options{}), d.with(`{"role":"user","content":"Grüße aus 東京都新宿区西新宿"}`)
		text := at(ask(t, s, d.path, question).json(t), d.text).Str()
		check.Equal(t, "text", text, `This is a simulated reply. You said: "Grüße aus 東京都新宿区西新宿"`)
		check.Equal(t, "deltas", joined(t, ask(t, s, d.path, question+`,"stream":true`), d.textDelta), text)
		check.Equal(t, "arguments", joined(t, ask(t, s, d.path, d.tools+","+d.reason+`,"stream":true`), d.argumentsDelta), `{"city":"Sample city"}`)
	})
}

func TestTokenLimitCutsTheReply(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		s := New(Options{Answer: func(Prompt) *Answer { return &Answer{Text: strings.Repeat("word", 99)} }})
		got := ask(t, s, d.path, `"`+d.limit+`":16`).json(t)
		check.Equal(t, "text", at(got, d.text).Str(), strings.Repeat("word", 16))
		check.Equal(t, "stop", at(got, d.stop).Str(), d.length)
	})
}

func TestStopSequence(t *testing.T) {
	got := ask(t, New(Options{}), "/v1/messages", `"stop_sequences":["reply"," simulated"]`).json(t)
	check.Equal(t, "text", at(got, "content.0.text").Str(), "This is a")
	check.Equal(t, "sequence", got.Str("stop_sequence"), " simulated")
}

func TestChoiceOfTools(t *testing.T) {
	const tools = `"tools":[{"type":"function","name":"a"},{"type":"function","name":"b"}]`
	for fields, names := range map[string]string{
		"":                             "ab",
		`,"parallel_tool_calls":false`: "a",
		`,"tool_choice":"none"`:        "",

		`,"tool_choice":{"type":"function","name":"b"}`: "b",
	} {
		called := ""
		for _, item := range ask(t, New(Options{ParallelCalls: true}), "/v1/responses", tools+fields).json(t).Get("output").Items() {
			called += item.Str("name")
		}
		check.Equal(t, "calls with "+fields, called, names)
	}
}

func TestSchemaInSystemText(t *testing.T) {
	got := ask(t, New(Options{}), "/v1/messages", `"system":"Follow this JSON Schema:\n{\"const\":[1]} Thanks."`).json(t)
	check.Equal(t, "text", at(got, "content.0.text").Str(), "[1]")
}

func TestReasoningNeedsItsFollowingItem(t *testing.T) {
	s := New(Options{})
	item := at(ask(t, s, "/v1/responses", `"reasoning":{"effort":"low"}`).json(t), "output.0").JSON()
	ask(t, s, "/v1/responses", `"input":[`+hi+","+item+","+hi+"]").wantRefusal(t, "without its required following item")
}

func TestSignaturesAreBoundToTheConversation(t *testing.T) {
	s, d := New(Options{}), dialects()[0]
	history := func(model string) string {
		first := ask(t, s, d.path, `"model":"`+model+`","system":"A",`+d.reason).json(t)
		return `"model":"` + model + `",` + d.with(hi, d.turn(first.Get("content").JSON()), hi)
	}
	binding := history("claude-sonnet-5-5")
	ask(t, s, d.path, binding+`,"system":[{"text":"A","type":"text","cache_control":{"type":"ephemeral"}}]`).json(t)
	ask(t, s, d.path, binding+`,"system":"B"`).wantRefusal(t, "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation")
	ask(t, s, d.path, binding+`,"system":"A",`+d.tools).wantRefusal(t, "bound to a different conversation")
	ask(t, s, d.path, history("claude-sonnet-4-6")+`,"system":"B"`).json(t)
}

func TestRepeatedPrefixIsReadFromTheCache(t *testing.T) {
	long := `{"role":"user","content":"` + strings.Repeat("word", 2000) + `"}`
	eachDialect(t, func(t *testing.T, d dialect) {
		s, caching := New(Options{}), ""
		if d.path == "/v1/messages" {
			caching = `"cache_control":{"type":"ephemeral","ttl":"1h"},`
		}
		first := ask(t, s, d.path, caching+d.with(long)).json(t)
		check.Equal(t, "first read", at(first, d.cacheRead).Int(-1), 0)
		read := at(ask(t, s, d.path, caching+d.with(long, hi)).json(t), d.cacheRead).Int(0)
		check.Equal(t, "second read, in hundreds", read/100, 20)
		if caching != "" {
			check.Equal(t, "first write", at(first, "usage.cache_creation.ephemeral_1h_input_tokens").Int(0), read)
			check.Equal(t, "read when not asked", at(ask(t, s, d.path, d.with(long)).json(t), d.cacheRead).Int(-1), 0)
		}
	})
}

func TestCacheIsBounded(t *testing.T) {
	var cache promptCache
	for i := range 3 * cacheGeneration {
		cache.use("m", nil, []prefix{{digest{}.nth(i), 1}}, 1)
	}
	check.Equal(t, "entries", len(cache.recent)+len(cache.old), 2*cacheGeneration)
}
