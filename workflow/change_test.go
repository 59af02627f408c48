package workflow_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
	"github.com/agx-framework/agx/workflow/workflowtest"
)

func (r *rig) replay(id string, fn body) (workflowtest.Report, error) {
	return workflowtest.Replay(r.ctx, r.Runner, define(fn).Team(), id)
}

func TestNewAndRemovedStepsStrandNothing(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		_, _ = r.act(w, "removed")
		_, _ = r.act(w, "kept")
		workflow.Go(w, func(w *workflow.Run) (bool, error) { return true, workflow.Sleep(w, "old sleep", day) })
		return workflow.Await[string](w, "old wait", 0)
	})

	changed := func(w *workflow.Run) (string, error) {
		kept, _ := r.act(w, "kept")
		_, _ = r.act(w, "new")
		return kept, workflow.Sleep(w, "new sleep", time.Hour)
	}
	report, err := r.replay(run.ID, changed)
	check.NoError(t, err)
	check.Equal(t, "report", report, workflowtest.Report{Next: []string{"new"}, Unused: []string{"old sleep", "old wait", "removed"}})
	r.wantEffects("removed", "kept")

	r.deploy(define(changed).Version("2").Team())
	run = r.resume(run.ID, agent.StatusCompleted)
	check.Equal(t, "answer, doubts and waits", fmt.Sprint(run.Answer, run.Detail, run.Waiting), "kept[]")
	r.wantEffects("removed", "kept", "new")
}

func TestARemovedStepWhoseOutcomeIsUnknownIsNamed(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		return workflow.Step(w, "pay", func(context.Context) (string, error) { return "", agent.ErrUnknownOutcome })
	})
	r.deploy(define(func(*workflow.Run) (string, error) { return "", nil }).Team())
	check.Contains(t, r.resume(run.ID, agent.StatusCompleted).Detail, "outcome is unknown of pay")
}

func stepOf[T any](name string, value T) body {
	return func(w *workflow.Run) (string, error) {
		_, _ = workflow.Step(w, name, func(context.Context) (T, error) { return value, nil })
		return workflow.Await[string](w, "note", 0)
	}
}

func childOf[T any](result T) body {
	child := workflow.Define("child", func(*workflow.Run, string) (T, error) { return result, nil })
	return func(w *workflow.Run) (string, error) {
		_, _ = workflow.Child(w, "read", child, "")
		return workflow.Await[string](w, "note", 0)
	}
}

func TestCodeThatNoLongerFitsStopsTheRunUntilItIsMended(t *testing.T) {
	type renamed struct{ Pennies int }
	type wider struct{ Cents, Tax int }
	cases := map[string]struct{ before, after body }{
		"another type":     {stepOf("read", 5), stepOf("read", "5")},
		"a renamed field":  {stepOf("read", struct{ Cents int }{5}), stepOf("read", renamed{})},
		"a child's result": {childOf(5), childOf("5")},
		"null":             {stepOf[*int]("read", nil), stepOf("read", 5)},
		"another kind":     {stepOf("read", "a"), func(w *workflow.Run) (string, error) { return workflow.Await[string](w, "read", 0) }},
		"another kind, still open": {
			func(w *workflow.Run) (string, error) { return workflow.Await[string](w, "read", 0) }, stepOf("read", "a"),
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			run := r.run(agent.StatusWaiting, c.before)
			_, err := r.replay(run.ID, c.after)
			check.Contains(t, fmt.Sprint(err), `step "read"`)

			r.deploy(define(c.after).Team())
			run = r.resume(run.ID, agent.StatusStopped)
			check.Equal(t, "reason", run.Reason, agent.ReasonStep)
			check.Equal(t, "detail", run.Detail, err.Error())

			r.deploy(define(c.before).Team())
			r.resume(run.ID, agent.StatusWaiting)
		})
	}

	r := newRig(t)
	run := r.run(agent.StatusWaiting, stepOf("read", struct{ Cents int }{5}))
	r.deploy(define(stepOf("read", wider{})).Team())
	r.resume(run.ID, agent.StatusWaiting)
}

