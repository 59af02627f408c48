package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

func TestASleepEndsAtItsTime(t *testing.T) {
	run := newRig(t).run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
		began, _ := workflow.Now(w, "began")
		_ = workflow.Sleep(w, "rest", 3*day)
		_ = workflow.SleepUntil(w, "past", began)
		_ = workflow.Sleep(w, "none", 0)
		_ = workflow.SleepUntil(w, "week", began.Add(7*day))
		ended, err := workflow.Now(w, "ended")
		return ended.Sub(began).Round(time.Hour).String(), err
	})
	check.Equal(t, "time slept", run.Answer, "168h0m0s")
}

func TestAManagedRunThatSleepsIsQueuedUntilThen(t *testing.T) {
	r := newRig(t)
	r.deploy(define(func(w *workflow.Run) (string, error) { return "", workflow.Sleep(w, "rest", day) }).Team())
	run, err := r.Start(t.Context(), agent.Input{})
	check.NoError(t, err)

	work := agent.ResumeOptions{OnlyIfDue: true}
	asleep := r.expect(agent.StatusQueued)(r.Resume(t.Context(), run.ID, work))
	check.Equal(t, "it wakes in", asleep.WakeAt.Sub(asleep.CreatedAt).Round(time.Hour), day)
	check.Equal(t, "untouched", r.expect(agent.StatusQueued)(r.Resume(t.Context(), run.ID, work)).Sequence, asleep.Sequence)
	check.Equal(t, "the same time", r.resume(run.ID, agent.StatusQueued).WakeAt, asleep.WakeAt)

	r.clock.Skip(day)
	check.Equal(t, "no time once completed", r.resume(run.ID, agent.StatusCompleted).WakeAt, time.Time{})
}

func TestACallerWhoWaitsThroughASleepCanLeaveOrBeCancelled(t *testing.T) {
	r := newRig(t)
	r.deploy(define(func(w *workflow.Run) (string, error) { return "", workflow.Sleep(w, "rest", day) }).Team())
	whenAsleep := func(do func(id string)) agent.Input {
		return agent.Input{OnEvent: func(ev agent.Event) {
			if ev.Name == agent.TimerSet {
				do(ev.Run)
			}
		}}
	}

	ctx, leave := context.WithCancel(t.Context())
	run, err := r.Run(ctx, whenAsleep(func(string) { leave() }))
	check.ErrorIs(t, err, context.Canceled)
	check.Equal(t, "status", run.Status, agent.StatusQueued)

	cancel := func(id string) { check.NoError(t, errorOf(r.Cancel(t.Context(), id))) }
	run = r.expect(agent.StatusCancelled)(r.Run(t.Context(), whenAsleep(cancel)))
	check.Equal(t, "doubts", run.Detail, "")
}

func TestATimerFiresBesideAStepThatIsRunning(t *testing.T) {
	r := newRig(t)
	r.ctx = t.Context()
	woke := make(chan string)
	r.run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
		slow := workflow.Go(w, func(w *workflow.Run) (string, error) {
			return workflow.Step(w, "slow", func(context.Context) (string, error) { return <-woke, nil })
		})
		_ = workflow.Sleep(w, "rest", 300*time.Millisecond)
		_, _ = workflow.Step(w, "wake", func(context.Context) (bool, error) { close(woke); return true, nil })
		return slow.Wait(w)
	})
}

func awaitManager(w *workflow.Run) (string, error) {
	approved, err := workflow.Await[bool](w, "manager", 3*day, workflow.Show(claim{Cents: 5}))
	if errors.Is(err, workflow.ErrExpired) {
		return "expired", nil
	}
	return fmt.Sprint(approved), err
}

func TestABoolIsApprovedOrDenied(t *testing.T) {
	r := newRig(t)
	var told []agent.Waiting
	r.options.Hooks.OnWait = func(_ context.Context, w agent.Waiting) { told = append(told, w) }
	for action, want := range map[agent.Action]string{agent.Approve: "true", agent.Deny: "false"} {
		run := r.run(agent.StatusWaiting, awaitManager)
		w := run.Waiting[0]
		check.Equal(t, "what OnWait heard", told[len(told)-1], w)
		check.Equal(t, "limit", w.Until.Sub(w.Since).Round(time.Hour), 3*day)
		check.Contains(t, w.Arguments, `"cents":5`)

		decision := agent.Decision{Action: action, Text: "As agreed.", IdempotencyKey: "once"}
		r.decide(run.ID, decision)
		r.decide(run.ID, decision)
		check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, want)
	}
}

func TestAWaitReachesItsLimitAndThenTakesNoAnswer(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, awaitManager)
	r.clock.Skip(2 * day)
	check.Equal(t, "the limit stands", r.resume(run.ID, agent.StatusWaiting).WakeAt, run.WakeAt)

	r.clock.Skip(day)
	check.ErrorIs(t, errorOf(r.Decide(r.ctx, run.ID, agent.Decision{Action: agent.Approve})), store.ErrConflict)
	check.ErrorIs(t, r.signal(run.ID, "manager", "true"), store.ErrConflict)
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "expired")
}

