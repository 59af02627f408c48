package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

func (r *rig) fork(id, step string) *agent.Run {
	r.t.Helper()
	return r.expect(agent.StatusQueued)(r.Fork(r.ctx, id, agent.ForkOptions{Step: step}))
}

func TestAForkRepeatsOnlyWhatCouldDependOnItsStep(t *testing.T) {
	r := newRig(t)
	child := define(func(w *workflow.Run) (string, error) {
		_, _ = r.act(w, "a")
		return r.act(w, "b")
	})
	source := r.run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
		_, _ = r.act(w, "first")
		_, _ = workflow.Map(w, "all", []int{0, 1, 2}, 1, func(w *workflow.Run, _ int) (string, error) {
			return workflow.Child(w, "kid", child, struct{}{})
		})
		return r.act(w, "last")
	})

	for step, want := range map[string][]string{
		"last":         {"last"},
		"all[1]/kid":   {"all[1]/kid/a", "all[1]/kid/b", "last"},
		"all[0]/kid/b": {"all[0]/kid/b", "last"},
	} {
		r.effects = new(effects)
		fork := r.resume(r.fork(source.ID, step).ID, agent.StatusCompleted)
		r.wantEffects(want...)

		r.effects = new(effects)
		r.resume(r.fork(fork.ID, step).ID, agent.StatusCompleted)
		r.wantEffects(want...)
	}
	check.Equal(t, "forks of a completed run", len(r.get(source.ID).Forks), 3)
}

func TestAForkOfACancelledRunStillDoubtsWhatThatDid(t *testing.T) {
	r := newRig(t)
	source := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		workflow.Go(w, func(w *workflow.Run) (int, error) {
			return workflow.Step(w, "pay", func(context.Context) (int, error) {
				return r.effects.add("pay"), agent.ErrUnknownOutcome
			})
		})
		workflow.Go(w, func(w *workflow.Run) (bool, error) { return workflow.Await[bool](w, "other", 0) })
		return workflow.Await[string](w, "note", 0)
	})
	check.ErrorIs(t, errorOf(r.Fork(r.ctx, source.ID, agent.ForkOptions{Step: "note"})), store.ErrConflict)
	check.NoError(t, errorOf(r.Cancel(r.ctx, source.ID)))

	run := r.resume(r.fork(source.ID, "note").ID, agent.StatusWaiting)
	check.Equal(t, "waiting", waitingIDs(run), []string{"note", "other", "pay"})
	r.wantEffects("pay")
}

func TestAForkKeepsItsOwnerAndItsKey(t *testing.T) {
	r := newRig(t)
	r.deploy(define(func(w *workflow.Run) (string, error) {
		_, _ = r.act(w, "read")
		return r.act(w, "pay")
	}).Team())
	source := r.expect(agent.StatusCompleted)(r.As("ada").Run(r.ctx, agent.Input{}))

	opts := agent.ForkOptions{Step: "pay", IdempotencyKey: "k"}
	check.ErrorIs(t, errorOf(r.As("bob").Fork(r.ctx, source.ID, opts)), store.ErrNotFound)
	first := r.expect(agent.StatusQueued)(r.Fork(r.ctx, source.ID, opts))
	check.Equal(t, "owner", first.Owner, "ada")
	check.Equal(t, "the same fork", r.expect(agent.StatusQueued)(r.Fork(r.ctx, source.ID, opts)).ID, first.ID)

	opts.Step = "read"
	check.ErrorIs(t, errorOf(r.Fork(r.ctx, source.ID, opts)), store.ErrConflict)
	_, err := r.Fork(r.ctx, source.ID, agent.ForkOptions{Step: "raed"})
	check.ErrorIs(t, err, agx.KindInvalidInput)
	check.Contains(t, fmt.Sprint(err), "read")
}