func TestAChangedInputOrKindOfTeamIsRefused(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, stepOf("read", 5))
	agents := solo()
	agents.Name = "job"
	r.deploy(agents)
	check.ErrorIs(t, errorOf(r.Resume(r.ctx, run.ID, agent.ResumeOptions{})), agx.KindInvalidInput)

	r.deploy(workflow.Define("job", func(*workflow.Run, string) (string, error) { return "", nil }).Team())
	check.Contains(t, r.resume(run.ID, agent.StatusStopped).Detail, "the stored input no longer fits")
}

func TestReplayComparesTheAnswerAndLooksIntoChildrenAtWork(t *testing.T) {
	r := newRig(t)
	parentOf := func(child body, suffix string) body {
		return func(w *workflow.Run) (string, error) {
			note, err := workflow.Child(w, "kid", define(child), struct{}{})
			return note + suffix, err
		}
	}
	original := parentOf(stepOf("read", 5), "")
	run := r.run(agent.StatusWaiting, original)
	report, err := r.replay(run.ID, original)
	check.NoError(t, err)
	check.Equal(t, "next", report.Next, []string{"kid", "kid/note"})
	_, err = r.replay(run.ID, parentOf(stepOf("read", "5"), ""))
	check.Contains(t, fmt.Sprint(err), `step "kid/read"`)

	check.NoError(t, r.signal(run.ID, "kid/note", `"fine"`))
	r.resume(run.ID, agent.StatusCompleted)
	report, err = r.replay(run.ID, original)
	check.NoError(t, err)
	check.Equal(t, "report", report, workflowtest.Report{Returned: true, Answer: "fine"})
	_, err = r.replay(run.ID, parentOf(stepOf("read", 5), "!"))
	check.Contains(t, fmt.Sprint(err), `was "fine"`, `"fine!"`)
}

func TestRunsAtAWaitThatWasRemovedAreQueuedTogether(t *testing.T) {
	r := newRig(t)
	r.deploy(define(stepOf("read", 5)).Team())
	run, err := r.Start(r.ctx, agent.Input{})
	check.NoError(t, err)
	r.resume(run.ID, agent.StatusWaiting)

	r.deploy(define(func(*workflow.Run) (string, error) { return "", nil }).Team())
	result, err := r.RequeueAll(r.ctx, agent.Selection{Status: agent.StatusWaiting, Team: "job"}, agent.Limits{})
	check.NoError(t, err)
	check.Equal(t, "queued", result.Changed, 1)
	r.expect(agent.StatusCompleted)(r.Resume(r.ctx, run.ID, agent.ResumeOptions{OnlyIfDue: true}))
}

func TestAWaitIsWithdrawnUntilTheCodeComesToItAgain(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, awaitManager)
	r.deploy(define(func(w *workflow.Run) (string, error) {
		_, _ = workflow.Await[bool](w, "audit", 0)
		return awaitManager(w)
	}).Team())
	check.Equal(t, "waiting", waitingIDs(r.resume(run.ID, agent.StatusWaiting)), []string{"audit"})
	check.ErrorIs(t, errorOf(r.Decide(r.ctx, run.ID, agent.Decision{Call: "manager", Action: agent.Deny})), store.ErrConflict)

	later, clock := workflowtest.SkipTime(t.Context())
	clock.Skip(4 * day)
	check.ErrorIs(t, errorOf(r.Signal(later, run.ID, agent.Signal{Step: "manager", Value: []byte("true")})), store.ErrConflict)

	r.clock.Skip(day)
	r.decide(run.ID, agent.Decision{Action: agent.Approve})
	again := r.resume(run.ID, agent.StatusWaiting).Waiting[0]
	check.Equal(t, "its id and its limit", fmt.Sprint(again.Call, again.Until), fmt.Sprint("manager", run.Waiting[0].Until))
}