// approveAsItExpires resumes a run whose wait of a day is over, and approves that before its expiry is committed.
func (r *rig) approveAsItExpires(id string) *agent.Run {
	r.t.Helper()
	approve := sync.OnceFunc(func() { // by a clock that is behind
		check.NoError(r.t, errorOf(r.Decide(r.t.Context(), id, agent.Decision{Action: agent.Approve})))
	})
	r.clock.Skip(2 * day)
	onEvent := func(agent.Event) { approve() }
	return r.expect(agent.StatusCompleted)(r.Resume(r.ctx, id, agent.ResumeOptions{OnEvent: onEvent}))
}

func TestAnAnswerThatBeatsTheCommitOfItsLimitStands(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		_, err := workflow.Await[bool](w, "manager", day)
		return "approved", err
	})
	run = r.approveAsItExpires(run.ID)
	check.Equal(t, "answer", run.Answer, "approved")
}

func TestATeamThatFollowedADroppedLimitLeavesNoBudget(t *testing.T) {
	r := newRig(t, calls("look", "{}"), says("Fine."), says("Paid."))
	look := agent.NewTool("look", "", func(ctx context.Context, _ struct{}) (int, error) {
		_, err := agent.ClientFrom(ctx).Do(ctx, asking("Well?"))
		return r.effects.add(fmt.Sprint("error ", err)), nil
	})
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		if _, err := workflow.Await[bool](w, "manager", day); err != nil {
			return workflow.Team(w, "next", solo(), agent.Input{Prompt: "Reject.", Limits: agent.Limits{Tokens: 1}})
		}
		return workflow.Team(w, "next", solo(look), agent.Input{Prompt: "Pay."})
	})
	r.approveAsItExpires(run.ID)
	r.wantEffects("error <nil>")
}

func TestWaitsAtOnceNeverGetEachOthersAnswers(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := rigOn(t, st)
		names := strings.Fields("a b c d e f g h")
		run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
			answers, err := workflow.Map(w, "ask", names, len(names), func(w *workflow.Run, _ string) (string, error) {
				return workflow.Await[string](w, "name", 0)
			})
			return strings.Join(answers, " "), err
		})
		check.ErrorIs(t, errorOf(r.Decide(r.ctx, run.ID, agent.Decision{Action: agent.Supply, Text: "?"})), agx.KindInvalidInput)

		var people sync.WaitGroup
		for i, name := range names {
			people.Go(func() {
				step := fmt.Sprintf("ask[%d]/name", i)
				if i%2 == 0 {
					check.NoError(t, r.signal(run.ID, step, `"`+name+`"`))
				} else {
					r.decide(run.ID, agent.Decision{Call: step, Action: agent.Supply, Text: name})
				}
				_, _ = r.Resume(r.ctx, run.ID, agent.ResumeOptions{}) // it may be busy
			})
		}
		people.Wait()
		check.Equal(t, "answers", r.resume(run.ID, agent.StatusCompleted).Answer, strings.Join(names, " "))
	})
}

func awaitTwo(w *workflow.Run) (string, error) {
	_, _ = workflow.Await[bool](w, "first", 0)
	paid, err := workflow.Await[claim](w, "paid", day)
	return fmt.Sprint(paid.Cents), err
}

const paidClaim = `{"employee":"e1", "cents":7.0, "tags":[]}`

func TestASignalBeforeItsWaitIsKept(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, awaitTwo)
	signal := agent.Signal{Step: "paid", Value: []byte(paidClaim), By: "bank", IdempotencyKey: "k"}
	for range 2 {
		got, err := r.Signal(r.ctx, run.ID, signal)
		check.NoError(t, err)
		check.Equal(t, "kept", got.Signals, []string{"paid"})
	}
	second := r.signal(run.ID, "paid", paidClaim)
	check.ErrorIs(t, second, store.ErrConflict)
	check.Contains(t, second.Error(), "bank sent a signal")
	signal.Value = []byte("1")
	check.ErrorIs(t, errorOf(r.Signal(r.ctx, run.ID, signal)), store.ErrConflict)

	check.NoError(t, r.signal(run.ID, "first", "true"))
	run = r.resume(run.ID, agent.StatusCompleted)
	check.Equal(t, "answer", run.Answer, "7")
	check.Equal(t, "left", len(run.Signals), 0)
	check.ErrorIs(t, r.signal(run.ID, "more", "1"), store.ErrConflict)
}

func TestAValueThatDoesNotFitNeverSettlesAWait(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, awaitTwo)
	check.NoError(t, r.signal(run.ID, "paid", `{"cents":"seven"}`))
	for _, value := range []string{`"yes"`, `null`, `tru`, ``, `"` + strings.Repeat("x", 1<<20) + `"`} {
		check.ErrorIs(t, r.signal(run.ID, "first", value), agx.KindInvalidInput)
	}
	check.NoError(t, r.signal(run.ID, "first", "false"))

	run = r.resume(run.ID, agent.StatusWaiting)
	check.Contains(t, run.Waiting[0].Detail, "does not fit")
	check.NoError(t, r.signal(run.ID, "paid", paidClaim))
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "7")
}

