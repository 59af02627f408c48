package gateway

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/jsonx"
)

// provider is every provider of a rig. The simulator answers, and so checks, each request that has no scripted reply.
type provider struct {
	url string
	sim *agxtest.Simulator

	mu       sync.Mutex
	scripted []http.HandlerFunc
	received []wire
}

// wire is a request as a provider got it.
type wire struct {
	path   string
	header http.Header
	body   jsonx.Value
}

// account returns the provider's name, for a member of the rig's pools.
func (w wire) account() string { return strings.Split(w.path, "/")[1] }

// all returns the headers and the body as one text.
func (w wire) all() string { return fmt.Sprint(w.header, string(w.body)) }

func newProvider(t *testing.T) *provider {
	p := &provider{}
	web := httptest.NewServer(p)
	t.Cleanup(web.Close)
	p.url = web.URL
	return p
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // the simulator refuses one that was cut short
	r.Body = io.NopCloser(bytes.NewReader(body))
	p.handlerFor(wire{path: r.URL.Path, header: r.Header, body: body})(w, r)
}

func (p *provider) handlerFor(request wire) http.HandlerFunc {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.received = append(p.received, request)
	if len(p.scripted) == 0 {
		return p.sim.ServeHTTP
	}
	next := p.scripted[0]
	p.scripted = p.scripted[1:]
	return next
}

// script has each handler answer one of the next requests.
func (p *provider) script(handlers ...http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scripted = append(p.scripted, handlers...)
}

// take returns the requests that have come since it was last called.
func (p *provider) take() []wire {
	p.mu.Lock()
	defer p.mu.Unlock()
	received := p.received
	p.received = nil
	return received
}

// last is take for the newest request alone.
func (p *provider) last(t *testing.T) wire {
	t.Helper()
	received := p.take()
	if len(received) == 0 {
		t.Fatal("no request has reached a provider")
	}
	return received[len(received)-1]
}

// gate holds a request at the provider.
type gate struct {
	// reached is closed when the request has come, and left when its sender has hung up on the closed gate.
	reached, left chan struct{}
	open          func()
}

// hold keeps the next request from the simulator until the gate is opened.
func (p *provider) hold(t *testing.T) *gate {
	opened := make(chan struct{})
	g := &gate{reached: make(chan struct{}), left: make(chan struct{}), open: sync.OnceFunc(func() { close(opened) })}
	t.Cleanup(g.open)
	p.script(func(w http.ResponseWriter, r *http.Request) {
		close(g.reached)
		select {
		case <-opened:
			p.sim.ServeHTTP(w, r)
		case <-r.Context().Done():
			close(g.left)
		}
	})
	return g
}

func replying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", jsonType)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// streaming sends each piece of JSON as an event, under the name of its type if it has one.
func streaming(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, data := range events {
			if name := jsonx.Value(data).Get("type").Text(); name != "" {
				fmt.Fprintf(w, "event: %s\n", name)
			}
			fmt.Fprintf(w, "data: %s\n\n", strings.NewReplacer("\n", "", "\t", "").Replace(data))
		}
	}
}

// chunk returns an event of Chat Completions.
func chunk(delta string) string { return `{"id":"c1","choices":[{"index":0,"delta":` + delta + `}]}` }

func lastChunk(reason string) string {
	return `{"id":"c1","choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}

// answering has a provider of any protocol give a whole reply, for a request that the simulator would refuse.
func answering(w http.ResponseWriter, r *http.Request) {
	body := `{"id":"c1","choices":[{"index":0,"message":{"role":"assistant","content":"Hi."},"finish_reason":"stop"}],
		"usage":{"prompt_tokens":3,"completion_tokens":1}}`
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		body = `{"id":"msg_1","type":"message","role":"assistant","content":[{"type":"text","text":"Hi."}],
			"stop_reason":"end_turn","usage":{"input_tokens":3,"output_tokens":1}}`
	case strings.HasSuffix(r.URL.Path, "/responses"):
		body = `{"id":"resp_1","status":"completed","output":[{"type":"message","id":"msg_1","role":"assistant",
			"content":[{"type":"output_text","text":"Hi."}]}],"usage":{"input_tokens":3,"output_tokens":1}}`
	}
	replying(http.StatusOK, body)(w, r)
}

// scriptOnly is script, but first drops the handlers that no request has used.
func (p *provider) scriptOnly(handlers ...http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scripted = handlers
}
