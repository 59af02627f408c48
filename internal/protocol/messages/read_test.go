package messages_test

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/testkit"
)

// requests returns bodies that between them have all that the reader tells apart.
func requests() []string {
	seal := inbound.Seal{Origin: &agx.Origin{
		API: inbound.Messages, Host: "127.0.0.1", Model: "claude-sonnet-5-5",
		Data: []byte(`{"type":"thinking","signature":"s"}`),
	}}.String()
	return []string{
		`{"model":"m","max_tokens":30000,"system":[{"type":"text","text":"x-anthropic-billing-header: a"},
			{"type":"text","text":"Be brief.","cache_control":{"type":"ephemeral","ttl":"1h"}}],
			"messages":[{"role":"user","content":"Hi"},{"role":"system","content":"Now."},
			{"role":"assistant","content":"A "}],
			"thinking":{"type":"enabled","budget_tokens":2000},
			"temperature":1,"top_k":3,"stop_sequences":[" "],"stream":false}`,
		`{"model":"m","messages":[{"role":"user","content":[
			{"type":"image","source":{"type":"url","url":"http://127.0.0.1/a"}},
			{"type":"document","title":"a.md","source":{"type":"text","data":"Hi"}},{"type":"new"},
			{"type":"search_result","title":"t","source":"s","content":[{"type":"text","text":"Hi"}]}]}],
			"thinking":{"type":"adaptive"},"output_config":{"effort":"max","format":{"schema":{"type":"object"}}}}`,
		`{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":[
			{"type":"thinking","thinking":"Hm","signature":"` + seal + `"},{"type":"redacted_thinking","data":"d"},
			{"type":"server_tool_use","id":"s","input":{}},
			{"type":"text","text":"A","citations":[{}]},{"type":"text","text":" "},
			{"type":"tool_use","id":"a","name":"f.g","input":{"a":1}}]},{"role":"user","content":[
			{"type":"tool_result","tool_use_id":"a","is_error":true,"content":[
			{"type":"tool_reference","tool_name":"f.g"}]}]}],
			"tools":[{"name":"f.g","strict":true,"input_schema":{"type":"object"}},
			{"type":"web_search_1","name":"web_search"}],
			"tool_choice":{"type":"tool","name":"f.g","disable_parallel_tool_use":true}}`,
	}
}

func FuzzRead(f *testing.F) { testkit.Reader(messages.Read).Fuzz(f, requests()) }

func TestReadTakesAnyValueInAnyPlace(t *testing.T) {
	testkit.Reader(messages.Read).Mutate(t, requests())
}
