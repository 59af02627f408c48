package gateway

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx/gateway"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

// These requests and replies are of kinds that some server takes or gives, and that the recordings happen to lack.

func TestUnusualRequestsLoseNothing(t *testing.T) {
	png := base64.StdEncoding.EncodeToString(testkit.PNG(testkit.Noise(4, 4, 1)))
	const (
		user       = `{"role":"user","content":"Hi"}`
		longID     = `"call_01234567890123456789012345678901234567890123456789"`
		chatCall   = `{"role":"assistant","tool_calls":[{"id":` + longID + `,"function":{"name":"f","arguments":""}}]}`
		chatResult = `{"role":"tool","tool_call_id":` + longID + `,"content":`
	)
	cases := map[api]map[string]string{
		chatAPI: {
			"repeated roles": `{"model":"gemma-3-27b","messages":[` + user + `,` + user +
				`,{"role":"system","content":"x"}]}`,
			"blank messages": `{"model":"gpt-6-luna","messages":[{"role":"system","content":""},` + user +
				`,{"role":"assistant","content":""},{"role":"user","content":[{"type":"text","text":""}]}]}`,
			"many stops": `{"model":"m","stop":["a","b","c","d","e",""],"messages":[` + user + `]}`,
			"image in a result": `{"model":"m","messages":[` + user + `,` + chatCall + `,` + chatResult +
				`[{"type":"image_url","image_url":{"url":"data:image/png;base64,` + png + `"}}]}]}`,
			"mislabelled image": `{"model":"m","messages":[{"role":"user","content":` +
				`[{"type":"image_url","image_url":{"url":"data:image/jpeg;base64,` + png + `"}}]}]}`,
			"prefill": `{"model":"m","messages":[` + user + `,{"role":"assistant","content":"A","prefix":true}]}`,
		},
		responsesAPI: {
			"stored prompt": `{"model":"gpt-6-luna","prompt":{"id":"pmpt_1","variables":{"a":"b"}}}`,
			"no new input":  `{"model":"gpt-6-luna","conversation":"conv_1","instructions":"Go on.","input":[]}`,
			"empty input":   `{"model":"gpt-6-luna","instructions":"Say hello.","input":""}`,
			"tiny limit":    `{"model":"m","max_output_tokens":5,"input":"Hi"}`,
			"text file": `{"model":"gpt-6-luna","input":[{"role":"user","content":` +
				`[{"type":"input_file","filename":"a.md","file_data":"data:text/plain;base64,SGk="}]}]}`,
		},
		messagesAPI: {
			"both samplers": `{"model":"claude-sonnet-4-5","max_tokens":9,"temperature":0,"top_p":1,` +
				`"messages":[` + user + `]}`,
			"prefill": `{"model":"claude-3-haiku","max_tokens":9,"messages":[` + user +
				`,{"role":"assistant","content":"A"}]}`,
			"titled document": `{"model":"claude-sonnet-5-5","max_tokens":9,"messages":[{"role":"user","content":` +
				`[{"type":"document","title":"a.csv","citations":{"enabled":true},` +
				`"source":{"type":"text","media_type":"text/plain","data":"a,b"}}]}]}`,
		},
	}
	headers := map[api]map[string]string{messagesAPI: {"anthropic-beta": "one-2026-01-01,two-2026-02-02"}}
	s := newSite(t, gateway.Options{})
	for a, bodies := range cases {
		for name, body := range bodies {
			t.Run(a.name+"/"+name, func(t *testing.T) {
				s.visit(t, acceptAll).checkPassesThrough(a, a.provider, headers[a], jsonx.Value(body))
			})
		}
	}
}

func TestUnknownKeysAndEventsOfAStreamPass(t *testing.T) {
	streams := map[api][]string{
		chatAPI: {
			`{"id":"c","new1":1,"choices":[{"new2":1,"delta":{"content":"Hi","new3":1}}]}`,
			`{"id":"c","choices":[{"delta":{"new4":1}}]}`,
			`{"id":"c","choices":[{"delta":{"tool_calls":[{"id":"a","new5":1,"function":{"name":"f","arguments":"{}"}}]}}]}`,
			`{"id":"c","choices":[{"delta":{},"finish_reason":"stop","new6":1}]}`,
			`{"id":"c","choices":[],"new7":1,"usage":{"prompt_tokens":1,"new8":1}}`,
			done,
		},
		responsesAPI: {
			`{"type":"response.created","response":{"new1":1}}`,
			`{"type":"response.new2"}`,
			`{"type":"response.output_item.added","output_index":0,"item":{"id":"x_1","type":"new3"}}`,
			`{"type":"response.new4","output_index":0,"item_id":"x_1"}`,
			`{"type":"response.output_item.done","output_index":0,"item":{"id":"x_1","type":"new3"}}`,
			`{"type":"response.output_item.added","output_index":1,"item":{"id":"msg_1","type":"message"}}`,
			`{"type":"response.output_text.delta","output_index":1,"delta":"Hi","new5":1}`,
			`{"type":"response.output_item.done","output_index":1,"item":{"id":"msg_1","type":"message","new6":1,` +
				`"content":[{"type":"output_text","text":"Hi","new7":1}]}}`,
			`{"type":"response.completed","response":{"new1":1,"status":"completed","usage":{"new8":1}}}`,
		},
		messagesAPI: {
			`{"type":"message_start","message":{"new1":1,"content":[]}}`,
			`{"type":"new2"}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"new3"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"new4"}}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"","new5":1}}`,
			`{"type":"content_block_delta","index":1,"new6":1,"delta":{"type":"text_delta","text":"Hi","new7":1}}`,
			`{"type":"content_block_stop","index":1}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"new8":1}}`,
			`{"type":"message_stop"}`,
		},
	}
	s := newSite(t, gateway.Options{})
	for a, events := range streams {
		t.Run(a.name, func(t *testing.T) {
			v := s.visit(t, testkit.Replying(http.StatusOK, "data: "+strings.Join(events, "\n\ndata: ")+"\n\n"))
			got := v.mustTurn(v.converse(a, question{model: a.alias(), stream: true}))
			check.Equal(t, "text", got.Text, "Hi")
			check.Contains(t, v.replied, "new1", "new2", "new3", "new4", "new5", "new6", "new7", "new8")
		})
	}
}
