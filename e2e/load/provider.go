package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// rounds is how many deltas a stream gets after its first.
const rounds = 5

// provider is a Chat Completions API that does next to no work. It repeats the prompt, and in a stream then adds a
// word in each round.
type provider struct {
	// gates has a channel for each round. Closing it lets every stream send that round's word.
	gates []chan struct{}
}

func newProvider() *provider {
	p := &provider{}
	for range rounds {
		p.gates = append(p.gates, make(chan struct{}))
	}
	return p
}

func word(round int) string {
	return fmt.Sprint(" word", round)
}

// streamedText is all that a stream says in answer to a prompt.
func streamedText(prompt string) string {
	text := prompt
	for round := range rounds {
		text += word(round)
	}
	return text
}

// The JSON of the replies. wholeReply and deltaEvent are formats, which take the text.
const (
	replyHead  = `{"id":"chatcmpl-1","model":"mock","choices":[{"index":0,`
	replyEnd   = `"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":6}}`
	wholeReply = replyHead + `"message":{"role":"assistant","content":%q},` + replyEnd
	deltaEvent = "data: " + replyHead + `"delta":{"content":%q}}]}` + "\n\n"
	lastEvents = "data: " + replyHead + `"delta":{},` + replyEnd + "\n\ndata: [DONE]\n\n"
)

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Stream   bool
		Messages []struct{ Content string }
	}
	err := json.NewDecoder(r.Body).Decode(&req)
	if err != nil || len(req.Messages) == 0 {
		http.Error(w, "expected a message with text", http.StatusBadRequest)
		return
	}
	prompt := req.Messages[0].Content
	if req.Stream {
		p.stream(r.Context(), w, prompt)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, wholeReply, prompt)
}

func (p *provider) stream(ctx context.Context, w http.ResponseWriter, prompt string) {
	w.Header().Set("Content-Type", "text/event-stream")
	sendDelta(w, prompt)
	for round, gate := range p.gates {
		select {
		case <-gate:
			sendDelta(w, word(round))
		case <-ctx.Done():
			return
		}
	}
	fmt.Fprint(w, lastEvents)
}

func sendDelta(w http.ResponseWriter, text string) {
	fmt.Fprintf(w, deltaEvent, text)
	_ = http.NewResponseController(w).Flush() // the reader reports what is lost
}
