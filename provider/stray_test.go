package provider_test

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func chunk(delta string) string {
	return `{"id":"c","model":"m","created":1,"choices":[{"index":0,"delta":` + delta + `}]}`
}

func itemEvent(stage, index, item string) string {
	return `{"type":"response.output_item.` + stage + `","output_index":` + index + `,"item":` + item + `}`
}

func textDelta(fields string) string { return `{"type":"response.output_text.delta",` + fields + `}` }

func completed(items ...string) string {
	return `{"type":"response.completed","response":{"status":"completed","output":[` + strings.Join(items, ",") + `]}}`
}

const (
	saysHi    = `{"type":"message","id":"m","content":[{"type":"output_text","text":"Hi you"}]}`
	thinks    = `{"type":"reasoning","id":"r","summary":[{"text":"Hm"}]}`
	callsF    = `{"type":"function_call","id":"same","call_id":"a","name":"f","arguments":"{}"}`
	callsG    = `{"type":"function_call","id":"same","call_id":"b","name":"g","arguments":"{}"}`
	wholeCall = `{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"n\":1}"}}]}`
)

// strays holds ways in which servers and gateways bend the protocols. A reading is the parts, or the kind of error.
var strays = []struct{ name, model, body, reading string }{
	{"an error in a field of its own", chatModel, "error: {\"code\":400,\"message\":\"exceeds the available context size\"}\n\ndata: [DONE]\n\n", "context_length"},
	{"an error with no wrapper", chatModel, stream(chunk(`{"content":"Hi"}`), `{"detail":"out of memory"}`, "[DONE]"), "server"},
	{"an error event with no data", chatModel, "event: error\ndata:\n\ndata: [DONE]\n\n", "server"},
	{"a quoted null is no finish reason", chatModel, stream(`{"choices":[{"delta":{"content":"Hi"},"finish_reason":"null"}]}`), "cut_stream"},
	{"the last chunk restates the text", chatModel, stream(chunk(`{"content":"Hi"}`), `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`), "Hi"},
	{"the last fragment restates the call", chatModel, stream(chunk(wholeCall), chunk(wholeCall), "[DONE]"), `f{"n":1}`},
	{"equal calls with no ids", chatModel, stream(strings.Repeat(chunk(`{"tool_calls":[{"function":{"name":"f","arguments":{}}}]}`)+"\n\ndata: ", 2) + "[DONE]"), "f{}|f{}"},
	{"the only choice is not number 0", chatModel, `{"choices":[{"index":1,"message":{"content":"Hi"}}]}`, "Hi"},
	{"a byte order mark, a comment and CR", chatModel, "\uFEFF: wait\r\rdata:" + chunk(`{"content":"Hi"}`) + "\r\rdata:[DONE]", "Hi"},
	{"a web page", chatModel, "<html>Sign in</html>", "bad_reply"},
	{"an error event with no wrapper", claudeModel, stream(`{"type":"error","message":"lost"}`, `{"type":"message_stop"}`), "server"},
	{"another API's reply", claudeModel, `{"choices":[]}`, "bad_reply"},
	{"a status that is not the API's", responsesModel, `{"status":"ok"}`, "bad_reply"},
	{"response.done", responsesModel, stream(`{"type":"response.done","response":{"output":[` + saysHi + `]}}`), "Hi you"},
	{"content counted from 2", responsesModel, stream(
		textDelta(`"content_index":2,"delta":"Hi"`), textDelta(`"content_index":2,"delta":" you"`), completed(saysHi)), "Hi you"},
	{"deltas with no index", responsesModel, stream(
		itemEvent("done", "0", thinks), itemEvent("added", "1", `{"type":"message","id":"m"}`), textDelta(`"delta":"Hi"`),
		itemEvent("done", "1", saysHi), completed(thinks, saysHi)), "Hm|Hi you"},
	{"one id for every item", responsesModel, stream(
		itemEvent("added", "0", callsF), itemEvent("added", "1", callsG), itemEvent("done", "0", callsF), itemEvent("done", "1", callsG),
		completed(callsF, callsG)), "f{}|g{}"},
	{"new ids and places in the final response", responsesModel, stream(
		itemEvent("done", "0", thinks), itemEvent("done", "1", saysHi), completed(strings.Replace(saysHi, `"m"`, `"n"`, 1))), "Hm|Hi you"},
}

func TestStrayServersAreReadRightly(t *testing.T) {
	for _, c := range strays {
		t.Run(c.name, func(t *testing.T) {
			f := fold(t, answering(t, c.body), hello(c.model))
			if f.last.Error != nil {
				check.Equal(t, f.last.Error.Error(), string(f.last.Error.Kind), c.reading)
				return
			}
			var parts []string
			for _, p := range f.last.Response.Messages[0].Content {
				parts = append(parts, p.Name+p.Arguments+p.Text)
			}
			f.addsUp(t)
			check.Equal(t, "parts", strings.Join(parts, "|"), c.reading)
		})
	}
}

// FuzzReply gives any body to every decoder. Each must keep the rules of a stream, and give a response that can be saved.
func FuzzReply(f *testing.F) {
	for _, c := range strays {
		f.Add(c.body)
	}
	for _, s := range streams {
		f.Add(s.opening + s.closing)
	}
	f.Add(stream(`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{}"}}`, `{"type":"message_stop"}`))
	f.Add(`{"content":[{"type":"thinking","thinking":"Hm","signature":"s"},{"type":"text","text":"Hi","citations":[{}]},{"type":"x"}]}`)
	f.Add(`{"text":"Hi","data":[{"index":0,"embedding":"AACAPw==","b64_json":"iVBORw0KGgo="}],"usage":{"total_tokens":1}}`)
	f.Add(stream(chunk(`{"reasoning_details":[{"type":"reasoning.text","text":"Hm"}],"annotations":[{}]}`), "[DONE]"))
	image := hello(responsesModel)
	image.Type = agx.TypeImage
	requests := []*agx.Request{
		hello(responsesModel), hello(claudeModel), hello(chatModel), image,
		{Model: "m", Input: []string{"a"}}, {Model: "m", File: testkit.Audio(), ResponseFormat: "verbose_json"},
	}
	f.Fuzz(func(t *testing.T, body string) {
		client := answering(t, body)
		for _, req := range requests {
			saved, err := fold(t, client, req).last.MarshalJSON()
			check.NoError(t, err)
			check.NoError(t, new(agx.Event).UnmarshalJSON(saved))
		}
	})
}