func TestDeferredCallsTakeNoStepWhenTheRunOnlyWaits(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		defer func() { _, _ = r.act(w, "clean up") }()
		return workflow.Await[string](w, "note", 0)
	})
	r.wantEffects()
	r.decide(run.ID, agent.Decision{Action: agent.Fail, Text: "Nobody knows."})
	check.Contains(t, r.resume(run.ID, agent.StatusFailed).Detail, "Nobody knows.")
	r.wantEffects("clean up")
}

func TestAnAnswerThatOnlyItsSchemaAllowsIsTakenBack(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		first, _ := workflow.Await[int](w, "first", day)
		second, err := workflow.Await[int](w, "second", 0)
		return fmt.Sprint(first + second), err
	})
	check.NoError(t, errors.Join(r.signal(run.ID, "first", "1e30"), r.signal(run.ID, "second", "1e30")))

	again := r.resume(run.ID, agent.StatusWaiting).Waiting[0]
	check.Contains(t, again.Detail, "taken back", "1e30")
	check.Equal(t, "limit", again.Until, run.Waiting[0].Until)
	check.NoError(t, r.signal(run.ID, "first", "1"))
	check.Contains(t, r.resume(run.ID, agent.StatusWaiting).Waiting[0].Detail, "came before this wait")
	check.NoError(t, r.signal(run.ID, "second", "2"))
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "3")
}

func TestAnAnswerIsTakenBackAlthoughAnotherBranchHasGoneOn(t *testing.T) {
	r := newRig(t)
	mayRead := make(chan struct{})
	close(mayRead)
	onBooked := func() {}
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		workflow.Go(w, func(w *workflow.Run) (bool, error) {
			_, _ = workflow.Await[bool](w, "manager", 0)
			return workflow.Step(w, "book", func(context.Context) (bool, error) {
				onBooked()
				return true, nil
			})
		})
		<-mayRead
		cents, err := workflow.Await[int](w, "cents", 0)
		return fmt.Sprint(cents), err
	})
	check.NoError(t, errors.Join(r.signal(run.ID, "manager", "true"), r.signal(run.ID, "cents", "1e30")))

	mayRead = make(chan struct{})
	onBooked = func() { close(mayRead) }
	check.Contains(t, r.resume(run.ID, agent.StatusWaiting).Waiting[0].Detail, "taken back")
	check.NoError(t, r.signal(run.ID, "cents", "6"))
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "6")
}

func TestASignalDoesNotDisturbAFunctionThatIsRunning(t *testing.T) {
	r := newRig(t)
	noticed := make(chan struct{})
	r.deploy(define(func(w *workflow.Run) (string, error) {
		defer r.effects.add("pass")
		_, _ = workflow.Step(w, "render", func(context.Context) (int, error) {
			check.NoError(t, r.signal(w.ID(), "later", `"done"`))
			<-noticed
			return r.effects.add("render"), nil
		})
		return workflow.Await[string](w, "later", 0)
	}).Team())
	onEvent := func(ev agent.Event) {
		if ev.Name == agent.RunSignalled {
			close(noticed)
		}
	}
	r.expect(agent.StatusCompleted)(r.Run(r.ctx, agent.Input{OnEvent: onEvent}))
	check.Equal(t, "effects", r.effects.done, []string{"render", "pass"})
}

func TestTwoCallersWaitThroughOneSleepAndBothGetTheResult(t *testing.T) {
	r := newRig(t)
	r.ctx = t.Context()
	r.deploy(define(func(w *workflow.Run) (string, error) {
		_ = workflow.Sleep(w, "rest", time.Second)
		return r.act(w, "pay")
	}).Team())

	var second sync.WaitGroup
	onEvent := func(ev agent.Event) {
		if ev.Name == agent.TimerSet {
			second.Go(func() {
				_, err := r.Resume(r.ctx, ev.Run, agent.ResumeOptions{})
				if !errors.Is(err, agent.ErrBusy) { // on a slow machine, the first may have woken by now
					check.NoError(t, err)
				}
			})
		}
	}
	run := r.expect(agent.StatusCompleted)(r.Run(r.ctx, agent.Input{OnEvent: onEvent}))
	second.Wait()
	check.Equal(t, "entries past those of three resumptions", max(run.Sequence, 11), 11)
	r.wantEffects("pay")
}

func TestAnEarlySignalThatDoesNotFitKeepsNoBetterOneOut(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, awaitTwo)
	check.NoError(t, r.signal(run.ID, "paid", `{"cents":"7"}`))
	check.NoError(t, r.signal(run.ID, "paid", paidClaim))
	check.NoError(t, r.signal(run.ID, "first", "true"))
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "7")
}

func TestAChildPassesItsExpiryOn(t *testing.T) {
	r := newRig(t)
	child := define(func(w *workflow.Run) (string, error) { return workflow.Await[string](w, "note", day) })
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		_, err := workflow.Child(w, "kid", child, struct{}{})
		return fmt.Sprint(errors.Is(err, workflow.ErrExpired)), nil
	})
	r.clock.Skip(day)
	check.Equal(t, "it expired", r.resume(run.ID, agent.StatusCompleted).Answer, "true")
}
