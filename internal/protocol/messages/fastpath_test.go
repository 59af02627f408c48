package messages_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/protocol/protocoltest"
)

func FuzzFastPath(f *testing.F) {
	protocoltest.FastPath{Codec: messages.Codec{}, Before: []string{
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`,
	}, After: []string{`{"type":"message_stop"}`}, Deltas: []string{
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hm\n"}   }`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"é \ud83d\ude00"}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"a\":"} }`,
	}}.Fuzz(f)
}
