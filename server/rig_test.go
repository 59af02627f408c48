package server

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/worker"
)

const (
	claudeModel = "claude-sonnet-5-5"
	openAIModel = "gpt-6-luna"

	requests = "/api/v1/requests"
	runs     = "/api/v1/runs"

	// pixel is the start of a PNG, enough to be taken for one.
	pixel = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00\x1f\x15\xc4\x89"
)

// stall makes the simulator begin a reply and never finish it.
var stall = agxtest.Fault{Break: agxtest.BreakStall, After: 4}

// rig is a server on loopback, whose providers are a simulator. It is also a caller with no key.
type rig struct {
	caller
	// address is the store's, on which a second rig can be opened.
	address string
	store   *store.Store
	sim     *agxtest.Simulator
	runner  *agent.Runner
	log     logBuffer
	// paid counts the calls of the tool pay, and calling the providers' calls in flight.
	paid, calling atomic.Int64
}

// newRig makes the test parallel, and gives it a rig on a SQLite store of its own.
func newRig(t *testing.T, adjust ...func(*Options)) *rig {
	t.Helper()
	t.Parallel()
	return openRig(t, stores.Address(t, "sqlite"), adjust...)
}

func openRig(t *testing.T, address string, adjust ...func(*Options)) *rig {
	t.Helper()
	r := &rig{
		address: address,
		store:   stores.Open(t, address),
		sim:     agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true}),
	}

	clientOptions := testkit.Options("http://127.0.0.1", agx.HTTPOptions{Client: r.sim.Client()})
	clientOptions.Retries = new(0)
	clientOptions.Aliases = map[string]string{"smart": claudeModel}
	clientOptions.Middleware = []agx.Middleware{{Call: r.countCall}}
	client, err := agx.NewClient(clientOptions)
	check.NoError(t, err)

	logger := slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	opts := Options{Client: client, Store: r.store, Logger: logger}
	for _, f := range adjust {
		f(&opts)
	}
	r.serve(t, opts, r.teams())
	return r
}

// serve gives the rig a server that has these teams, in place of any earlier one.
func (r *rig) serve(t *testing.T, opts Options, teams []*agent.Team) {
	t.Helper()
	var err error
	r.runner, err = agent.NewRunner(agent.Options{Client: opts.Client, Store: r.store, Teams: teams})
	check.NoError(t, err)
	opts.Runner = r.runner

	server, err := New(opts)
	check.NoError(t, err)
	r.caller = caller{t: t, server: server}.through(server)
}

// nextCall is what Call middleware is given to go on with.
type nextCall = func(context.Context) (*agx.Response, error)

func (r *rig) countCall(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
	r.calling.Add(1)
	defer r.calling.Add(-1)
	return next(ctx)
}

// teams returns "chat", which only answers, "payer", whose tool needs approval, and "unsure", whose tool never knows
// whether it worked.
func (r *rig) teams() []*agent.Team {
	type payment struct {
		Amount int `json:"amount"`
	}
	pay := agent.NewTool("pay", "Pays.", func(_ context.Context, in payment) (string, error) {
		r.paid.Add(1)
		return fmt.Sprint("paid ", in.Amount), nil
	})
	pay.Approval = true

	charge := agent.NewTool("charge", "Charges.", func(context.Context, struct{}) (string, error) {
		return "", agent.ErrUnknownOutcome
	})

	team := func(name string, tools ...*agent.Tool) *agent.Team {
		return &agent.Team{Name: name, Agents: []*agent.Agent{{Model: "smart", Tools: tools}}}
	}
	return []*agent.Team{team("chat"), team("payer", pay), team("unsure", charge)}
}

// work carries out runs until the test ends.
func (r *rig) work() {
	opts := worker.Options{Sweep: 50 * time.Millisecond, Logger: r.server.opts.Logger}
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
	return c
}

func (r *rig) as(owner string, scopes ...store.KeyScope) caller {
	return r.withKey(store.Key{Owner: owner, Scopes: scopes})
}

func (r *rig) revoke(c caller) {
	check.NoError(r.t, r.store.RevokeKey(r.t.Context(), c.keyID))
}

// awaitIdle waits until every request has given back its slot and its memory.
func (r *rig) awaitIdle() {
	r.t.Helper()
	eventually(r.t, "no slot is held", func() bool { return r.server.front().Slots.InUse() == 0 })
	eventually(r.t, "the memory budget is whole", func() bool { return r.server.front().Memory.InUse() == 0 })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(5 * time.Millisecond)
	}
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
