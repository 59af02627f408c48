package main

import (
	"fmt"
	"strings"
)

const (
	responsesItemID = `"msg_67ccd2bf17f0819081ff3bb2cf6508e60bb6a6b452d3795b"`
	responsesUsage  = `{"input_tokens":12,"input_tokens_details":{"cached_tokens":0},` +
		`"output_tokens":9,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":21}`
)

func responsesReply(text string) string {
	return responsesObject("completed", responsesTextItem(text).done, responsesUsage)
}

func responsesStream(want result, pieces []string) string {
	item := responsesTextItem(want.text)
	if want.arguments != "" {
		item = responsesCallItem(want.arguments)
	}

	var stream strings.Builder
	sequence := 0
	event := func(name, fields string) {
		fmt.Fprintf(&stream, "event: response.%s\n", name)
		fmt.Fprintf(&stream, `data: {"type":"response.%s","sequence_number":%d,%s}`+"\n\n", name, sequence, fields)
		sequence++
	}
	event("created", `"response":`+responsesObject("in_progress", "", "null"))
	event("output_item.added", `"output_index":0,"item":`+item.added)
	for _, piece := range pieces {
		event(item.eventPrefix+".delta", item.address+`,"delta":`+piece+`,"obfuscation":"a1B2c3D4e5"`)
	}
	event(item.eventPrefix+".done", item.address+","+item.content)
	event("output_item.done", `"output_index":0,"item":`+item.done)
	event("completed", `"response":`+responsesObject("completed", item.done, responsesUsage))
	return stream.String()
}

func responsesObject(status, output, usage string) string {
	return `{"id":"resp_67ccd2bed1ec8190b14f964abc0542670bb6a6b452d3795b","object":"response",` +
		`"created_at":1798000000,"status":"` + status + `","error":null,"incomplete_details":null,` +
		`"model":"gpt-5.2","output":[` + output + `],"service_tier":"default","usage":` + usage + "}"
}

// responsesItem is the JSON in which a streamed text and a streamed tool call differ.
type responsesItem struct {
	// added and done are the output item before its deltas, and after them.
	added string
	done  string
	// eventPrefix names the events that carry its content, and address is their fields that point at the item.
	eventPrefix string
	address     string
	// content is the field that repeats all the deltas.
	content string
}

func responsesTextItem(text string) responsesItem {
	const head = `{"id":` + responsesItemID + `,"type":"message",`
	content := `"text":` + quote(text)
	part := `{"type":"output_text","annotations":[],` + content + "}"
	return responsesItem{
		added:       head + `"status":"in_progress","role":"assistant","content":[]}`,
		done:        head + `"status":"completed","role":"assistant","content":[` + part + "]}",
		eventPrefix: "output_text",
		address:     `"item_id":` + responsesItemID + `,"output_index":0,"content_index":0,"logprobs":[]`,
		content:     content,
	}
}

func responsesCallItem(arguments string) responsesItem {
	const head = `{"id":` + responsesItemID + `,"type":"function_call","call_id":"call_1","name":"write",`
	content := `"arguments":` + quote(arguments)
	return responsesItem{
		added:       head + `"status":"in_progress","arguments":""}`,
		done:        head + `"status":"completed",` + content + "}",
		eventPrefix: "function_call_arguments",
		address:     `"item_id":` + responsesItemID + `,"output_index":0`,
		content:     content,
	}
}
