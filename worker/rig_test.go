package worker_test

import (
	"context"
	"log/slog"
	"slices"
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

// never is a sweep interval that leaves everything to the queue.
const never = time.Hour

// patience bounds a wait that only a fault would make long.
const patience = time.Minute

// process is a runner with its worker. Unless it is given a store, it has connections of its own, as another process would.
type process struct {
	*agent.Runner
	t      *testing.T
	worker *worker.Worker
}

func eachEngine(t *testing.T, test func(t *testing.T, address string)) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) { test(t, stores.Address(t, engine)) })
	}
}

// newProcess opens the store at an address, and makes a runner and a worker on it.
func newProcess(t *testing.T, address string, runs agent.Options, work worker.Options) *process {
	t.Helper()
	return newProcessOn(t, stores.Open(t, address), runs, work)
}

// newProcessOn defaults to a model that calls an agent's tool once and then answers.
func newProcessOn(t *testing.T, st *store.Store, runs agent.Options, work worker.Options) *process {
	t.Helper()
	runs.Store = st
	if runs.Client == nil {
		runs.Client = simulated(t)
	}
	if work.Logger == nil {
		work.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	runner, err := agent.NewRunner(runs)
	check.NoError(t, err)
	w, err := worker.New(t.Context(), runner, work)
	check.NoError(t, err)
	return &process{Runner: runner, t: t, worker: w}
}

func simulated(t *testing.T) *agx.Client {
	t.Helper()
	client, err := agx.NewClient(testkit.Options("http://127.0.0.1", agx.HTTPOptions{Client: agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client()}))
	check.NoError(t, err)
	return client
}

// work runs the worker until ctx or the test ends. The result stops it and waits.
func (p *process) work(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- p.worker.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			p.t.Errorf("the worker ended with %v", err)
		}
	})
	p.t.Cleanup(stop)
	return stop
}

func (p *process) start(team string) string {
	p.t.Helper()
	run, err := p.Start(p.t.Context(), agent.Input{Team: team, Prompt: "Go."})
	check.NoError(p.t, err)
	return run.ID
}

func (p *process) get(id string) *agent.Run {
	p.t.Helper()
	run, err := p.Get(p.t.Context(), id)
	check.NoError(p.t, err)
	return run
}

// eventually polls until a condition holds, and ends the test if it never does.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	giveUp := time.Now().Add(patience)
	for !holds() {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (p *process) await(id string, status agent.Status) (run *agent.Run) {
	p.t.Helper()
	eventually(p.t, "the run to be "+string(status), func() bool {
		run = p.get(id)
		return run.Status == status || run.Status.Ended()
	})
	if run.Status != status {
		p.t.Fatalf("the run is %s (%s), and not %s", run.Status, run.Detail, status)
	}
	return run
}

func withTeam(name string, tools ...*agent.Tool) agent.Options {
	return agent.Options{Teams: []*agent.Team{{Name: name, Agents: []*agent.Agent{{Model: testkit.Models[0], Tools: tools}}}}}
}

func withTeams(each ...agent.Options) (all agent.Options) {
	for _, opts := range each {
		all.Teams = slices.Concat(all.Teams, opts.Teams)
	}
	return all
}

func counting(calls *atomic.Int32) *agent.Tool {
	return agent.NewTool("act", "Acts", func(context.Context, struct{}) (string, error) {
		calls.Add(1)
		return "acted", nil
	})
}

// gated reports each call on entered, and returns when release lets it.
func gated(entered chan<- struct{}, release <-chan struct{}) *agent.Tool {
	return agent.NewTool("act", "Acts", func(ctx context.Context, _ struct{}) (string, error) {
		entered <- struct{}{}
		select {
		case <-release:
			return "acted", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	})
}
