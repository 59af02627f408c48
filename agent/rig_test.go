package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// rig is a runner with one team, on a store of its own.
type rig struct {
	*agent.Runner
	t       testing.TB
	options agent.Options
	script  *agxtest.Provider
}

// newStore opens a SQLite store, and fails the test if a goroutine outlives it.
func newStore(t testing.TB) *store.Store {
	earlier := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, earlier) })
	return stores.Open(t, stores.Address(t, "sqlite"))
}

func newRig(t testing.TB, options agent.Options) *rig {
	t.Helper()
	if options.Store == nil {
		options.Store = newStore(t)
	}
	runner, err := agent.NewRunner(options)
	check.NoError(t, err)
	return &rig{Runner: runner, t: t, options: options}
}

func scripted(t testing.TB, team *agent.Team, replies ...agxtest.Reply) *rig {
	return scriptedOn(t, nil, team, replies...)
}

func scriptedOn(t testing.TB, st *store.Store, team *agent.Team, replies ...agxtest.Reply) *rig {
	t.Helper()
	script := agxtest.Script(replies...)
	// With this lease only the test makes one lapse.
	r := newRig(t, agent.Options{Client: script.Client(), Store: st, Teams: []*agent.Team{team}, Lease: time.Hour})
	r.script = script
	return r
}

// simulated checks each request against the provider's schema and the simulator's rules.
func simulated(t testing.TB, team *agent.Team, answer func(agxtest.Prompt) *agxtest.Answer) (*rig, *agxtest.Simulator) {
	t.Helper()
	sim := agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: answer, Record: true})
	return newRig(t, agent.Options{Client: testkit.Client(t, sim.Client().Transport), Teams: []*agent.Team{team}}), sim
}

// with returns another runner on the same store and client.
func (r *rig) with(adjust func(*agent.Options)) *rig {
	options := r.options
	adjust(&options)
	other := newRig(r.t, options)
	other.script = r.script
	return other
}

func (r *rig) hooked(hooks agent.Hooks) *rig {
	return r.with(func(o *agent.Options) { o.Hooks = hooks })
}

func (r *rig) withGrace(grace time.Duration) *rig {
	return r.with(func(o *agent.Options) { o.Grace = grace })
}

// start queues a managed run, and work takes it up as a worker would.
func (r *rig) start() string {
	r.t.Helper()
	run, err := r.Start(r.t.Context(), agent.Input{Prompt: "Go."})
	check.NoError(r.t, err)
	return run.ID
}

func (r *rig) work(id string) (*agent.Run, error) {
	return r.Resume(r.t.Context(), id, agent.ResumeOptions{OnlyIfDue: true})
}

func (r *rig) withTeam(team *agent.Team) *rig {
	return r.with(func(o *agent.Options) { o.Teams = []*agent.Team{team} })
}

// expect returns a check that a run has a status, and the error that goes with it.
func (r *rig) expect(status agent.Status) func(*agent.Run, error) *agent.Run {
	return func(run *agent.Run, err error) *agent.Run {
		r.t.Helper()
		unfinished := status.Ended() && status != agent.StatusCompleted
		if run == nil || run.Status != status || (err != nil) != unfinished || (unfinished && !errors.Is(err, agent.ErrUnfinished)) {
			r.t.Fatalf("want a run that is %s, got error %v and %+v", status, err, run)
		}
		return run
	}
}

func (r *rig) run(status agent.Status) *agent.Run {
	r.t.Helper()
	return r.expect(status)(r.Run(r.t.Context(), agent.Input{Prompt: "Go."}))
}

func (r *rig) resume(id string, status agent.Status) *agent.Run {
	r.t.Helper()
	return r.expect(status)(r.Resume(r.t.Context(), id, agent.ResumeOptions{}))
}

// background starts a run, and returns a function that waits for it.
func (r *rig) background(ctx context.Context, in agent.Input) func() (*agent.Run, error) {
	var run *agent.Run
	var err error
	var running sync.WaitGroup
	in.Prompt = "Go."
	running.Go(func() { run, err = r.Run(ctx, in) })
	return func() (*agent.Run, error) {
		running.Wait()
		return run, err
	}
}

