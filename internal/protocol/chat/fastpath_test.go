package chat_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/protocol/chat"
	"github.com/agx-framework/agx/internal/protocol/protocoltest"
)

func FuzzFastPath(f *testing.F) {
	const head = `{"id":"c","object":"chat.completion.chunk","created":1,"model":"m","service_tier":"default","choices":[{"index":0,"delta":`
	protocoltest.FastPath{Codec: chat.Codec{}, Before: []string{
		head + `{"tool_calls":[{"index":0,"id":"a","function":{"name":"f"}},{"index":1,"id":"b","function":{"name":"g"}}]}}]}`,
	}, After: []string{head + `{"tool_calls":[{"function":{"arguments":"1}"}}]}}]}`}, Deltas: []string{
		head + `{"content":"é \ud83d\ude00"},"logprobs":null,"finish_reason":null}],"usage":null,"obfuscation":"x"}`,
		head + `{"role":"assistant","content":"","reasoning":"Hm\n"}}]}`,
		head + `{"content":null,"reasoning_content":"Hm"}}]}`,
		head + `{"tool_calls":[{"index":0,"function":{"arguments":"{\"a\":"}}]}}]}`,
	}}.Fuzz(f)
}
