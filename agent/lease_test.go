package agent_test

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// beating renews its lease often, and so hears of others even when a notification from PostgreSQL is missed.
func (r *rig) beating() *rig {
	return r.with(func(o *agent.Options) { o.Lease = time.Second })
}

func TestALapsedHolderIsFencedAndItsResultSettlesTheCall(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		pay := newGate("pay")
		r := scriptedOn(t, st, solo(pay.Tool), calling("pay"), says("Paid."))
		holder := r.background(t.Context(), agent.Input{})
		v := <-pay.entered
		r.lapseLeases()
		check.Equal(t, "status", r.get(v.Run).Status, agent.StatusInterrupted)
		check.Equal(t, "waits for", r.resume(v.Run, agent.StatusWaiting).Waiting[0].WaitsFor, agent.WaitOutcome)

		v.leave <- nil
		check.ErrorIs(t, errorOf(holder()), agent.ErrBusy)
		check.Equal(t, "model calls", len(r.script.Requests()), 1)
		check.Equal(t, "status", r.get(v.Run).Status, agent.StatusQueued)
		wantResults(t, r.resume(v.Run, agent.StatusCompleted), "ok")
		check.Equal(t, "further runs of the tool", len(pay.entered), 0)
	})
}

func TestRequeueFencesALapsedHolder(t *testing.T) {
	pay := newGate("pay")
	r := scripted(t, solo(pay.Tool), calling("pay"), says("Paid."))
	holder := r.background(t.Context(), agent.Input{})
	v := <-pay.entered
	r.lapseLeases()
	r.expect(agent.StatusQueued)(r.Requeue(t.Context(), v.Run, agent.ResumeOptions{}))
	v.leave <- nil
	check.ErrorIs(t, errorOf(holder()), agent.ErrBusy)
	check.Equal(t, "model calls", len(r.script.Requests()), 1)
	wantResults(t, r.resume(v.Run, agent.StatusCompleted), "ok")
}

func TestTheLateErrorOfARetriedAttemptDoesNotSettleTheCall(t *testing.T) {
	pay := newGate("pay")
	r := scripted(t, solo(pay.Tool), calling("pay"), says("Paid."))
	holder := r.background(t.Context(), agent.Input{IdempotencyKey: "k"})
	first := <-pay.entered
	r.lapseLeases()
	r.resume(first.Run, agent.StatusWaiting)
	r.decide(first.Run, agent.Decision{Action: agent.Retry})
	successor := r.background(t.Context(), agent.Input{IdempotencyKey: "k"})
	second := <-pay.entered

	first.leave <- errors.New("the bank was away")
	check.ErrorIs(t, errorOf(holder()), agent.ErrBusy)
	second.leave <- nil
	wantResults(t, r.expect(agent.StatusCompleted)(successor()), "ok")
}

func TestAFencedHoldersReplyIsPaidForAndNotActedOn(t *testing.T) {
	pay, runs := counted("pay")
	r := scripted(t, solo(pay), calling("pay"), says("Nothing to pay."))
	slow := r.hooked(agent.Hooks{AfterModel: func(ctx context.Context, step agent.Step, _ *agx.Response) error {
		r.lapseLeases()
		return errorOf(r.Resume(ctx, step.Run, agent.ResumeOptions{}))
	}})
	run, err := slow.Run(t.Context(), agent.Input{Prompt: "Go."})
	check.ErrorIs(t, err, agent.ErrBusy)
	check.Equal(t, "answer", run.Answer, "Nothing to pay.")
	check.Equal(t, "calls paid for", run.Totals.Calls-run.Totals.Failed, 2)
	check.Equal(t, "calls that its successor took for cut", run.Totals.Failed, 1)
	check.Equal(t, "runs of the tool", runs.Load(), 0)
}

func TestCancelFromAnotherRunner(t *testing.T) {
	onEachEngine(t, func(t *testing.T, address string, st *store.Store) {
		pay := newGate("pay")
		r := scriptedOn(t, st, solo(pay.Tool), calling("pay")).beating().withGrace(time.Millisecond)
		other := newRig(t, agent.Options{Store: stores.Open(t, address)})
		var seen []agx.EventName
		holder := r.background(t.Context(), agent.Input{OnEvent: func(ev agent.Event) { seen = append(seen, ev.Name) }})
		v := <-pay.entered
		for range 2 {
			run, err := other.Cancel(t.Context(), v.Run)
			check.NoError(t, err)
			check.Equal(t, "status", run.Status, agent.StatusCancelled)
		}
		<-v.ctx.Done()
		v.leave <- v.ctx.Err()
		r.expect(agent.StatusCancelled)(holder())
		check.Equal(t, "the last event", seen[len(seen)-1], agent.RunEnded)
		r.resume(v.Run, agent.StatusCancelled)
		check.Equal(t, "model calls", len(r.script.Requests()), 1)
	})
}

