package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// The protocols, by the names of AGX's providers.
const (
	responses = "openai"
	messages  = "claude"
	chat      = "openai-chat"
)

// replay is an in-memory transport that drains each request and gives its bodies in turn.
type replay struct {
	bodies [][]byte
	stream bool
	next   int
}

func (r *replay) client() *http.Client { return &http.Client{Transport: r} }

func (r *replay) body() []byte {
	r.next++
	return r.bodies[(r.next-1)%len(r.bodies)]
}

func (r *replay) RoundTrip(req *http.Request) (*http.Response, error) {
	_, err := io.Copy(io.Discard, req.Body)
	req.Body.Close()
	header := http.Header{"Content-Type": {"application/json"}}
	if r.stream {
		header["Content-Type"][0] = "text/event-stream"
	}
	// The length is unknown, as it is from a real server that compresses or chunks.
	return &http.Response{StatusCode: http.StatusOK, Header: header, ContentLength: -1, Request: req, Body: io.NopCloser(bytes.NewReader(r.body()))}, err
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// replies makes what a provider would answer, in the shapes of recorded traffic.
func replies(protocol string, j job, want result, delta int) [][]byte {
	if j.batches != nil {
		var bodies [][]byte
		for _, batch := range j.batches {
			bodies = append(bodies, embeddingReply(len(batch)))
		}
		return bodies
	}
	var pieces []string
	if j.stream {
		for piece := range slices.Chunk([]byte(want.text+want.arguments), delta) {
			pieces = append(pieces, quote(string(piece)))
		}
	}
	write := map[string]func(*bytes.Buffer, result, []string){responses: responsesReply, messages: messagesReply, chat: chatReply}[protocol]
	var body bytes.Buffer
	write(&body, want, pieces)
	return [][]byte{body.Bytes()}
}

func embeddingReply(count int) []byte {
	values, _ := json.Marshal(vector()) // they are finite
	entries := make([]string, count)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"object":"embedding","index":%d,"embedding":%s}`, i, values)
	}
	return []byte(`{"object":"list","data":[` + strings.Join(entries, ",") + `],"model":"text-embedding-3-small","usage":{"prompt_tokens":7000,"total_tokens":7000}}`)
}

func responsesReply(w *bytes.Buffer, want result, pieces []string) {
	const id = `"msg_67ccd2bf17f0819081ff3bb2cf6508e60bb6a6b452d3795b"`
	response := func(status, output, usage string) string {
		return `{"id":"resp_67ccd2bed1ec8190b14f964abc0542670bb6a6b452d3795b","object":"response","created_at":1798000000,"status":"` + status +
			`","error":null,"incomplete_details":null,"model":"gpt-5.2","output":[` + output + `],"service_tier":"default","usage":` + usage + "}"
	}
	begun := `{"id":` + id + `,"type":"message","status":"in_progress","role":"assistant","content":[]}`
	item := `{"id":` + id + `,"type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"text":` + quote(want.text) + `}]}`
	kind, place, whole := "output_text", `"content_index":0,"logprobs":[]`, `"text":`+quote(want.text)
	if want.arguments != "" {
		call := `{"id":` + id + `,"type":"function_call","call_id":"call_1","name":"write",`
		begun, item = call+`"status":"in_progress","arguments":""}`, call+`"status":"completed","arguments":`+quote(want.arguments)+"}"
		kind, place, whole = "function_call_arguments", "", `"arguments":`+quote(want.arguments)
	}
	final := response("completed", item, `{"input_tokens":12,"input_tokens_details":{"cached_tokens":0},"output_tokens":9,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":21}`)
	if pieces == nil {
		w.WriteString(final)
		return
	}
	sequence, place := 0, strings.TrimSuffix(`"item_id":`+id+`,"output_index":0,`+place, ",")
	event := func(name, rest string) {
		fmt.Fprintf(w, "event: response.%s\ndata: {\"type\":\"response.%[1]s\",\"sequence_number\":%d,%s}\n\n", name, sequence, rest)
		sequence++
	}
	event("created", `"response":`+response("in_progress", "", "null"))
	event("output_item.added", `"output_index":0,"item":`+begun)
	for _, piece := range pieces {
		event(kind+".delta", place+`,"delta":`+piece+`,"obfuscation":"a1B2c3D4e5"`)
	}
	event(kind+".done", place+","+whole)
	event("output_item.done", `"output_index":0,"item":`+item)
	event("completed", `"response":`+final)
}

func messagesReply(w *bytes.Buffer, want result, pieces []string) {
	message := func(content, reason string) string {
		return `{"id":"msg_01XFDUDYJgAACzvnptvVoYEL","type":"message","role":"assistant","model":"claude-sonnet-5-5","content":[` + content + `],"stop_reason":` + reason +
			`,"stop_sequence":null,"usage":{"input_tokens":12,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"output_tokens":9,"service_tier":"standard"}}`
	}
	if pieces == nil {
		w.WriteString(message(`{"type":"text","text":`+quote(want.text)+"}", `"end_turn"`))
		return
	}
	event := func(name, rest string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\":\"%[1]s\"%s}\n\n", name, rest) }
	block, delta, reason := `{"type":"text","text":""}`, `"text_delta","text":`, "end_turn"
	if want.arguments != "" {
		block, delta, reason = `{"type":"tool_use","id":"toolu_1","name":"write","input":{}}`, `"input_json_delta","partial_json":`, "tool_use"
	}
	event("message_start", `,"message":`+message("", "null"))
	event("content_block_start", `,"index":0,"content_block":`+block)
	for _, piece := range pieces {
		event("content_block_delta", `,"index":0,"delta":{"type":`+delta+piece+"}")
	}
	event("content_block_stop", `,"index":0`)
	event("message_delta", `,"delta":{"stop_reason":"`+reason+`","stop_sequence":null},"usage":{"output_tokens":2000}`)
	event("message_stop", "")
}

func chatReply(w *bytes.Buffer, want result, pieces []string) {
	const head = `{"id":"chatcmpl-B9MBs8CjcvOU2jLn4n570S5qMJKcT","created":1798000000,"model":"gpt-5.2","service_tier":"default","system_fingerprint":"fp_44709d6fcb",`
	const usage = `"usage":{"prompt_tokens":12,"completion_tokens":9,"total_tokens":21}`
	if pieces == nil {
		w.WriteString(head + `"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":` + quote(want.text) + `},"finish_reason":"stop"}],` + usage + "}")
		return
	}
	chunk := func(delta, finish string) {
		w.WriteString("data: " + head + `"object":"chat.completion.chunk","choices":[{"index":0,"delta":` + delta + `,"logprobs":null,"finish_reason":` + finish + "}],\"usage\":null}\n\n")
	}
	first, before, after, reason := `{"role":"assistant","content":""}`, `{"content":`, "}", `"stop"`
	if want.arguments != "" {
		first = `{"role":"assistant","tool_calls":[{"index":0,"id":"call_1","type":"function","function":{"name":"write","arguments":""}}]}`
		before, after, reason = `{"tool_calls":[{"index":0,"function":{"arguments":`, "}}]}", `"tool_calls"`
	}
	chunk(first, "null")
	for _, piece := range pieces {
		chunk(before+piece+after, "null")
	}
	chunk("{}", reason)
	w.WriteString("data: " + head + `"object":"chat.completion.chunk","choices":[],` + usage + "}\n\ndata: [DONE]\n\n")
}
