package chat_test

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/protocol/chat"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/testkit"
)

// requests returns bodies that between them have all that the reader tells apart.
func requests() []string {
	origin := agx.Origin{
		API: inbound.Chat, Host: "127.0.0.1", Model: "local-model", Data: []byte(`{"field":"reasoning"}`),
	}
	seal := inbound.Seal{Origin: &origin, Text: new("Hm")}.String()
	return []string{
		`{"model":"m","messages":[{"role":"developer","content":"Be brief."},{"role":"user","content":"Hi","name":"A"}],
			"stream":true,"stream_options":{"include_usage":false},"max_tokens":5,"stop":["a"],"seed":1,"top_k":3,"n":1,
			"temperature":1.5,"reasoning_effort":"low","metadata":{"a":"b"},"prompt_cache_key":"k","service_tier":"flex"}`,
		`{"model":"m","messages":[{"role":"user","content":[{"type":"text","text":"Hi","cache_control":{"ttl":"1h"}},
			{"type":"image_url","image_url":{"url":"http://127.0.0.1/a.png","detail":"low"}},{"type":"new"},
			{"type":"file","file":{"filename":"a.txt","file_data":"SGk="}}]}],
			"response_format":{"type":"json_schema","json_schema":{"name":"n","strict":true,"schema":{"type":"object"}}}}`,
		`{"model":"m","messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":null,"reasoning":"Hm",
			"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"{}"}},
			{"id":"b","type":"custom","custom":{"name":"g.h","input":"x"}}]},
			{"role":"tool","tool_call_id":"a","content":"1"}],
			"tools":[{"type":"function","function":{"name":"f","strict":true,"parameters":{"type":"object"}}},
			{"type":"custom","custom":{"name":"g.h"}},{"type":"web_search"}],
			"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[{"function":{"name":"f"}}]}}}`,
		`{"model":"m","messages":[{"role":"user","content":[
			{"type":"input_audio","input_audio":{"data":"AAAA","format":"wav"}}]},
			{"role":"assistant","reasoning_details":[{"data":"` + seal + `"}],"function_call":{"name":"f","arguments":"{"}},
			{"role":"function","name":"f","content":"1"}],"functions":[{"name":"f"}],"function_call":{"name":"f"}}`,
	}
}

func FuzzRead(f *testing.F) { testkit.Reader(chat.Read).Fuzz(f, requests()) }

func TestReadTakesAnyValueInAnyPlace(t *testing.T) { testkit.Reader(chat.Read).Mutate(t, requests()) }
