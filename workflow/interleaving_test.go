package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

func TestAnAnswerMayComeBeforeTheFunctionIsBackAtItsWait(t *testing.T) {
	r := newRig(t)
	wait := func(w *workflow.Run) (string, error) { return workflow.Await[string](w, "note", 0) }
	run := r.run(agent.StatusWaiting, wait)
	r.deploy(define(func(w *workflow.Run) (string, error) {
		_, _ = workflow.Step(w, "audit", func(context.Context) (int, error) { return 0, r.signal(run.ID, "note", `"hi"`) })
		return wait(w)
	}).Team())
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "hi")
}

func TestNothingIsLeftOfAPathThatAnAnswerOvertook(t *testing.T) {
	r := newRig(t)
	acting := func(name string) *workflow.Workflow[struct{}, string] {
		return define(func(w *workflow.Run) (string, error) { return r.act(w, name) })
	}
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		next := "pay"
		if _, err := workflow.Await[bool](w, "manager", day); err != nil {
			next = "reject"
		}
		return workflow.Child(w, "next", acting(next), struct{}{})
	})
	r.approveAsItExpires(run.ID)
	r.wantEffects("next/pay")
}

func TestACallerWhoWaitedThroughASleepDoesNotGoOnPastAFailure(t *testing.T) {
	r := newRig(t)
	r.deploy(define(func(w *workflow.Run) (string, error) {
		_ = workflow.Sleep(w, "rest", day)
		return workflow.Step(w, "pay", func(context.Context) (string, error) {
			r.effects.add("pay")
			return "", agent.ErrFatal
		})
	}).Team())
	onEvent := func(ev agent.Event) {
		if ev.Name == agent.TimerSet { // the lease is let go, and another caller gets there first
			r.resume(ev.Run, agent.StatusFailed)
		}
	}
	r.expect(agent.StatusFailed)(r.Run(r.ctx, agent.Input{OnEvent: onEvent}))
	r.wantEffects("pay")
}

// dice is a seeded source for several goroutines.
type dice struct {
	mu     sync.Mutex
	source *rand.Rand
}

func (d *dice) upTo(most time.Duration) time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return time.Duration(d.source.Int64N(int64(most)))
}

// racingOrder has a child for each item, whose wait may get its answer just before its limit or just after.
func (r *rig) racingOrder(items []int, random *dice) body {
	outcome := func(name string) *workflow.Workflow[struct{}, string] {
		return define(func(w *workflow.Run) (string, error) { return r.act(w, name) })
	}
	item := func(w *workflow.Run, _ int) (string, error) {
		time.Sleep(random.upTo(8 * time.Millisecond)) // at times longer than the driver's patience
		side := workflow.Go(w, func(w *workflow.Run) (string, error) { return r.act(w, "side") })
		next := "answered"
		if _, err := workflow.Await[int](w, "value", 40*time.Millisecond); err != nil {
			next = "expired"
		}
		_, _ = side.Wait(w)
		return workflow.Child(w, "next", outcome(next), struct{}{})
	}
	return func(w *workflow.Run) (string, error) {
		_, err := workflow.Map(w, "all", items, 3, item)
		return "done", err
	}
}

// workFitfully takes the run up and leaves it again, until it has ended.
func (r *rig) workFitfully(id string, random *dice) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		ctx, leave := context.WithCancel(r.ctx)
		onEvent := func(agent.Event) {
			if random.upTo(12) == 0 {
				leave()
			}
		}
		run, _ := r.Resume(ctx, id, agent.ResumeOptions{OnlyIfDue: true, OnEvent: onEvent})
		leave()
		if run != nil && run.Status.Ended() {
			return
		}
		time.Sleep(random.upTo(10 * time.Millisecond))
	}
}

func TestAnswersLimitsAndShutdownsInAnyOrder(t *testing.T) {
	items := []int{0, 1, 2, 3, 4}
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for seed := range uint64(8) {
			t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
				random := &dice{source: rand.New(rand.NewPCG(seed, 1))}
				r := rigOn(t, st)
				r.ctx = t.Context()
				r.deploy(define(r.racingOrder(items, random)).Team())
				run, err := r.Start(r.ctx, agent.Input{})
				check.NoError(t, err)

				want := new(effects)
				var all sync.WaitGroup
				for i := range items {
					all.Go(func() {
						time.Sleep(random.upTo(150 * time.Millisecond))
						prefix := fmt.Sprintf("all[%d]/", i)
						want.add(prefix + "side")
						switch err := r.signal(run.ID, prefix+"value", "1"); {
						case err == nil:
							want.add(prefix + "next/answered")
						case errors.Is(err, store.ErrConflict):
							want.add(prefix + "next/expired")
						default:
							t.Error(err)
						}
					})
				}
				for range 2 {
					all.Go(func() { r.workFitfully(run.ID, random) })
				}
				all.Wait()

				ended := r.get(run.ID)
				check.Equal(t, "answer and detail", ended.Answer+ended.Detail, "done")
				r.wantEffects(want.sorted()...)
			})
		}
	})
}
