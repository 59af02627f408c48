// Package meter is a provider that keeps its own account of what it serves, so that a test can hold AGX's ledger to it.
//
// Begin at [Start], and end with [Provider.Audit].
package meter

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx/agxtest"
)

// latency is how long a reply takes, so that a fault finds some under way.
const latency = 20 * time.Millisecond

// Provider serves the simulator's replies on loopback, each under an id of its own. It is safe for concurrent use.
type Provider struct {
	// URL is the base URL for every API.
	URL string

	simulator *agxtest.Simulator

	mu       sync.Mutex
	requests []Request
	refusal  Refusal
	// gate is closed unless replies are being held.
	gate chan struct{}
}

// Request is a request that reached the provider.
type Request struct {
	At time.Time
	// Key is the provider's key that it came with.
	Key  string
	Body string
	// Refusal is zero if it was served.
	Refusal Refusal
	// Bill is due from the moment that it is served, whether or not the reply gets through.
	Bill Bill
}

// Refusal is an error that the provider answers with.
type Refusal struct {
	Status int
	// RetryAfter is sent if it is set, in whole seconds.
	RetryAfter time.Duration
}

// Start returns a provider that lasts until the test ends. Answer is as in the simulator's options.
func Start(t testing.TB, answer func(agxtest.Prompt) *agxtest.Answer) *Provider {
	p := &Provider{
		simulator: agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: answer}),
		gate:      make(chan struct{}),
	}
	close(p.gate)
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// Refuse answers every request with an error, until the function that it returns is called.
func (p *Provider) Refuse(refusal Refusal) (restore func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusal = refusal
	return func() { p.Refuse(Refusal{}) }
}

// Hold goes on billing requests, but sends no reply until the function that it returns is called.
func (p *Provider) Hold() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	gate := make(chan struct{})
	p.gate = gate
	return sync.OnceFunc(func() { close(gate) })
}

// Requests returns all that have come, oldest first.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Served returns the requests that were not refused, oldest first.
func (p *Provider) Served() []Request {
	return slices.DeleteFunc(p.Requests(), func(r Request) bool { return r.Refusal.Status != 0 })
}

func (p *Provider) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the caller has gone
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	reply := httptest.NewRecorder()
	p.simulator.ServeHTTP(reply, r)

	simulated := readBill(reply.Body.Bytes())
	key := r.Header.Get("X-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	request, gate := p.admit(Request{Key: key, Body: string(body), Bill: simulated})
	if request.Refusal.Status != 0 {
		request.Refusal.send(w)
		return
	}

	time.Sleep(latency)
	select {
	case <-gate:
	case <-r.Context().Done():
		return
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = io.WriteString(w, strings.ReplaceAll(reply.Body.String(), simulated.ID, request.Bill.ID)) // it is billed anyway
}

// admit records a request, and returns it as it is recorded, with the gate that its reply must pass.
func (p *Provider) admit(request Request) (Request, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	request.At = time.Now()
	request.Refusal = p.refusal
	switch {
	case p.refusal.Status != 0:
		request.Bill = Bill{}
	case request.Bill.ID != "": // the simulator gives equal requests the same one
		request.Bill.ID += strconv.Itoa(len(p.requests))
	}
	p.requests = append(p.requests, request)
	return request, p.gate
}

func (r Refusal) send(w http.ResponseWriter) {
	if r.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(r.RetryAfter.Seconds())))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.Status)
	fmt.Fprintf(w, `{"error":{"message":%q}}`, http.StatusText(r.Status))
}
