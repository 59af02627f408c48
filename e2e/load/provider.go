package main

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// rounds is how many pieces a stream gets after its first.
const rounds = 5

// provider is a Chat Completions API that does next to no work. It repeats the
// prompt, and in a stream then adds a word each time that a round is let go.
type provider struct{ rounds [rounds]chan struct{} }

func newProvider() *provider {
	p := new(provider)
	for i := range p.rounds {
		p.rounds[i] = make(chan struct{})
	}
	return p
}

func word(round int) string { return fmt.Sprint(" word", round) }

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Stream   bool
		Messages []struct{ Content string }
	}
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil || len(req.Messages) == 0 {
		http.Error(w, "expected a message with text", http.StatusBadRequest)
		return
	}
	const head, usage = `{"id":"chatcmpl-1","model":"mock","choices":[{"index":0,`, `"usage":{"prompt_tokens":10,"completion_tokens":6}`
	prompt := req.Messages[0].Content
	if !req.Stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, head+`"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],`+usage+"}", prompt)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(text string) {
		fmt.Fprintf(w, "data: "+head+`"delta":{"content":%q}}]}`+"\n\n", text)
		_ = http.NewResponseController(w).Flush() // the reader reports what is lost
	}
	send(prompt)
	for i, round := range p.rounds {
		select {
		case <-round:
			send(word(i))
		case <-r.Context().Done():
			return
		}
	}
	fmt.Fprint(w, "data: "+head+`"delta":{},"finish_reason":"stop"}],`+usage+"}\n\ndata: [DONE]\n\n")
}