func (r *rig) decide(id string, d agent.Decision) *agent.Run {
	r.t.Helper()
	run, err := r.Decide(r.t.Context(), id, d)
	check.NoError(r.t, err)
	return run
}

func (r *rig) get(id string) *agent.Run {
	r.t.Helper()
	run, err := r.Get(r.t.Context(), id)
	check.NoError(r.t, err)
	return run
}

func (r *rig) exec(statement string) {
	r.t.Helper()
	_, err := storage.Of(r.Store()).Pool().Exec(statement)
	check.NoError(r.t, err)
}

func (r *rig) lapseLeases() { r.exec("UPDATE agx_runs SET lease_until = 1") }

// journal returns the durable events so far.
func (r *rig) journal(id string) (events []agent.Event) {
	r.t.Helper()
	length := r.get(id).Sequence
	for ev, err := range r.Events(r.t.Context(), id, 0) {
		check.NoError(r.t, err)
		if !ev.Live {
			events = append(events, ev)
		}
		if len(events) == length {
			break
		}
	}
	return events
}

// await blocks until a run has had an event.
func (r *rig) await(id string, name agx.EventName) agent.Event {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	for ev, err := range r.Events(ctx, id, 0) {
		check.NoError(r.t, err)
		if ev.Name == name {
			return ev
		}
	}
	r.t.Fatalf("the run ended without %s", name)
	return agent.Event{}
}

func (r *rig) conversation(run *agent.Run) *store.Conversation {
	r.t.Helper()
	c, err := r.Store().Conversation(r.t.Context(), run.Conversation)
	check.NoError(r.t, err)
	return c
}

func solo(tools ...*agent.Tool) *agent.Team {
	return &agent.Team{Agents: []*agent.Agent{{Instructions: "Help.", Tools: tools}}}
}

func says(text string) agxtest.Reply { return agxtest.Reply{Text: text} }

// calling is a reply with calls, each written as a name and perhaps a space and arguments.
func calling(calls ...string) (reply agxtest.Reply) {
	for _, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		reply.Calls = append(reply.Calls, agxtest.Call{Name: name, Arguments: arguments})
	}
	return reply
}

func toolOf(name string, run func(context.Context) (string, error)) *agent.Tool {
	return &agent.Tool{Name: name, Run: func(ctx context.Context, _ agent.Call) (agent.Result, error) {
		output, err := run(ctx)
		return agent.Result{Output: output}, err
	}}
}

func counted(name string) (*agent.Tool, *atomic.Int32) {
	runs := new(atomic.Int32)
	return toolOf(name, func(context.Context) (string, error) {
		runs.Add(1)
		return "ok", nil
	}), runs
}

// gate is a tool whose runs end when the test says so, whatever their context does.
type gate struct {
	*agent.Tool
	entered chan visit
}

type visit struct {
	agent.Call
	ctx   context.Context
	leave chan error
}

func newGate(name string) gate {
	entered := make(chan visit, 16)
	return gate{toolOf(name, func(ctx context.Context) (string, error) {
		v := visit{agent.CallFrom(ctx), ctx, make(chan error)}
		entered <- v
		return "ok", <-v.leave
	}), entered}
}

func resultParts(messages []agx.Message) (parts []agx.Part) {
	for _, m := range messages {
		if m.Role == agx.RoleTool {
			parts = append(parts, m.Content...)
		}
	}
	return parts
}

// wantResults checks that each result holds a text. An error's begins with "error: ".
func wantResults(t testing.TB, run *agent.Run, want ...string) {
	t.Helper()
	parts := resultParts(run.Messages)
	if len(parts) != len(want) {
		t.Fatalf("want %d results, got %+v", len(want), parts)
	}
	for i, p := range parts {
		if text, isError := strings.CutPrefix(want[i], "error: "); p.IsError != isError || !strings.Contains(p.Output, text) {
			t.Errorf("result %d: want %q, got %q (an error: %t)", i, want[i], p.Output, p.IsError)
		}
	}
}

func namesOf(events []agent.Event) (names []agx.EventName) {
	for _, ev := range events {
		names = append(names, ev.Name)
	}
	return names
}

func joinNames(events []agent.Event) string { return fmt.Sprint(namesOf(events)) }

func errorOf(_ *agent.Run, err error) error { return err }
