package main

import (
	"encoding/json"
	"fmt"
	"slices"
)

const (
	chatPath     = "/v1/chat/completions"
	messagesPath = "/v1/messages"
)

// protocol is one in which a gateway reaches the provider. The client always speaks Chat Completions.
type protocol struct {
	name string
	path string
	// provider is AGX's name for it, and model is one for which both AGX and LiteLLM have a price.
	provider, model string
}

var (
	chat     = protocol{name: "Chat", path: chatPath, provider: "openai-chat", model: "gpt-6-luna"}
	messages = protocol{name: "Messages", path: messagesPath, provider: "claude", model: "claude-haiku-5-5"}
)

// alias is the model as the client names it. LiteLLM is taught AGX's spelling, so that all get the same bytes.
func (p protocol) alias() string { return p.provider + ":" + p.model }

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// size is a conversation up to its last message, which differs from one request to the next.
type size struct {
	name    string
	history []message
	// lastWords is what the last message says before it gives its request's number.
	lastWords string
}

// The long conversation.
const (
	longMessages     = 100
	longMessageBytes = 1000
)

var (
	short = size{name: "short", lastWords: "Where is my parcel?"}
	long  = size{name: "long", history: longHistory(), lastWords: prose(longMessages, longMessageBytes)}
)

// longHistory has instructions, and then turns that end with the assistant's.
func longHistory() []message {
	history := []message{{"system", prose(0, longMessageBytes)}}
	roles := []string{"assistant", "user"}
	for i := 1; i < longMessages-1; i++ {
		history = append(history, message{roles[i%2], prose(i, longMessageBytes)})
	}
	return history
}

// workload is a kind of request.
type workload struct {
	size     size
	behind   protocol
	streamed bool
}

func (w workload) name() string {
	way := "whole"
	if w.streamed {
		way = "streamed"
	}
	return fmt.Sprintf("%s, Chat to %s, %s", w.size.name, w.behind.name, way)
}

const (
	maxTokens = 1024
	// numberMark comes before a request's number, which the provider repeats in its reply.
	numberMark = "Ticket #"
)

// request is one call of a workload.
type request struct {
	work     workload
	number   int
	messages []message
	body     []byte
}

func (w workload) request(number int) (request, error) {
	last := message{"user", fmt.Sprintf("%s %s%d.", w.size.lastWords, numberMark, number)}
	all := slices.Concat(w.size.history, []message{last})
	fields := map[string]any{"model": w.behind.alias(), "messages": all, "max_completion_tokens": maxTokens}
	if w.streamed {
		fields["stream"] = true
		fields["stream_options"] = map[string]bool{"include_usage": true}
	}
	body, err := json.Marshal(fields)
	return request{work: w, number: number, messages: all, body: body}, err
}

// nextRequests returns some that the contender has not seen before.
func (c *contender) nextRequests(w workload, count int) ([]request, error) {
	requests := make([]request, count)
	for i := range requests {
		c.calls++
		req, err := w.request(c.calls)
		if err != nil {
			return nil, err
		}
		requests[i] = req
	}
	return requests, nil
}