func TestADecisionReachesARunThatIsBeingDriven(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		slow := newGate("slow")
		pay := newGate("pay")
		pay.Approval = true
		r := scriptedOn(t, st, solo(slow.Tool, pay.Tool), calling("slow", "pay"), says("Done.")).beating()
		holder := r.background(t.Context(), agent.Input{})
		v := <-slow.entered
		check.Equal(t, "status", r.decide(v.Run, agent.Decision{Action: agent.Approve}).Status, agent.StatusRunning)
		(<-pay.entered).leave <- nil
		v.leave <- nil
		wantResults(t, r.expect(agent.StatusCompleted)(holder()), "ok", "ok")
		check.Equal(t, "further runs of the tool", len(pay.entered), 0)
	})
}

func TestADecisionThatTheDriverHasNotHeardOfIsNotLost(t *testing.T) {
	address := stores.Address(t, "sqlite") // a second handle on the file does not notify the first
	slow := newGate("slow")
	pay, runs := counted("pay")
	pay.Approval = true
	r := scriptedOn(t, stores.Open(t, address), solo(slow.Tool, pay), calling("slow", "pay"), says("Done."))
	var seen []agent.Event
	holder := r.background(t.Context(), agent.Input{OnEvent: func(ev agent.Event) { seen = append(seen, ev) }})
	v := <-slow.entered
	newRig(t, agent.Options{Store: stores.Open(t, address)}).decide(v.Run, agent.Decision{Action: agent.Approve})
	v.leave <- nil
	r.expect(agent.StatusCompleted)(holder())
	check.Equal(t, "runs of the tool", runs.Load(), 1)
	check.Equal(t, "events", namesOf(slices.DeleteFunc(seen, func(ev agent.Event) bool { return ev.Live })), namesOf(r.journal(v.Run)))
}

func TestShutdownLetsAToolFinishAndQueuesTheRun(t *testing.T) {
	pay := newGate("pay")
	r := scripted(t, solo(pay.Tool), calling("pay"), says("Paid."))
	ctx, shutDown := context.WithCancel(t.Context())
	holder := r.background(ctx, agent.Input{})
	v := <-pay.entered
	shutDown()
	v.leave <- v.ctx.Err()
	run, err := holder()
	check.ErrorIs(t, err, context.Canceled)
	check.Equal(t, "status", run.Status, agent.StatusQueued)
	wantResults(t, r.resume(run.ID, agent.StatusCompleted), "ok")
}

func TestShutdownInAModelHookIsNoVerdict(t *testing.T) {
	r := scripted(t, solo(), says("Hello."))
	ctx, shutDown := context.WithCancel(t.Context())
	run, _ := r.hooked(agent.Hooks{BeforeModel: func(ctx context.Context, _ agent.Step, _ *agx.Request) error {
		shutDown()
		return ctx.Err()
	}}).Run(ctx, agent.Input{Prompt: "Go."})
	check.Equal(t, "status", run.Status, agent.StatusQueued)
}

func TestARepeatableToolIsNotStartedForEver(t *testing.T) {
	var shutDown context.CancelFunc
	look := toolOf("look", func(ctx context.Context) (string, error) {
		shutDown()
		<-ctx.Done()
		return "", ctx.Err()
	})
	look.Repeatable = true
	r := scripted(t, solo(look), calling("look"), says("I could not look.")).with(func(o *agent.Options) { o.Grace = 1 })
	interrupted := func() error {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		shutDown = cancel
		return errorOf(r.Run(ctx, agent.Input{Prompt: "Go.", IdempotencyKey: "k"}))
	}
	for range 3 {
		check.ErrorIs(t, interrupted(), context.Canceled)
	}
	wantResults(t, r.resume(r.onlyRun().ID, agent.StatusCompleted), "error: interrupted 3 times")
}

func TestResultsSurviveAJournalThatCouldNotBeWritten(t *testing.T) {
	early := newGate("early")
	late := newGate("late")
	team := solo(early.Tool, late.Tool)
	opened := make(chan context.Context, 2)
	team.Agents[0].Toolsets = []agent.Toolset{func(ctx context.Context) ([]*agent.Tool, func(), error) {
		opened <- ctx
		return nil, nil, nil
	}}
	r := scripted(t, team, calling("early", "late"), says("Done."))
	holder := r.background(t.Context(), agent.Input{})
	first, second := <-early.entered, <-late.entered
	r.exec("ALTER TABLE agx_entries RENAME TO away")
	first.leave <- nil
	<-(<-opened).Done() // the driver has given up
	r.exec("ALTER TABLE away RENAME TO agx_entries")
	second.leave <- nil
	check.ErrorIs(t, errorOf(holder()), agx.KindStore)
	r.lapseLeases()
	wantResults(t, r.resume(first.Run, agent.StatusCompleted), "ok", "ok")
}

