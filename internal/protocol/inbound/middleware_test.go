package inbound_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/protocol/chat"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/protocol/responses"
	"github.com/agx-framework/agx/internal/testkit"
)

func readResponses(body []byte, limits agx.Limits) (*inbound.Request, error) {
	return responses.Read(body, limits, nil)
}

// nativeRequests has a request in each protocol, with a model that speaks it. Each has the words SECRET0 to SECRET5,
// and a key that AGX does not know in its body and in its last message.
var nativeRequests = []struct {
	model string
	read  testkit.Reader
	body  string
}{
	{"openai-chat:local-model", chat.Read, `{"model":"m","new1":1,"max_tokens":900,"temperature":0.5,"messages":[
		{"role":"system","content":"SECRET0"},{"role":"user","content":[{"type":"text","text":"SECRET1"}]},
		{"role":"assistant","content":"SECRET2","tool_calls":[
		{"id":"a","function":{"name":"f","arguments":"{\"a\":\"SECRET3\"}"}}]},
		{"role":"tool","tool_call_id":"a","content":"SECRET4"},{"role":"user","content":"Go on.","new2":1}],
		"tools":[{"type":"function","function":{"name":"f","description":"SECRET5"}}]}`},
	{"openai:unlisted", readResponses, `{"model":"m","new1":1,"max_output_tokens":900,"temperature":0.5,
		"instructions":"SECRET0","input":[{"role":"user","content":"SECRET1"},{"role":"assistant","content":"SECRET2"},
		{"type":"function_call","call_id":"a","name":"f","arguments":"{\"a\":\"SECRET3\"}"},
		{"type":"function_call_output","call_id":"a","output":"SECRET4"},{"role":"user","content":"Go on.","new2":1}],
		"tools":[{"type":"function","name":"f","description":"SECRET5"}]}`},
	{"claude:unlisted", messages.Read, `{"model":"m","new1":1,"max_tokens":900,"temperature":0.5,"system":"SECRET0",
		"messages":[{"role":"user","content":"SECRET1"},{"role":"assistant","content":[{"type":"text","text":"SECRET2"},
		{"type":"tool_use","id":"a","name":"f","input":{"a":"SECRET3"}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"SECRET4"}]},
		{"role":"assistant","content":"Yes."},{"role":"user","content":"Go on.","new2":1}],
		"tools":[{"name":"f","description":"SECRET5","input_schema":{"type":"object"}}]}`},
}

func editing(edit func(*agx.Request)) agx.Middleware {
	return agx.Middleware{
		Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
			edited := *req
			edit(&edited)
			return next(ctx, &edited, emit)
		},
	}
}

// redacted returns a copy of a value with a word replaced wherever it is.
func redacted[T any](t *testing.T, value T, word string) T {
	text, err := json.Marshal(value)
	check.NoError(t, err)
	var changed T
	check.NoError(t, json.Unmarshal([]byte(strings.ReplaceAll(string(text), word, "[redacted]")), &changed))
	return changed
}

func TestTheClientsWordsNeverUndoARedaction(t *testing.T) {
	const inTool = "SECRET5"
	for _, c := range nativeRequests {
		for _, word := range []string{"SECRET0", "SECRET1", "SECRET2", "SECRET3", "SECRET4", inTool} {
			t.Run(c.model+"/"+word, func(t *testing.T) {
				sent, err := c.read.Forward(t, []byte(c.body), c.model, editing(func(req *agx.Request) {
					req.Messages = redacted(t, req.Messages, word)
					req.Tools = redacted(t, req.Tools, word)
				}))
				check.NoError(t, err)
				check.Lacks(t, sent, word)
				check.Contains(t, sent, "[redacted]")
				if word != inTool { // with other tools, the request is no longer native
					check.Contains(t, sent, "new1", "new2")
				}
			})
		}
	}
}

func TestTheClientsWordsNeverUndoASetting(t *testing.T) {
	for _, c := range nativeRequests {
		t.Run(c.model, func(t *testing.T) {
			sent, err := c.read.Forward(t, []byte(c.body), c.model, editing(func(req *agx.Request) {
				req.MaxTokens = 77
				req.Temperature = nil
				req.TopP = new(0.25)
			}))
			check.NoError(t, err)
			check.Lacks(t, sent, "900", "temperature")
			check.Contains(t, sent, `_tokens":77`, `"top_p":0.25`, "new1", "new2")
		})
	}
}

func TestMiddlewareBoundsAReplyThatTheClientHasNot(t *testing.T) {
	for _, c := range nativeRequests {
		t.Run(c.model, func(t *testing.T) {
			body := strings.NewReplacer(`"max_tokens":900,`, "", `"max_output_tokens":900,`, "").Replace(c.body)
			sent, err := c.read.Forward(t, []byte(body), c.model, editing(func(req *agx.Request) { req.MaxTokens = 77 }))
			check.NoError(t, err)
			check.Contains(t, sent, `_tokens":77`)
		})
	}
}

func TestMiddlewareLowersAnEffortThatTheClientHasLeftToTheDefault(t *testing.T) {
	const body = `{"model":"m","max_tokens":9,"thinking":{"type":"adaptive"},"messages":[{"role":"user","content":"Hi"}]}`
	lower := editing(func(req *agx.Request) { req.Reasoning = &agx.Reasoning{Effort: "low"} })
	sent, err := testkit.Reader(messages.Read).Forward(t, []byte(body), "claude:claude-sonnet-5-5", lower)
	check.NoError(t, err)
	check.Contains(t, sent, `"thinking":{"type":"adaptive"}`, `"output_config":{"effort":"low"}`)
}

func TestMiddlewareAsksForJSONThatTheClientHasNot(t *testing.T) {
	asking := editing(func(req *agx.Request) { req.Type = agx.TypeJSON })
	for _, c := range nativeRequests {
		t.Run(c.model, func(t *testing.T) {
			sent, err := c.read.Forward(t, []byte(c.body), c.model, asking)
			check.NoError(t, err)
			check.Contains(t, strings.ToLower(string(sent)), "json")
		})
	}
}

func TestTheClientsWordsNeverUndoTheRedactionOfACitation(t *testing.T) {
	const body = `{"model":"m","messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":[
		{"type":"text","text":"Yes.","citations":[{"cited_text":"SECRET"}]}]},{"role":"user","content":"Go on."}]}`
	redacting := editing(func(req *agx.Request) { req.Messages = redacted(t, req.Messages, "SECRET") })
	sent, err := testkit.Reader(messages.Read).Forward(t, []byte(body), "claude:unlisted", redacting)
	check.NoError(t, err)
	check.Lacks(t, sent, "SECRET")
}
