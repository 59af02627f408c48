package sim

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

const citySchema = `{"type":"object","properties":{"city":{"type":"string"}}}`

// protocol says how one API spells the things that all three have.
type protocol struct {
	path string

	// In a request: the names of two fields, two whole fields, and the messages that carry a tool loop on.
	history, limit string
	tools, reason  string
	turn           func(output string) string
	result         func(callID string) string

	// In a reply: dotted paths, and the reason for stopping at the token limit.
	text, callID, output, stop, cacheRead string
	stopAtLimit                           string

	textDelta, argumentsDelta deltaPlace
}

// deltaPlace is a dotted path in a stream's events: in those of one type, or in all if that is empty.
type deltaPlace struct{ eventType, path string }

var messagesAPI = protocol{
	path: "/v1/messages",

	history: "messages",
	limit:   "max_tokens",
	tools:   `"tools":[{"name":"weather","input_schema":` + citySchema + `}]`,
	reason:  `"thinking":{"type":"adaptive"}`,
	turn:    func(output string) string { return `{"role":"assistant","content":` + output + "}" },
	result: func(id string) string {
		return `{"role":"user","content":[{"type":"tool_result","tool_use_id":"` + id + `","content":"Sunny"}]}`
	},

	text:        "content.0.text",
	callID:      "content.1.id",
	output:      "content",
	stop:        "stop_reason",
	cacheRead:   "usage.cache_read_input_tokens",
	stopAtLimit: "max_tokens",

	textDelta:      deltaPlace{path: "delta.text"},
	argumentsDelta: deltaPlace{path: "delta.partial_json"},
}

var responsesAPI = protocol{
	path: "/v1/responses",

	history: "input",
	limit:   "max_output_tokens",
	tools:   `"tools":[{"type":"function","name":"weather","parameters":` + citySchema + `}]`,
	reason:  `"reasoning":{"effort":"low","summary":"auto"}`,
	turn:    func(output string) string { return output[len("[") : len(output)-len("]")] },
	result: func(id string) string {
		return `{"type":"function_call_output","call_id":"` + id + `","output":"Sunny"}`
	},

	text:        "output.0.content.0.text",
	callID:      "output.1.call_id",
	output:      "output",
	stop:        "incomplete_details.reason",
	cacheRead:   "usage.input_tokens_details.cached_tokens",
	stopAtLimit: "max_output_tokens",

	textDelta:      deltaPlace{"response.output_text.delta", "delta"},
	argumentsDelta: deltaPlace{"response.function_call_arguments.delta", "delta"},
}

var chatAPI = protocol{
	path: "/v1/chat/completions",

	history: "messages",
	limit:   "max_tokens",
	tools:   `"tools":[{"type":"function","function":{"name":"weather","parameters":` + citySchema + `}}]`,
	reason:  `"reasoning_effort":"low"`,
	turn:    func(output string) string { return output },
	result:  func(id string) string { return `{"role":"tool","tool_call_id":"` + id + `","content":"Sunny"}` },

	text:        "choices.0.message.content",
	callID:      "choices.0.message.tool_calls.0.id",
	output:      "choices.0.message",
	stop:        "choices.0.finish_reason",
	cacheRead:   "usage.prompt_tokens_details.cached_tokens",
	stopAtLimit: "length",

	textDelta:      deltaPlace{path: "choices.0.delta.content"},
	argumentsDelta: deltaPlace{path: "choices.0.delta.tool_calls.0.function.arguments"},
}

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	for _, p := range []protocol{messagesAPI, responsesAPI, chatAPI} {
		t.Run(p.path, func(t *testing.T) { test(t, p) })
	}
}

// with returns the field that holds a history.
func (p protocol) with(messages ...string) string {
	return `"` + p.history + `":[` + strings.Join(messages, ",") + "]"
}

// joined concatenates a stream's deltas.
func joined(t *testing.T, r result, where deltaPlace) (text string) {
	t.Helper()
	for _, e := range r.events(t) {
		if where.eventType == "" || e.Str("type") == where.eventType {
			text += at(e, where.path).Str()
		}
	}
	return text
}

