package agx_test

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

// poolRig is a client with the providers a, b, c and spare, which fail as the test says. Its pool "fast" has the model
// m of a and of b, unless the test gives it other members.
type poolRig struct {
	*agx.Client
	t *testing.T

	mu sync.Mutex
	// failing holds each provider's error, and delays how long it takes.
	failing map[string]*agx.Error
	delays  map[string]time.Duration
	calls   []string
}

func newPoolRig(t *testing.T, adjust ...func(*agx.Options)) *poolRig {
	r := &poolRig{t: t, failing: map[string]*agx.Error{}, delays: map[string]time.Duration{}}
	opts := agx.Options{Providers: map[string]agx.Provider{}, DefaultProvider: "spare"}
	for _, name := range []string{"a", "b", "c", "spare"} {
		opts.Providers[name] = poolProvider{rig: r, name: name}
	}
	pooling(agx.PoolMember{Model: "a:m"}, agx.PoolMember{Model: "b:m"})(&opts)
	for _, f := range adjust {
		f(&opts)
	}
	var err error
	r.Client, err = agx.NewClient(opts)
	check.NoError(t, err)
	return r
}

func pooling(members ...agx.PoolMember) func(*agx.Options) {
	return func(o *agx.Options) { o.Pools = map[string]agx.Pool{"fast": members} }
}

type poolProvider struct {
	rig  *poolRig
	name string
}

func (p poolProvider) Model(name string) agx.ModelInfo {
	return agx.ModelInfo{Name: name, Dialect: agx.Dialect{API: "test", Host: p.name, Address: "http://" + p.name}}
}

func (p poolProvider) Send(_ context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return func(yield func(agx.Event, error) bool) {
		check.Equal(p.rig.t, "the affinity that a provider sees", req.Affinity, "")
		p.rig.mu.Lock()
		p.rig.calls = append(p.rig.calls, p.name)
		failure := p.rig.failing[p.name]
		delay := p.rig.delays[p.name]
		p.rig.mu.Unlock()

		time.Sleep(delay)
		if failure != nil {
			yield(agx.Event{}, failure)
			return
		}
		res := &agx.Response{Messages: []agx.Message{agx.Assistant("Yes")}, Embeddings: make([][]float32, len(req.Input))}
		yield(agx.Event{Name: agx.StreamCompleted, Response: res}, nil)
	}
}

// fail makes a provider fail from now on, or with nil work again.
func (r *poolRig) fail(provider string, err *agx.Error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failing[provider] = err
}

// called returns the providers that were called since it was last asked, as in "a b".
func (r *poolRig) called() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := strings.Join(r.calls, " ")
	r.calls = nil
	return calls
}

func turnFor(affinity string) *agx.Request {
	return &agx.Request{Model: "fast", Affinity: affinity, Messages: []agx.Message{agx.User("Hello")}}
}

// answerer returns the provider that answers a request.
func (r *poolRig) answerer(req *agx.Request) string {
	r.t.Helper()
	res, err := r.Do(r.t.Context(), req)
	check.NoError(r.t, err)
	return res.Object.Provider
}

func (r *poolRig) failure(req *agx.Request) *agx.Error {
	r.t.Helper()
	_, err := r.Do(r.t.Context(), req)
	if err == nil {
		r.t.Fatal("the request was answered")
	}
	return agx.AsError(err)
}

// keysOnA returns ten affinities that lead to the provider a while nothing has failed.
func (r *poolRig) keysOnA() (keys []string) {
	defer r.called()
	for i := 0; len(keys) < 10; i++ {
		if key := strconv.Itoa(i); r.answerer(turnFor(key)) == "a" {
			keys = append(keys, key)
		}
	}
	return keys
}

func transient(kind agx.ErrorKind, retryAfter time.Duration) *agx.Error {
	return &agx.Error{Kind: kind, Retryable: true, RetryAfter: retryAfter}
}