func TestListFindsAnInterruptedRunBehindLiveOnes(t *testing.T) {
	pay := newGate("pay")
	r := scripted(t, solo(pay.Tool), calling("pay"), calling("pay"), says("Paid."), says("Paid."))
	older := r.background(t.Context(), agent.Input{})
	lapsed := <-pay.entered
	r.lapseLeases()
	newer := r.background(t.Context(), agent.Input{})
	live := <-pay.entered
	runs, err := r.List(t.Context(), agent.Filter{Status: agent.StatusInterrupted, Limit: 1})
	if err != nil || len(runs) != 1 || runs[0].ID != lapsed.Run {
		t.Errorf("want the lapsed run, got %v and %v", runs, err)
	}
	lapsed.leave <- nil
	live.leave <- nil
	r.expect(agent.StatusCompleted)(older()) // nobody took it over
	r.expect(agent.StatusCompleted)(newer())
}

func TestWorkersCarryOnAStartedRun(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		offers := 0
		storage.Of(st).AttachJobQueue(func(context.Context, *sql.Tx, *storage.Run, time.Time) error {
			offers++
			return nil
		})
		pay, runs := counted("pay")
		pay.Approval = true
		r := scriptedOn(t, st, solo(pay), calling("pay"), says("Paid."))
		id := r.expect(agent.StatusQueued)(r.Start(t.Context(), agent.Input{Prompt: "Go.", Limits: agent.Limits{Steps: 1}})).ID
		work := func(status agent.Status, wantOffers int) {
			t.Helper()
			for range 2 { // a job may be delivered twice
				r.expect(status)(r.Resume(t.Context(), id, agent.ResumeOptions{OnlyIfDue: true}))
			}
			check.Equal(t, "offers", offers, wantOffers)
			events := r.journal(id)
			check.Lacks(t, joinNames(events[len(events)-2:]), string(agent.RunResumed))
		}
		work(agent.StatusWaiting, 1)
		r.decide(id, agent.Decision{Action: agent.Approve})
		work(agent.StatusStopped, 2)
		r.expect(agent.StatusQueued)(r.Requeue(t.Context(), id, agent.ResumeOptions{Limits: agent.Limits{Steps: 2}}))
		work(agent.StatusCompleted, 3)
		r.expect(agent.StatusCompleted)(r.Requeue(t.Context(), id, agent.ResumeOptions{}))
		check.Equal(t, "runs of the tool", runs.Load(), 1)
	})
}

func TestResumeDrivesARunWhoseLeaseLapsedAsItWasTaken(t *testing.T) {
	r := scripted(t, solo(), says("Hello.")).with(func(o *agent.Options) { o.Lease = 50 * time.Microsecond })
	id := r.expect(agent.StatusQueued)(r.Start(t.Context(), agent.Input{Prompt: "Go."})).ID
	check.Equal(t, "answer", r.resume(id, agent.StatusCompleted).Answer, "Hello.")
}

func TestExternalWorkThatStartedLateIsNotRetried(t *testing.T) {
	pay := newGate("pay")
	pay.External = true
	r := scripted(t, solo(pay.Tool), calling("pay"))
	holder := r.background(t.Context(), agent.Input{})
	v := <-pay.entered
	r.lapseLeases()
	r.resume(v.Run, agent.StatusWaiting)

	v.leave <- nil
	check.ErrorIs(t, errorOf(holder()), agent.ErrBusy)
	check.Equal(t, "the wait", r.get(v.Run).Waiting[0].WaitsFor, agent.WaitResult)
}

func TestAWorkerTakesNoRunJustAfterAnOutageOfTheStore(t *testing.T) {
	pay := newGate("pay")
	r := scripted(t, solo(pay.Tool), calling("pay"), says("Paid."))
	holder := r.background(t.Context(), agent.Input{})
	v := <-pay.entered

	outage := func(*storage.Tx) error { return context.DeadlineExceeded }
	check.ErrorIs(t, storage.Of(r.Store()).Write(t.Context(), outage), context.DeadlineExceeded)
	r.lapseLeases()
	check.ErrorIs(t, errorOf(r.work(v.Run)), agent.ErrBusy)

	v.leave <- nil
	r.expect(agent.StatusCompleted)(holder())
}
