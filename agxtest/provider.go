package agxtest

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/agx-framework/agx"
)

// Reply is one scripted answer.
type Reply struct {
	Text  string
	Calls []Call
	// Usage defaults to ten tokens in and five out.
	Usage agx.Usage
	// Err fails the call, after Text has been streamed.
	Err error
	// Response is returned as it is, in place of Text, Calls and Usage.
	Response *agx.Response
}

// Provider is an agx.Provider that gives scripted replies in order, and keeps
// the requests that it got. It is safe for concurrent use.
type Provider struct {
	// Info describes every model. Set it before the first call.
	Info agx.ModelInfo

	mu       sync.Mutex
	replies  []Reply
	requests []agx.Request
}

// Script returns a Provider with the given replies. A call beyond them fails.
func Script(replies ...Reply) *Provider { return &Provider{replies: slices.Clone(replies)} }

// Client returns a client that sends every model to p, and retries without waiting.
func (p *Provider) Client() *agx.Client {
	client, _ := agx.NewClient(agx.Options{ // these options are valid
		Providers: map[string]agx.Provider{"script": p}, DefaultModel: "script", Backoff: 1,
	})
	return client
}

// Requests returns what the provider was sent so far.
func (p *Provider) Requests() []agx.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Model implements [agx.Provider].
func (p *Provider) Model(name string) agx.ModelInfo {
	info := p.Info
	info.Name = name
	return info
}

func (p *Provider) next(req *agx.Request) (Reply, int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, *req)
	n := len(p.requests)
	if n > len(p.replies) {
		return Reply{Err: fmt.Errorf("agxtest: call %d, but the script has %d replies", n, len(p.replies))}, n
	}
	return p.replies[n-1], n
}

// Send implements [agx.Provider]. It streams Text a word at a time.
func (p *Provider) Send(_ context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return func(yield func(agx.Event, error) bool) {
		reply, n := p.next(req)
		for word := range strings.SplitAfterSeq(reply.Text, " ") {
			if word != "" && !yield(agx.Event{Name: agx.TextDelta, Part: agx.Part{Type: agx.PartText, Text: word}}, nil) {
				return
			}
		}
		if reply.Err == nil {
			yield(agx.Event{Name: agx.StreamCompleted, Response: reply.response(req, n)}, nil)
			return
		}
		err := agx.AsError(reply.Err)
		if err.Partial == nil && reply.Text != "" {
			err.Partial = reply.response(req, n)
		}
		yield(agx.Event{}, err)
	}
}

func (r Reply) response(req *agx.Request, n int) *agx.Response {
	if r.Response != nil {
		return r.Response
	}
	m := agx.Message{Role: agx.RoleAssistant}
	if req.Type == agx.TypeTranscription {
		m.Role = agx.RoleUser
	}
	if r.Text != "" {
		m.Content = []agx.Part{{Type: agx.PartText, Text: r.Text}}
	}
	for i, call := range r.Calls {
		if call.Arguments == "" {
			call.Arguments = "{}"
		}
		m.Content = append(m.Content, agx.Part{
			Type: agx.PartToolCall, Name: call.Name, Arguments: call.Arguments, CallID: fmt.Sprintf("call_%d_%d", n, i+1),
		})
	}
	if r.Usage == (agx.Usage{}) {
		r.Usage = agx.Usage{InputTokens: 10, OutputTokens: 5}
	}
	return &agx.Response{Messages: []agx.Message{m}, Usage: r.Usage, Object: agx.ResponseObject{ID: fmt.Sprint("script_", n)}}
}
