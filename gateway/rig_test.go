package gateway

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/provider/claude"
	"github.com/agx-framework/agx/provider/openai"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/worker"
)

// The tests run a gateway and its providers on loopback. This file sets them up, rig_provider_test.go is the providers,
// rig_caller_test.go sends single requests, and rig_talk_test.go holds a conversation in any of the protocols.

const (
	claudeModel = "claude-sonnet-5-5"
	openAIModel = "gpt-6-luna"
	chatModel   = "openai-chat:local-model"
)

// setup is what a test may change before its rig is made.
type setup struct {
	// address is the store's. The default is a new SQLite file.
	address string
	client  agx.Options
	server  server.Options
	gateway Options
	sim     agxtest.SimulatorOptions
	teams   []*agent.Team
}

// rig is a server with its gateway. It is also a caller with no key.
type rig struct {
	caller
	address  string
	store    *store.Store
	runner   *agent.Runner
	server   *server.Server
	gateway  *Gateway
	provider *provider
	log      logBuffer
}

// newRig makes the test parallel.
func newRig(t *testing.T, adjust ...func(*setup)) *rig {
	t.Helper()
	t.Parallel()
	return openRig(t, adjust...)
}

func openRig(t *testing.T, adjust ...func(*setup)) *rig {
	t.Helper()
	r := &rig{provider: newProvider(t)}
	s := setup{client: clientOptions(r.provider.url)}
	s.server.Heartbeat = time.Hour // on a slow machine one would begin a stream that a test expects to be refused
	for _, f := range adjust {
		f(&s)
	}
	r.provider.sim = agxtest.NewSimulator(s.sim)

	r.address = s.address
	if r.address == "" {
		r.address = stores.Address(t, "sqlite")
	}
	r.store = stores.Open(t, r.address)
	client, err := agx.NewClient(s.client)
	check.NoError(t, err)
	r.runner, err = agent.NewRunner(agent.Options{Client: client, Store: r.store, Teams: s.teams})
	check.NoError(t, err)

	s.server.Client = client
	s.server.Store = r.store
	s.server.Runner = r.runner
	s.server.Logger = slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	r.server, err = server.New(s.server)
	check.NoError(t, err)
	r.gateway = New(r.server, s.gateway)

	mux := http.NewServeMux()
	mux.Handle("/", r.server)
	mux.Handle("/v1/", r.gateway)
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	r.caller = caller{t: t, url: web.URL, client: web.Client(), header: http.Header{}}
	return r
}

// clientOptions adds two accounts with each vendor, all on one host, and a pool of each pair.
func clientOptions(url string) agx.Options {
	opts := testkit.Options(url, agx.HTTPOptions{})
	opts.Retries = new(0)
	opts.Aliases = map[string]string{"smart": claudeModel}
	for _, name := range []string{"east", "west"} {
		opts.Providers[name] = claude.New(claude.Config{BaseURL: url + "/" + name, APIKey: testkit.Key + name})
	}
	for _, name := range []string{"north", "south"} {
		opts.Providers[name] = openai.New(openai.Config{BaseURL: url + "/" + name + "/v1", APIKey: testkit.Key + name})
	}
	opts.Pools = map[string]agx.Pool{
		"claudes": {{Model: "east:" + claudeModel}, {Model: "west:" + claudeModel}},
		"lunas":   {{Model: "north:" + openAIModel}, {Model: "south:" + openAIModel}},
		"mixed":   {{Model: claudeModel}, {Model: openAIModel}},
	}
	return opts
}

func allowing(options ...string) func(*setup) {
	return func(s *setup) { s.server.ProviderOptions = options }
}

func withNoStore(s *setup) { s.gateway.NoStore = true }

// work carries out runs until the test ends.
func (r *rig) work() {
	opts := worker.Options{Sweep: 50 * time.Millisecond, Logger: r.gateway.front.Logger}
	w, err := worker.New(r.t.Context(), r.runner, opts)
	check.NoError(r.t, err)

	done := make(chan error)
	go func() { done <- w.Run(r.t.Context()) }()
	r.t.Cleanup(func() { check.NoError(r.t, <-done) })
}

// withKey makes a key, and returns a caller that sends it.
func (r *rig) withKey(key store.Key) caller {
	key, secret, err := r.store.CreateKey(r.t.Context(), key)
	check.NoError(r.t, err)
	c := r.with("Authorization", "Bearer "+secret)
	c.keyID = key.ID
	c.secret = secret
	return c
}

func (r *rig) as(owner string, scopes ...store.KeyScope) caller {
	return r.withKey(store.Key{Owner: owner, Scopes: scopes})
}

// awaitIdle waits until every request has given back its slot and its memory, and so has stored all that it will.
func (r *rig) awaitIdle() {
	r.t.Helper()
	front := r.gateway.front
	eventually(r.t, "no request is in flight", func() bool { return front.Slots.InUse()+front.Memory.InUse() == 0 })
}

// conversations returns the stored ones, newest first.
func (r *rig) conversations() []store.Summary {
	page, err := r.store.List(r.t.Context(), store.Filter{Limit: 1000})
	check.NoError(r.t, err)
	return page.Conversations
}

func (r *rig) conversation(id string) *store.Conversation {
	conversation, err := r.store.Conversation(r.t.Context(), id)
	check.NoError(r.t, err)
	return conversation
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func usd(t *testing.T, text string) agx.USD {
	amount, err := agx.ParseUSD(text)
	check.NoError(t, err)
	return amount
}

// logBuffer can be read while the server writes to it.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
