package gateway

import (
	"fmt"
	"testing"

	"github.com/agx-framework/agx/internal/jsonx"
)

// api is a protocol as its clients speak it.
type api struct {
	name, path string
	// model is one whose provider has this protocol.
	model string
	// historyKey is the body's key for the history, and needed holds the other settings that a client always sends.
	historyKey, needed string
	// thinks is the setting that asks for reasoning.
	thinks string
	// The formats take a tool's name and its schema; a call's id and its result; and a PNG in base64.
	toolFormat, resultFormat, imageFormat string
	// fold makes of a stream the body that a whole reply would have had, and checks the order of its events.
	fold func(*testing.T, []jsonx.Value) jsonx.Value
	read func(jsonx.Value) turn
}

var (
	viaChat = &api{
		name: "chat", path: "/v1/chat/completions", model: chatModel, historyKey: "messages", needed: "{}",
		thinks:       `"reasoning_effort":"high"`,
		toolFormat:   `{"type":"function","function":{"name":%q,"parameters":%s}}`,
		resultFormat: `{"role":"tool","tool_call_id":%q,"content":%q}`,
		imageFormat:  `{"type":"image_url","image_url":{"url":"data:image/png;base64,%s"}}`,
		fold:         foldChat, read: readChat,
	}
	viaResponses = &api{
		name: "responses", path: "/v1/responses", model: openAIModel, historyKey: "input", needed: "{}",
		thinks:       `"reasoning":{"effort":"high"}`,
		toolFormat:   `{"type":"function","name":%q,"parameters":%s}`,
		resultFormat: `{"type":"function_call_output","call_id":%q,"output":%q}`,
		imageFormat:  `{"type":"input_image","image_url":"data:image/png;base64,%s"}`,
		fold:         foldResponses, read: readResponses,
	}
	viaMessages = &api{
		name: "messages", path: "/v1/messages", model: claudeModel, historyKey: "messages", needed: `{"max_tokens":4000}`,
		thinks:       `"thinking":{"type":"adaptive"}`,
		toolFormat:   `{"name":%q,"input_schema":%s}`,
		resultFormat: `{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":%q}]}`,
		imageFormat:  `{"type":"image","source":{"type":"base64","media_type":"image/png","data":%q}}`,
		fold:         foldMessages, read: readMessages,
	}
	apis = []*api{viaChat, viaResponses, viaMessages}
)

// eachAPI, eachMode and eachPair run subtests one after another, so that they can share a rig.
func eachAPI(t *testing.T, test func(t *testing.T, from *api)) {
	for _, from := range apis {
		t.Run(from.name, func(t *testing.T) { test(t, from) })
	}
}

func eachMode(t *testing.T, test func(t *testing.T, streams bool)) {
	t.Run("whole", func(t *testing.T) { test(t, false) })
	t.Run("streamed", func(t *testing.T) { test(t, true) })
}

func eachPair(t *testing.T, test func(t *testing.T, from, to *api)) {
	for _, from := range apis {
		for _, to := range apis {
			t.Run(from.name+" to "+to.name, func(t *testing.T) { test(t, from, to) })
		}
	}
}

// eachTalk runs a test on each pair of protocols, whole and streamed, with a conversation that has yet to begin.
func (r *rig) eachTalk(test func(t *testing.T, c *talk, to *api)) {
	eachPair(r.t, func(t *testing.T, from, to *api) {
		eachMode(t, func(t *testing.T, streams bool) { test(t, r.in(t).talk(from, to.model).streamed(streams), to) })
	})
}

// turn is what a client reads in a reply.
type turn struct {
	*result
	// whole is the reply's body, or what its events add up to.
	whole      jsonx.Value
	text, stop string
	calls      []call
	// echo holds what the client adds to its history.
	echo []string
}

type call struct{ id, name, arguments string }

// talk is a client's side of a conversation.
type talk struct {
	caller
	api      *api
	settings jsonx.Value
	history  []string
}

func (c caller) talk(from *api, model string) *talk {
	return &talk{caller: c, api: from, settings: jsonx.Value(from.needed).With("model", jsonx.Quote(model))}
}

// set takes members of the body, as JSON with no braces around them.
func (c *talk) set(members string) *talk {
	for key, value := range jsonx.Value("{" + members + "}").Members() {
		c.settings = c.settings.With(key, value)
	}
	return c
}

func (c *talk) use(model string) *talk { return c.set(`"model":` + quote(model)) }

