package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/workflow"
)

func TestAMapKeepsItsOrderAndItsBound(t *testing.T) {
	const limit = 4
	var running, most atomic.Int32
	var firstFew sync.WaitGroup
	firstFew.Add(limit)
	square := func(w *workflow.Run, n int) (int, error) {
		return workflow.Step(w, "square", func(context.Context) (int, error) {
			defer running.Add(-1)
			if now := running.Add(1); now > most.Load() {
				most.Store(now)
			}
			if n < limit {
				firstFew.Done()
				firstFew.Wait()
			}
			if n == 2 {
				return 0, errors.New("two")
			}
			return n * n, nil
		})
	}

	run := newRig(t).run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
		squares, err := workflow.Map(w, "all", []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, limit, square)
		return fmt.Sprint(squares, err), nil
	})
	check.Equal(t, "answer", run.Answer, `[0 1 0 9 16 25 36 49 64 81] step "all[2]/square": two`)
	check.Equal(t, "over the limit", max(most.Load(), limit), limit)
}

func TestAWorkflowWaitsForWhatItStarted(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusFailed, func(w *workflow.Run) (string, error) {
		workflow.Go(w, func(w *workflow.Run) (string, error) {
			_ = workflow.Sleep(w, "rest", day)
			_, _ = r.act(w, "late")
			return "", errors.New("nobody looked")
		})
		return "done", nil
	})
	check.Equal(t, "detail", run.Detail, "nobody looked")
	r.wantEffects("late")
}

func TestAChildThatFailsLetsItsRunningStepsFinishAndGivesUpTheRest(t *testing.T) {
	r := newRig(t)
	entered := make(chan struct{})
	failed := make(chan struct{})
	child := workflow.Define("child", func(w *workflow.Run, _ string) (string, error) {
		workflow.Go(w, func(w *workflow.Run) (bool, error) { return workflow.Await[bool](w, "never", 0) })
		workflow.Go(w, func(w *workflow.Run) (string, error) {
			_, _ = workflow.Step(w, "slow", func(context.Context) (int, error) {
				close(entered)
				<-failed
				return r.effects.add("slow"), nil
			})
			return workflow.Await[string](w, "after", 0)
		})
		_, _ = workflow.Step(w, "sync", func(context.Context) (bool, error) { <-entered; return true, nil })
		close(failed)
		return "", errors.New("it broke")
	})

	run := r.run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
		_, err := workflow.Child(w, "kid", child, "")
		return fmt.Sprint(err, r.effects.sorted()), nil
	})
	check.Equal(t, "answer and doubts", run.Answer+run.Detail, `step "kid": it broke [slow]`)
}

func TestChildrenHaveNamesOfTheirOwnAndABoundOnTheirDepth(t *testing.T) {
	r := newRig(t)
	var countdown *workflow.Workflow[int, int]
	countdown = workflow.Define("countdown", func(w *workflow.Run, n int) (int, error) {
		if n == 0 {
			return workflow.Await[int](w, "base", 0)
		}
		sum, err := workflow.Child(w, "rest", countdown, n-1)
		return sum + n, err
	})
	r.deploy(countdown.Team())

	run := r.expect(agent.StatusWaiting)(countdown.Run(r.ctx, r.Runner, 3, agent.Input{}))
	check.Equal(t, "waiting", waitingIDs(run), []string{"rest/rest/rest/base"})
	check.NoError(t, r.signal(run.ID, "rest/rest/rest/base", "100"))
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "106")

	run = r.expect(agent.StatusStopped)(countdown.Run(r.ctx, r.Runner, -1, agent.Input{}))
	check.Contains(t, run.Detail, "nested more than 32 deep")
}

func TestAChildsOwnLimitFailsOnlyItsStep(t *testing.T) {
	r := newRig(t)
	child := define(func(w *workflow.Run) (string, error) {
		_, _ = r.act(w, "one")
		return r.act(w, "two")
	})
	run := r.run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
		return words(workflow.Team(w, "kid", child.Team(), agent.Input{Limits: agent.Limits{Steps: 1}}))
	})
	check.Contains(t, run.Answer, "step limit of 1")
	r.wantEffects("kid/one")
}
