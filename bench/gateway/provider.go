package main

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// The routes by which the benchmark steers the provider.
const (
	healthPath = "/health"
	// receivedPath returns the requests that have come since it was last asked, and forgets them.
	receivedPath = "/received"
	// holdPath makes every new stream wait after its first delta, until releasePath.
	holdPath    = "/hold"
	releasePath = "/release"
)

// provider answers Chat Completions and Messages. It decodes no request, so that its time is small, and does not depend
// on how a gateway spells its JSON. It keeps them for the benchmark to check later.
type provider struct {
	*http.ServeMux

	mu       sync.Mutex
	received []received
	// gate is nil unless streams are held, and is closed to release them.
	gate chan struct{}
}

func newProvider() *provider {
	p := &provider{ServeMux: http.NewServeMux()}
	p.HandleFunc("POST "+chatPath, p.answer)
	p.HandleFunc("POST "+messagesPath, p.answer)
	p.HandleFunc("GET "+healthPath, func(http.ResponseWriter, *http.Request) {})
	p.HandleFunc("POST "+receivedPath, p.handOver)
	p.HandleFunc("POST "+holdPath, p.hold)
	p.HandleFunc("POST "+releasePath, p.release)
	return p
}

func (p *provider) answer(w http.ResponseWriter, r *http.Request) {
	buffer := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if _, err := buffer.ReadFrom(r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	body := buffer.Bytes()
	number, err := numberIn(body)
	if err != nil {
		http.Error(w, "the request has lost its number", http.StatusBadRequest)
		return
	}
	gate := p.keep(received{Path: r.URL.Path, Number: number, Body: body})

	deltas := replyDeltas(number)
	if asksForStream(body) {
		stream(w, r, deltas, gate)
		return
	}
	format := chatReply
	if r.URL.Path == messagesPath {
		format = messagesReply
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, format, number, strings.Join(deltas, ""), inputTokens, outputTokens, inputTokens+outputTokens)
}

func numberIn(body []byte) (int, error) {
	_, rest, _ := bytes.Cut(body, []byte(numberMark))
	digits, _, _ := bytes.Cut(rest, []byte("."))
	return strconv.Atoi(string(digits))
}

// asksForStream cannot be misled by a message, in which the quotes would be escaped.
func asksForStream(body []byte) bool {
	_, rest, _ := bytes.Cut(body, []byte(`"stream":`))
	return bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte("true"))
}

// The replies, as formats. A whole one takes the request's number, the text, and the tokens in, out and in all.
const (
	chatUsage = `"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`
	chatReply = `{"id":"chatcmpl-%d","object":"chat.completion","created":1790000000,"model":"gpt-6-luna","choices":` +
		`[{"index":0,"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],` + chatUsage + `}`
	messagesReply = `{"id":"msg_%[1]d","type":"message","role":"assistant","model":"claude-haiku-5-5",` +
		`"content":[{"type":"text","text":%[2]q}],"stop_reason":"end_turn","stop_sequence":null,` +
		`"usage":{"input_tokens":%[3]d,"output_tokens":%[4]d}}`

	chunkHead = `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1790000000,"model":"gpt-6-luna",`
	// choiceChunk takes the JSON of a delta and of a reason for finishing.
	choiceChunk = chunkHead + `"choices":[{"index":0,"delta":%s,"finish_reason":%s}]}` + "\n\n"
	usageChunk  = chunkHead + `"choices":[],` + chatUsage + "}\n\n"
	doneEvent   = "data: [DONE]\n\n"
)

// stream writes Chat Completions, with a flush for each delta and no pause between them.
func stream(w http.ResponseWriter, r *http.Request, deltas []string, gate <-chan struct{}) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, choiceChunk, `{"role":"assistant","content":""}`, "null")
	for _, delta := range deltas {
		fmt.Fprintf(w, choiceChunk, fmt.Sprintf(`{"content":%q}`, delta), "null")
		_ = http.NewResponseController(w).Flush() // the reader reports what is lost
		if gate == nil {
			continue
		}
		select {
		case <-gate:
		case <-r.Context().Done():
			return
		}
	}
	fmt.Fprintf(w, choiceChunk, "{}", `"stop"`)
	fmt.Fprintf(w, usageChunk, inputTokens, outputTokens, inputTokens+outputTokens)
	_, _ = io.WriteString(w, doneEvent)
}

// keep adds a request to those received, and returns the gate at which its stream is to wait, or nil.
func (p *provider) keep(req received) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.received = append(p.received, req)
	return p.gate
}

func (p *provider) handOver(w http.ResponseWriter, _ *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = gob.NewEncoder(w).Encode(p.received) // the reader reports what is lost
	p.received = nil
}

func (p *provider) hold(http.ResponseWriter, *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.gate = make(chan struct{})
}

func (p *provider) release(http.ResponseWriter, *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.gate)
	p.gate = nil
}
