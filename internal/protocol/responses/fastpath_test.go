package responses_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/protocol/protocoltest"
	"github.com/agx-framework/agx/internal/protocol/responses"
)

func FuzzFastPath(f *testing.F) {
	protocoltest.FastPath{Codec: responses.Codec{}, Before: []string{
		`{"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"r"}}`,
		`{"type":"response.reasoning_summary_text.delta","output_index":0,"summary_index":0,"delta":"So"}`,
		`{"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"m"}}`,
		`{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","call_id":"a","name":"f"}}`,
	}, After: []string{`{"type":"response.completed","response":{}}`}, Deltas: []string{
		`{"type":"response.reasoning_summary_text.delta","item_id":"r","output_index":0,"summary_index":1,"delta":"Hm\n"}`,
		`{"type":"response.output_text.delta","sequence_number":4,"item_id":"m","output_index":1,"content_index":0,"delta":"é \ud83d","logprobs":[],"obfuscation":"x"}`,
		`{"type":"response.refusal.delta","output_index":1,"content_index":1,"delta":"No"}`,
		`{"delta": "{\"a\":", "output_index": 2, "type": "response.function_call_arguments.delta"}`,
	}}.Fuzz(f)
}
