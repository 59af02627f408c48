package main

import (
	"fmt"
	"strings"
)

const chatUsage = `{"prompt_tokens":12,"completion_tokens":9,"total_tokens":21}`

func chatReply(text string) string {
	choice := `{"index":0,"message":{"role":"assistant","content":` + quote(text) + `},"finish_reason":"stop"}`
	return chatObject("chat.completion", choice, chatUsage)
}

func chatStream(want result, pieces []string) string {
	firstDelta := `{"role":"assistant","content":""}`
	deltaFormat := `{"content":%s}`
	finishReason := `"stop"`
	if want.arguments != "" {
		firstDelta = `{"role":"assistant","tool_calls":[` +
			`{"index":0,"id":"call_1","type":"function","function":{"name":"write","arguments":""}}]}`
		deltaFormat = `{"tool_calls":[{"index":0,"function":{"arguments":%s}}]}`
		finishReason = `"tool_calls"`
	}

	var stream strings.Builder
	chunk := func(choices, usage string) {
		stream.WriteString("data: " + chatObject("chat.completion.chunk", choices, usage) + "\n\n")
	}
	chunk(chatChoice(firstDelta, "null"), "null")
	for _, piece := range pieces {
		chunk(chatChoice(fmt.Sprintf(deltaFormat, piece), "null"), "null")
	}
	chunk(chatChoice("{}", finishReason), "null")
	chunk("", chatUsage)
	stream.WriteString("data: [DONE]\n\n")
	return stream.String()
}

func chatChoice(delta, finishReason string) string {
	return `{"index":0,"delta":` + delta + `,"logprobs":null,"finish_reason":` + finishReason + "}"
}

func chatObject(kind, choices, usage string) string {
	return `{"id":"chatcmpl-B9MBs8CjcvOU2jLn4n570S5qMJKcT","created":1798000000,"model":"gpt-5.2",` +
		`"service_tier":"default","system_fingerprint":"fp_44709d6fcb","object":"` + kind + `",` +
		`"choices":[` + choices + `],"usage":` + usage + "}"
}