func TestItemsThatChangePlacesStopTheRun(t *testing.T) {
	r := newRig(t)
	paying := func(names ...string) body {
		return func(w *workflow.Run) (string, error) {
			_, _ = workflow.Map(w, "teams", []int{0}, 1, func(w *workflow.Run, _ int) ([]string, error) {
				return workflow.Map(w, "staff", names, 2, func(w *workflow.Run, _ string) (string, error) { return r.act(w, "pay") })
			})
			return workflow.Await[string](w, "note", 0)
		}
	}
	run := r.run(agent.StatusWaiting, paying("a", "b"))
	_, err := r.replay(run.ID, paying("c", "a", "b"))
	check.Contains(t, fmt.Sprint(err), `step "teams[0]/staff": the item that was at 0 is now at 1`)
	for _, names := range [][]string{{"b", "a"}, {"b"}} {
		r.deploy(define(paying(names...)).Team())
		check.Equal(t, "reason", r.resume(run.ID, agent.StatusStopped).Reason, agent.ReasonStep)
	}

	r.deploy(define(paying("A", "b", "c")).Team())
	r.resume(run.ID, agent.StatusWaiting)
	r.wantEffects("teams[0]/staff[0]/pay", "teams[0]/staff[1]/pay", "teams[0]/staff[2]/pay")
}

// signingOff has each item wait twice.
func signingOff(limit int, names ...string) body {
	return func(w *workflow.Run) (string, error) {
		_, err := workflow.Map(w, "all", names, limit, func(w *workflow.Run, _ string) (bool, error) {
			_, _ = workflow.Await[bool](w, "first", 0)
			return workflow.Await[bool](w, "second", 0)
		})
		return "", err
	}
}

func TestAnItemThatHasNoStepsDoesNotGetThoseOfOneThatWasRemoved(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, signingOff(1, "a", "b", "c"))
	for want, names := range map[string][]string{
		"the item that was at 1 is now at 0": {"b", "c", "d"},
		"it has shrunk from 3 items to 1":    {"c"},
	} {
		_, err := r.replay(run.ID, signingOff(1, names...))
		check.Contains(t, fmt.Sprint(err), want)
		r.deploy(define(signingOff(1, names...)).Team())
		check.Contains(t, r.resume(run.ID, agent.StatusStopped).Detail, want)
	}
	for _, names := range [][]string{{"a", "c"}, {"a", "c", "b"}, {"b", "b", "c"}, {"A", "B", "C", "D"}} {
		r.deploy(define(signingOff(1, names...)).Team())
		r.resume(run.ID, agent.StatusWaiting)
	}

	check.NoError(t, r.signal(run.ID, "all[0]/first", "true"))
	r.resume(run.ID, agent.StatusWaiting) // its second step finds four items
	r.deploy(define(signingOff(1, "C", "D", "E")).Team())
	check.Contains(t, r.resume(run.ID, agent.StatusStopped).Detail, "it has shrunk from 4 items to 3")
}

func TestAnItemThatHasChangedIsStillSeenToMove(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, signingOff(2, "a", "b"))
	check.NoError(t, r.signal(run.ID, "all[0]/first", "true"))
	check.NoError(t, r.signal(run.ID, "all[1]/first", "true"))
	r.deploy(define(signingOff(2, "A", "B")).Team())
	r.resume(run.ID, agent.StatusWaiting)

	for _, names := range [][]string{{"B", "A"}, {"b", "a"}} {
		r.deploy(define(signingOff(2, names...)).Team())
		r.resume(run.ID, agent.StatusStopped)
	}
}

func TestATeamsApprovalIsWithdrawnUntilTheCodeHasTheTeamAgain(t *testing.T) {
	r := newRig(t, calls("ledger", "{}"), says("Filed."))
	filing := func(w *workflow.Run) (string, error) {
		return workflow.Team(w, "clerk", solo(r.ledger()), agent.Input{Prompt: "Go."})
	}
	run := r.run(agent.StatusWaiting, filing)
	r.deploy(define(func(w *workflow.Run) (string, error) { return workflow.Await[string](w, "note", 0) }).Team())
	check.Equal(t, "waiting", waitingIDs(r.resume(run.ID, agent.StatusWaiting)), []string{"note"})

	r.deploy(define(filing).Team())
	r.resume(run.ID, agent.StatusWaiting)
	r.wantEffects()
	r.decide(run.ID, agent.Decision{Action: agent.Approve})
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "Filed.")
	r.wantEffects("ledger ")
}

