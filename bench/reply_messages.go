package main

import (
	"fmt"
	"strings"
)

func messagesReply(text string) string {
	return messagesObject(`{"type":"text","text":`+quote(text)+"}", `"end_turn"`)
}

func messagesStream(want result, pieces []string) string {
	block := `{"type":"text","text":""}`
	deltaFormat := `{"type":"text_delta","text":%s}`
	stopReason := `"end_turn"`
	if want.arguments != "" {
		block = `{"type":"tool_use","id":"toolu_1","name":"write","input":{}}`
		deltaFormat = `{"type":"input_json_delta","partial_json":%s}`
		stopReason = `"tool_use"`
	}

	var stream strings.Builder
	event := func(name, moreFields string) {
		fmt.Fprintf(&stream, "event: %s\n", name)
		fmt.Fprintf(&stream, `data: {"type":"%s"%s}`+"\n\n", name, moreFields)
	}
	event("message_start", `,"message":`+messagesObject("", "null"))
	event("content_block_start", `,"index":0,"content_block":`+block)
	for _, piece := range pieces {
		event("content_block_delta", `,"index":0,"delta":`+fmt.Sprintf(deltaFormat, piece))
	}
	event("content_block_stop", `,"index":0`)
	event("message_delta", `,"delta":{"stop_reason":`+stopReason+`,"stop_sequence":null},"usage":{"output_tokens":2000}`)
	event("message_stop", "")
	return stream.String()
}

func messagesObject(content, stopReason string) string {
	const usage = `{"input_tokens":12,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,` +
		`"output_tokens":9,"service_tier":"standard"}`
	return `{"id":"msg_01XFDUDYJgAACzvnptvVoYEL","type":"message","role":"assistant","model":"claude-sonnet-5-5",` +
		`"content":[` + content + `],"stop_reason":` + stopReason + `,"stop_sequence":null,"usage":` + usage + "}"
}