func TestAForkGoesOnWithWhatWasHalfwayUnderItsFirstKeys(t *testing.T) {
	r := newRig(t, calls("pay", "{}"), calls("ledger", "{}"), says("Filed."))
	pay := agent.NewTool("pay", "", func(context.Context, struct{}) (int, error) { return r.effects.add("pay"), nil })
	var keys []string
	charge := func(ctx context.Context) (int, error) {
		keys = append(keys, agent.CallFrom(ctx).IdempotencyKey)
		if len(keys) == 1 {
			return 0, agent.ErrUnknownOutcome
		}
		return len(keys), nil
	}
	source := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		workflow.Go(w, func(w *workflow.Run) (string, error) {
			return workflow.Team(w, "clerk", solo(pay, r.ledger()), agent.Input{Prompt: "Go."})
		})
		workflow.Go(w, func(w *workflow.Run) (int, error) {
			return workflow.Step(w, "charge", charge, workflow.Repeatable(), workflow.Retry(workflow.RetryPolicy{Wait: day}))
		})
		_, _ = workflow.Await[bool](w, "first", 0)
		return workflow.Await[string](w, "payment", 0)
	})
	check.NoError(t, r.signal(source.ID, "payment", `"paid"`))
	cancelled, err := r.Cancel(r.ctx, source.ID)
	check.NoError(t, err)
	check.Contains(t, cancelled.Detail, "unknown of charge")

	r.clock.Skip(day)
	r.options.Hooks.OnWait = func(_ context.Context, w agent.Waiting) { r.effects.add("told of " + w.Tool) }
	r.deploy(r.options.Teams...)
	fork := r.resume(r.fork(source.ID, "first").ID, agent.StatusWaiting)
	check.Equal(t, "its source, and its calls", fmt.Sprint(fork.ForkOf, fork.Totals.Calls), source.ID+"0")
	for _, id := range waitingIDs(fork) {
		r.decide(fork.ID, agent.Decision{Call: id, Action: agent.Approve})
	}
	check.Equal(t, "answer", r.resume(fork.ID, agent.StatusCompleted).Answer, "paid")
	check.Equal(t, "keys", keys, []string{source.ID + ":charge", source.ID + ":charge"})
	r.wantEffects("pay", "ledger ", "told of first", "told of ledger")
}

func TestAForkOfAForkStillKnowsWhichStepsRanSideBySide(t *testing.T) {
	r := newRig(t)
	source := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		other := workflow.Go(w, func(w *workflow.Run) (string, error) { return workflow.Await[string](w, "b", 0) })
		_, _ = workflow.Await[string](w, "a", 0)
		_, _ = other.Wait(w)
		return r.act(w, "last")
	})
	check.NoError(t, errors.Join(r.signal(source.ID, "a", `""`), r.signal(source.ID, "b", `""`)))
	r.resume(source.ID, agent.StatusCompleted)

	fork := r.resume(r.fork(source.ID, "last").ID, agent.StatusCompleted)
	for _, step := range []string{"a", "b"} {
		check.Equal(t, "waiting", waitingIDs(r.resume(r.fork(fork.ID, step).ID, agent.StatusWaiting)), []string{step})
	}
}

func TestAForkKeepsAFailedChildClosed(t *testing.T) {
	r := newRig(t)
	child := define(func(w *workflow.Run) (string, error) {
		workflow.Go(w, func(w *workflow.Run) (bool, error) { return workflow.Await[bool](w, "never", 0) })
		_ = workflow.Sleep(w, "rest", 0)
		return "", errors.New("it broke")
	})
	source := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		_, _ = workflow.Child(w, "kid", child, struct{}{})
		return workflow.Await[string](w, "note", 0)
	})
	check.NoError(t, errorOf(r.Cancel(r.ctx, source.ID)))
	check.Equal(t, "waiting", waitingIDs(r.resume(r.fork(source.ID, "note").ID, agent.StatusWaiting)), []string{"note"})
}

func TestAForkWaitsForAStepThatIsStillRunning(t *testing.T) {
	r := newRig(t)
	source := r.run(agent.StatusCancelled, func(w *workflow.Run) (string, error) {
		_, _ = r.act(w, "first")
		return workflow.Step(w, "pay", func(context.Context) (string, error) {
			check.NoError(t, errorOf(r.Cancel(r.ctx, w.ID())))
			check.ErrorIs(t, errorOf(r.Fork(r.ctx, w.ID(), agent.ForkOptions{Step: "first"})), store.ErrConflict)
			return "paid", nil
		})
	})
	r.fork(source.ID, "first")
}

func TestAForkDoesNotFailForAFatalErrorThatWasGotPast(t *testing.T) {
	r := newRig(t, calls("look", "{}"), says("Done."))
	look := agent.NewTool("look", "", func(context.Context, struct{}) (int, error) { return 0, agent.ErrFatal })
	source := r.run(agent.StatusFailed, func(w *workflow.Run) (string, error) {
		_, _ = workflow.Team(w, "clerk", solo(look), agent.Input{Prompt: "Go."})
		return r.act(w, "last")
	})
	r.resume(source.ID, agent.StatusCompleted)
	check.Equal(t, "answer", r.resume(r.fork(source.ID, "last").ID, agent.StatusCompleted).Answer, "last")
}