func TestReplayLooksPastANewStep(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, stepOf("read", 5))
	audited := func(rest body) body {
		return func(w *workflow.Run) (string, error) {
			_, _ = r.act(w, "audit")
			return rest(w)
		}
	}
	report, err := r.replay(run.ID, audited(stepOf("read", 5)))
	check.NoError(t, err)
	check.Equal(t, "report", report, workflowtest.Report{Next: []string{"audit"}})
	_, err = r.replay(run.ID, audited(stepOf("read", "5")))
	check.Contains(t, fmt.Sprint(err), `step "read"`)

	_, err = r.replay(run.ID, func(w *workflow.Run) (string, error) {
		name, _ := r.act(w, "choose")
		return stepOf(name, 5)(w) // the name is empty only when looking ahead
	})
	check.NoError(t, err)

	parentOf := func(child body) body {
		return func(w *workflow.Run) (string, error) { return workflow.Child(w, "kid", define(child), struct{}{}) }
	}
	run = r.run(agent.StatusWaiting, parentOf(stepOf("read", 5)))
	_, err = r.replay(run.ID, audited(parentOf(stepOf("read", "5"))))
	check.Contains(t, fmt.Sprint(err), `step "kid/read"`)
}

func TestAChatDoesNotGoOnWithoutAWorkflowThatIsHalfway(t *testing.T) {
	r := newRig(t, calls("job", "{}"), agxtest.Reply{Err: agx.KindRefused}, says("Soon."), says("Sent."))
	deploy := func(fn body) { r.deploy(solo(define(fn).Tool("Orders."))) }
	order := func(w *workflow.Run) (string, error) {
		_, _ = r.act(w, "charge")
		_ = workflow.Sleep(w, "pack", day)
		return r.act(w, "ship")
	}
	send := func(id string) (*agent.Run, error) { return r.Send(r.ctx, id, agent.Message{Text: "Where is it?"}) }
	deploy(order)
	run, err := r.Start(r.ctx, agent.Input{Prompt: "Order."})
	check.NoError(t, err)
	r.resume(run.ID, agent.StatusQueued)

	deploy(stepOf("charge", 5))
	r.resume(run.ID, agent.StatusStopped)
	check.ErrorIs(t, errorOf(send(run.ID)), store.ErrConflict)
	check.ErrorIs(t, errorOf(r.Start(r.ctx, agent.Input{Prompt: "Hello.", Conversation: run.Conversation})), store.ErrConflict)
	hello := asking("Hello?")
	hello.Conversation = run.Conversation
	_, err = r.script.Client().With(r.Store().Recorder()).Do(r.ctx, hello)
	check.ErrorIs(t, err, store.ErrConflict)

	deploy(order)
	r.resume(run.ID, agent.StatusQueued)
	r.expect(agent.StatusQueued)(send(run.ID))
	r.resume(run.ID, agent.StatusFailed)
	check.Equal(t, "the run that has the message", r.expect(agent.StatusQueued)(send(run.ID)).ID, run.ID)
	r.resume(run.ID, agent.StatusQueued)
	r.clock.Skip(day)
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "Sent.")
	r.wantEffects("call_1_1/charge", "call_1_1/ship")
}

type currency string

func (c *currency) UnmarshalText(text []byte) error { return fmt.Errorf("%s is no currency", text) }

func awaitingOne[T any](w *workflow.Run) (string, error) {
	_, _ = workflow.Await[T](w, "currency", 0)
	return workflow.Await[string](w, "note", 0)
}

func TestAnAnswerThatStepsHaveFollowedIsNotTakenBack(t *testing.T) {
	r := newRig(t)
	run := r.run(agent.StatusWaiting, awaitingOne[string])
	check.NoError(t, r.signal(run.ID, "currency", `"euro"`))
	r.resume(run.ID, agent.StatusWaiting)
	r.deploy(define(awaitingOne[currency]).Team())
	check.Contains(t, r.resume(run.ID, agent.StatusStopped).Detail, "euro is no currency")
}
