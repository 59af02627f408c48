//go:build unix

package limits

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/meter"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	m.Run()
}

// request always gets the same reply, which takes most of the tokens that it may.
const request = `{"model":"gpt-6-luna","maxTokens":100,"messages":[{"role":"user","content":"Count the sheep."}]}`

func answer(agxtest.Prompt) *agxtest.Answer {
	return &agxtest.Answer{Text: strings.Repeat("baa ", 90)}
}

// burstSize is how many requests a burst sends to each server.
const burstSize = 20

// fleet is three servers on one store, with one key.
type fleet struct {
	t        *testing.T
	provider *meter.Provider
	options  harness.Options
	key      harness.Key
	servers  []*harness.Process
}

// eachFleet runs a test on each engine. The flags are those of the key.
func eachFleet(t *testing.T, keyFlags []string, test func(*testing.T, *fleet)) {
	t.Parallel()
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			f := &fleet{t: t, provider: meter.Start(t, answer)}
			f.options = harness.Options{Dir: t.TempDir(), Store: stores.Address(t, engine), Provider: f.provider.URL}
			f.key = harness.CreateKey(t, f.options, keyFlags...)
			for range 3 {
				f.servers = append(f.servers, harness.Start(t, harness.Serve, f.options))
			}
			test(t, f)
		})
	}
}

// volley is requests that were sent at once.
type volley struct {
	size int

	mu sync.Mutex
	// statuses counts the replies so far.
	statuses map[int]int
	answered int
}

// send makes some requests to each of the servers, and does not wait for them.
func (f *fleet) send(each int, servers ...*harness.Process) *volley {
	v := &volley{size: each * len(servers), statuses: map[int]int{}}
	for i := range v.size {
		api := servers[i%len(servers)].API(f.key)
		go func() { v.add(api.Post(f.t.Context(), "/requests", request)) }()
	}
	return v
}

func (v *volley) add(reply harness.Reply) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.statuses[reply.Status]++
	v.answered++
}

func (v *volley) unanswered() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.size - v.answered
}

// burst sends requests to every server at once, and returns how many were served. No reply comes until each request
// has either reached the provider or been refused, so no server can go by what has been spent. Every refusal must have
// the status that is given.
func (f *fleet) burst(refusal int) int {
	release := f.provider.Hold()
	earlier := len(f.provider.Served())
	served := func() int { return len(f.provider.Served()) - earlier }

	v := f.send(burstSize, f.servers...)
	harness.Await(f.t, "each request to be let through or refused", func() bool { return v.unanswered() == served() })
	release()
	harness.Await(f.t, "the replies", func() bool { return v.unanswered() == 0 })

	check.Equal(f.t, "requests that succeeded", v.statuses[http.StatusOK], served())
	check.Equal(f.t, "requests that were refused", v.statuses[refusal], v.size-served())
	return served()
}

// killInCalls kills a server once the provider has billed some calls of its, and starts another in its place.
func (f *fleet) killInCalls(calls int) {
	release := f.provider.Hold()
	defer release()
	earlier := len(f.provider.Served())
	f.send(calls, f.servers[0])
	harness.Await(f.t, "the calls to be billed", func() bool { return len(f.provider.Served()) == earlier+calls })
	f.servers[0].Kill()
	f.servers[0] = harness.Start(f.t, harness.Serve, f.options)
}