func (c *talk) streamed(streams bool) *talk {
	if streams && c.api == viaChat {
		c.set(`"stream_options":{"include_usage":true}`)
	}
	return c.set(fmt.Sprint(`"stream":`, streams))
}

func (c *talk) streams() bool { return at(c.settings, "stream") == "true" }

const citySchema = `{"type":"object","properties":{"city":{"type":"string"},"unit":{"type":"string"}},` +
	`"required":["city"]}`

func (c *talk) offer(names ...string) *talk {
	var tools []string
	for _, name := range names {
		tools = append(tools, fmt.Sprintf(c.api.toolFormat, name, citySchema))
	}
	return c.set(`"tools":` + listOf(tools))
}

// add appends messages or items to the history, and sends nothing.
func (c *talk) add(entries ...string) *talk {
	c.history = append(c.history, entries...)
	return c
}

func user(text string) string { return `{"role":"user","content":` + quote(text) + "}" }

func assistant(text string) string { return `{"role":"assistant","content":` + quote(text) + "}" }

func (c *talk) body() string {
	return string(c.settings.With(c.api.historyKey, jsonx.Value(listOf(c.history))))
}

// try sends the history, and expects nothing of the reply.
func (c *talk) try() *result { return c.post(c.api.path, c.body()) }

// refused sends the history, and returns the message of the error that it must get.
func (c *talk) refused(status int) string {
	c.t.Helper()
	return c.try().refused(status, c.api == viaMessages)
}

// turnOf reads a reply that must be a success.
func (c *talk) turnOf(res *result) turn {
	c.t.Helper()
	whole := res.ok().body
	if c.streams() {
		whole = c.api.fold(c.t, res.events())
	}
	reply := c.api.read(whole)
	reply.result = res
	reply.whole = whole
	return reply
}

// next sends the history, and adds the reply to it.
func (c *talk) next() turn {
	c.t.Helper()
	reply := c.turnOf(c.try())
	c.add(reply.echo...)
	return reply
}

func (c *talk) say(text string) turn {
	c.t.Helper()
	return c.add(user(text)).next()
}

// onlyCall ends the test unless the turn has one call.
func (reply turn) onlyCall() call {
	reply.t.Helper()
	if len(reply.calls) != 1 {
		reply.t.Fatalf("the reply has %d calls, want 1: %s", len(reply.calls), reply.whole)
	}
	return reply.calls[0]
}

// answer sends "cold" as the result of a turn's only call.
func (c *talk) answer(reply turn) turn {
	c.t.Helper()
	return c.add(fmt.Sprintf(c.api.resultFormat, reply.onlyCall().id, "cold")).next()
}

// readChat echoes only what every client does, which leaves out the reasoning.
func readChat(body jsonx.Value) turn {
	message := valueAt(body, "choices.0.message")
	reply := turn{text: message.Get("content").Text(), stop: at(body, "choices.0.finish_reason")}
	var calls []string
	for _, made := range message.Get("tool_calls").Items() {
		c := call{at(made, "id"), at(made, "function.name"), at(made, "function.arguments")}
		reply.calls = append(reply.calls, c)
		calls = append(calls, chatCall(c))
	}
	echo := jsonx.Value(assistant(reply.text))
	if calls != nil {
		echo = echo.With("tool_calls", jsonx.Value(listOf(calls)))
	}
	reply.echo = []string{string(echo)}
	return reply
}

func chatCall(c call) string {
	const format = `{"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}`
	return fmt.Sprintf(format, c.id, c.name, quote(c.arguments))
}

func readResponses(body jsonx.Value) turn {
	reply := turn{stop: at(body, "status")}
	for _, item := range body.Get("output").Items() {
		reply.echo = append(reply.echo, string(item))
		if item.Get("type").Is("message") {
			reply.text += at(item, "content.0.text")
		}
		if item.Get("call_id") != nil {
			reply.calls = append(reply.calls, call{at(item, "call_id"), at(item, "name"), at(item, "arguments")})
		}
	}
	return reply
}

func readMessages(body jsonx.Value) turn {
	reply := turn{stop: at(body, "stop_reason")}
	reply.echo = []string{`{"role":"assistant","content":` + at(body, "content") + "}"}
	for _, block := range body.Get("content").Items() {
		reply.text += at(block, "text")
		if block.Get("type").Is("tool_use") {
			reply.calls = append(reply.calls, call{at(block, "id"), at(block, "name"), at(block, "input")})
		}
	}
	return reply
}