func TestToolLoopNeedsNoMemory(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		settings := p.tools + "," + p.reason + ","
		first := ask(t, New(Options{}), p.path, settings+p.with(hi))
		check.Equal(t, "a repeat", ask(t, New(Options{}), p.path, settings+p.with(hi)), first)
		id := at(first.json(t), p.callID).Str()
		history := []string{hi, p.turn(at(first.json(t), p.output).JSON()), p.result(id)}

		second := ask(t, New(Options{}), p.path, p.tools+","+p.with(history...)).json(t)
		check.Equal(t, "text", at(second, p.text).Str(), `This is a simulated reply: weather returned "Sunny".`)

		third := ask(t, New(Options{}), p.path, settings+p.with(append(history, hi)...)).json(t)
		if next := at(third, p.callID).Str(); next == "" || next == id {
			t.Errorf("after new user text, the call's id is %q; the first was %q", next, id)
		}
	})
}

func TestStreamsSayWhatWholeRepliesSay(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		s := New(Options{})
		question := p.with(`{"role":"user","content":"Grüße aus 東京都新宿区西新宿"}`)
		text := at(ask(t, s, p.path, question).json(t), p.text).Str()
		check.Equal(t, "text", text, `This is a simulated reply. You said: "Grüße aus 東京都新宿区西新宿"`)

		streamed := ask(t, s, p.path, question+`,"stream":true`)
		check.Equal(t, "deltas", joined(t, streamed, p.textDelta), text)

		streamedCall := ask(t, s, p.path, p.tools+","+p.reason+`,"stream":true`)
		check.Equal(t, "arguments", joined(t, streamedCall, p.argumentsDelta), `{"city":"Sample city"}`)
	})
}

func TestTokenLimitCutsTheReply(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		s := New(Options{Answer: func(Prompt) *Answer { return &Answer{Text: strings.Repeat("word", 99)} }})
		got := ask(t, s, p.path, `"`+p.limit+`":16`).json(t)
		check.Equal(t, "text", at(got, p.text).Str(), strings.Repeat("word", 16))
		check.Equal(t, "stop", at(got, p.stop).Str(), p.stopAtLimit)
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
		got := ask(t, New(Options{ParallelCalls: true}), "/v1/responses", tools+fields).json(t)
		called := ""
		for _, item := range got.Get("output").Items() {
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
	s := New(Options{})
	p := messagesAPI
	history := func(model string) string {
		first := ask(t, s, p.path, `"model":"`+model+`","system":"A",`+p.reason).json(t)
		return `"model":"` + model + `",` + p.with(hi, p.turn(first.Get("content").JSON()), hi)
	}

	// Another spelling of the same prompt passes, but other system text or other tools do not.
	binding := history("claude-sonnet-5-5")
	ask(t, s, p.path, binding+`,"system":[{"text":"A","type":"text","cache_control":{"type":"ephemeral"}}]`).json(t)
	ask(t, s, p.path, binding+`,"system":"B"`).
		wantRefusal(t, "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation")
	ask(t, s, p.path, binding+`,"system":"A",`+p.tools).wantRefusal(t, "bound to a different conversation")

	// An older model does not bind its signatures.
	ask(t, s, p.path, history("claude-sonnet-4-6")+`,"system":"B"`).json(t)
}

func TestRepeatedPrefixIsReadFromTheCache(t *testing.T) {
	long := `{"role":"user","content":"` + strings.Repeat("word", 2000) + `"}`
	eachProtocol(t, func(t *testing.T, p protocol) {
		s := New(Options{})
		caching := ""
		if p.path == "/v1/messages" {
			caching = `"cache_control":{"type":"ephemeral","ttl":"1h"},`
		}

		first := ask(t, s, p.path, caching+p.with(long)).json(t)
		check.Equal(t, "first read", at(first, p.cacheRead).Int(-1), 0)

		second := ask(t, s, p.path, caching+p.with(long, hi)).json(t)
		read := at(second, p.cacheRead).Int(0)
		check.Equal(t, "second read, in hundreds", read/100, 20)
		if caching != "" {
			check.Equal(t, "first write", at(first, "usage.cache_creation.ephemeral_1h_input_tokens").Int(0), read)
			check.Equal(t, "read when not asked", at(ask(t, s, p.path, p.with(long)).json(t), p.cacheRead).Int(-1), 0)
		}
	})
}

func TestCacheIsBounded(t *testing.T) {
	var cache promptCache
	for i := range 3 * cacheGeneration {
		cache.use("m", nil, []prefix{{key: digest{}.nth(i), tokens: 1}}, 1)
	}
	check.Equal(t, "entries", len(cache.recent)+len(cache.old), 2*cacheGeneration)
}
