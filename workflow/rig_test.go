package workflow_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
	"github.com/agx-framework/agx/workflow/workflowtest"
)

const day = 24 * time.Hour

// rig is a runner on a store of its own, under a clock that skips.
type rig struct {
	*agent.Runner
	t       *testing.T
	ctx     context.Context
	clock   *workflowtest.Clock
	options agent.Options
	script  *agxtest.Provider
	effects *effects
}

// newRig fails the test if a goroutine outlives it.
func newRig(t *testing.T, replies ...agxtest.Reply) *rig {
	earlier := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, earlier) })
	return rigOn(t, stores.Open(t, stores.Address(t, "sqlite")), replies...)
}

func rigOn(t *testing.T, st *store.Store, replies ...agxtest.Reply) *rig {
	r := &rig{t: t, script: agxtest.Script(replies...), effects: new(effects)}
	r.ctx, r.clock = workflowtest.SkipTime(t.Context())
	r.options = agent.Options{Client: r.script.Client(), Store: st, Lease: time.Hour}
	return r
}

// deploy gives the rig a runner with other code.
func (r *rig) deploy(teams ...*agent.Team) {
	r.t.Helper()
	r.options.Teams = teams
	runner, err := agent.NewRunner(r.options)
	check.NoError(r.t, err)
	r.Runner = runner
}

type body = func(w *workflow.Run) (string, error)

func define(fn body) *workflow.Workflow[struct{}, string] {
	return workflow.Define("job", func(w *workflow.Run, _ struct{}) (string, error) { return fn(w) })
}

// run deploys a function, and runs it until it has a status.
func (r *rig) run(status agent.Status, fn body) *agent.Run {
	r.t.Helper()
	r.deploy(define(fn).Team())
	return r.expect(status)(r.Run(r.ctx, agent.Input{}))
}

func (r *rig) resume(id string, status agent.Status) *agent.Run {
	r.t.Helper()
	return r.expect(status)(r.Resume(r.ctx, id, agent.ResumeOptions{}))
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

func (r *rig) decide(id string, d agent.Decision) {
	r.t.Helper()
	_, err := r.Decide(r.ctx, id, d)
	check.NoError(r.t, err)
}

func (r *rig) signal(id, step, value string) error {
	_, err := r.Signal(r.ctx, id, agent.Signal{Step: step, Value: []byte(value)})
	return err
}

func (r *rig) get(id string) *agent.Run {
	r.t.Helper()
	run, err := r.Get(r.ctx, id)
	check.NoError(r.t, err)
	return run
}

// journal returns the durable events so far.
func (r *rig) journal(id string) (events []agent.Event) {
	r.t.Helper()
	length := r.get(id).Sequence
	for ev, err := range r.Events(r.ctx, id, 0) {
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

// act is a step that notes its id among the effects, and returns that.
func (r *rig) act(w *workflow.Run, name string) (string, error) {
	return workflow.Step(w, name, func(ctx context.Context) (string, error) {
		id := agent.CallFrom(ctx).ID
		r.effects.add(id)
		return id, nil
	})
}

func (r *rig) wantEffects(want ...string) {
	r.t.Helper()
	check.Equal(r.t, "effects", r.effects.sorted(), slices.Sorted(slices.Values(want)))
}

type effects struct {
	mu   sync.Mutex
	done []string
}

func (e *effects) add(what string) (times int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.done = append(e.done, what)
	for _, done := range e.done {
		if done == what {
			times++
		}
	}
	return times
}

func (e *effects) sorted() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(slices.Values(e.done))
}

func waitingIDs(run *agent.Run) (ids []string) {
	for _, w := range run.Waiting {
		ids = append(ids, w.Call)
	}
	slices.Sort(ids)
	return ids
}

func asking(text string) *agx.Request { return &agx.Request{Messages: []agx.Message{agx.User(text)}} }

func says(text string) agxtest.Reply { return agxtest.Reply{Text: text} }

func calls(tool, arguments string) agxtest.Reply {
	return agxtest.Reply{Calls: []agxtest.Call{{Name: tool, Arguments: arguments}}}
}

func solo(tools ...*agent.Tool) *agent.Team {
	return &agent.Team{Agents: []*agent.Agent{{Instructions: "Help.", Tools: tools}}}
}

// words returns a result, or else the text of its error.
func words(result string, err error) (string, error) {
	if err != nil {
		return err.Error(), nil
	}
	return result, nil
}

func errorOf(_ *agent.Run, err error) error { return err }
