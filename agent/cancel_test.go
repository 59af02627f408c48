package agent_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// payAndRefund returns a runner whose model calls pay, and beside that refund, which needs approval.
func payAndRefund(t *testing.T, st *store.Store, pay gate) *rig {
	refund, _ := counted("refund")
	refund.Approval = true
	return scriptedOn(t, st, solo(pay.Tool, refund), calling("pay", "refund"), says("Sorry."))
}

// wantStored is wantResults for the run's conversation too.
func (r *rig) wantStored(run *agent.Run, want ...string) {
	r.t.Helper()
	wantResults(r.t, run, want...)
	wantResults(r.t, &agent.Run{Messages: r.conversation(run).Messages}, want...)
}

// awaitRunning waits until the store says of a run's first waiting call that its attempt is running, or is not.
func (r *rig) awaitRunning(id string, running bool) {
	for r.get(id).Waiting[0].Running != running {
		time.Sleep(time.Millisecond)
	}
}

func TestACancelledToolFinishesWithinItsGrace(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		pay := newGate("pay")
		r := payAndRefund(t, st, pay).withGrace(time.Hour)
		holder := r.background(t.Context(), agent.Input{})
		v := <-pay.entered
		conversation := r.get(v.Run).Conversation
		check.ErrorIs(t, st.Delete(t.Context(), conversation), store.ErrConflict)

		cancelled, err := r.Cancel(t.Context(), v.Run)
		check.NoError(t, err)
		check.Contains(t, cancelled.Detail, "unknown", v.ID)
		check.ErrorIs(t, st.Delete(t.Context(), conversation), store.ErrConflict)
		check.NoError(t, v.ctx.Err())

		v.leave <- nil
		run := r.expect(agent.StatusCancelled)(holder())
		r.wantStored(run, "ok", "error: was not run")
		check.Equal(t, "what is in doubt", run.Detail, "")
		check.NoError(t, st.Delete(t.Context(), conversation))
	})
}

func TestACancelledToolThatIsCutHasAnUnknownOutcome(t *testing.T) {
	pay := newGate("pay")
	r := payAndRefund(t, nil, pay).withGrace(time.Millisecond)
	holder := r.background(t.Context(), agent.Input{})
	v := <-pay.entered
	check.NoError(t, errorOf(r.Cancel(t.Context(), v.Run)))
	<-v.ctx.Done()
	v.leave <- v.ctx.Err()

	run := r.expect(agent.StatusCancelled)(holder())
	r.wantStored(run, "error: may or may not", "error: was not run")
	check.Contains(t, run.Detail, "unknown", v.ID)
}

func TestTheNextRunIsToldHowFarEachOpenCallHadCome(t *testing.T) {
	pay := newGate("pay")
	r := payAndRefund(t, nil, pay).withGrace(time.Hour)
	holder := r.background(t.Context(), agent.Input{})
	v := <-pay.entered
	cancelled, err := r.Cancel(t.Context(), v.Run)
	check.NoError(t, err)

	followUp := agent.Input{Prompt: "Well?", Conversation: cancelled.Conversation}
	check.ErrorIs(t, errorOf(r.Run(t.Context(), followUp)), store.ErrConflict) // the tool's result is still to come

	// Its process falls silent.
	_, err = storage.Of(r.Store()).Pool().ExecContext(t.Context(), "DELETE FROM agx_attempts")
	check.NoError(t, err)
	next := r.expect(agent.StatusCompleted)(r.Run(t.Context(), followUp))
	wantResults(t, &agent.Run{Messages: r.script.Requests()[1].Messages}, "error: may or may not", "error: was not run")

	v.leave <- nil
	wantResults(t, r.expect(agent.StatusCancelled)(holder()), "ok", "error: was not run")
	messages := r.conversation(next).Messages
	check.Equal(t, "the conversation's end", messages[len(messages)-1].Text(), "Sorry.")
}

func TestAToolDoesNotStartOnceItsLeaseIsInDoubt(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		pay, runs := counted("pay")
		r := scriptedOn(t, st, solo(pay), calling("pay"), says("Paid."))
		const lease = 50 * time.Millisecond
		frozen := r.with(func(o *agent.Options) {
			o.Lease = lease
			o.Hooks.BeforeTool = func(ctx context.Context, call agent.Call) error {
				for taken := false; !taken; { // its heartbeat may come between the two
					r.lapseLeases()
					taken = errorOf(r.Resume(ctx, call.Run, agent.ResumeOptions{})) == nil
				}
				time.Sleep(lease)
				return nil
			}
		})
		run, err := frozen.Run(t.Context(), agent.Input{Prompt: "Go."})
		check.ErrorIs(t, err, agent.ErrBusy)
		check.Equal(t, "runs by the frozen process", runs.Load(), 0)

		// Nobody need find out what happened, since that process has said so.
		wantResults(t, r.resume(run.ID, agent.StatusCompleted), "ok")
		check.Equal(t, "runs of the tool", runs.Load(), 1)
		check.Contains(t, joinNames(r.journal(run.ID)), string(agent.ToolWithdrawn))
	})
}

func TestNoRetryWhileTheFirstAttemptLives(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		pay := newGate("pay")
		pay.Timeout = 100 * time.Millisecond
		r := scriptedOn(t, st, solo(pay.Tool), calling("pay"), says("Paid."))
		run := r.run(agent.StatusWaiting)
		v := <-pay.entered
		check.Equal(t, "running, as its process sees it", run.Waiting[0].Running, true)
		r.awaitRunning(run.ID, true)
		_, err := r.Decide(t.Context(), run.ID, agent.Decision{Action: agent.Retry})
		check.ErrorIs(t, err, store.ErrConflict)
		check.Contains(t, err.Error(), "still running")

		v.leave <- v.ctx.Err()
		r.awaitRunning(run.ID, false)
		r.decide(run.ID, agent.Decision{Action: agent.Retry})
	})
}

func TestADecisionSentTwiceIsForOneCall(t *testing.T) {
	pay, runs := counted("pay")
	pay.Approval = true
	r := scripted(t, solo(pay), calling(`pay {"usd":5}`), calling(`pay {"usd":5000}`))
	first := r.run(agent.StatusWaiting).Waiting[0]
	click := agent.Decision{Action: agent.Approve, By: "ann", IdempotencyKey: "click"}
	r.decide(first.Run, click)
	r.resume(first.Run, agent.StatusWaiting)

	check.Equal(t, "status after the second click", r.decide(first.Run, click).Status, agent.StatusWaiting)
	for _, late := range []agent.Decision{
		{Action: agent.Deny, IdempotencyKey: "click"},
		{Action: agent.Approve, IdempotencyKey: "click", Arguments: []byte(`{"usd":6}`)},
		{Action: agent.Deny, Call: first.Call, By: "bob"},
	} {
		_, err := r.Decide(t.Context(), first.Run, late)
		check.ErrorIs(t, err, store.ErrConflict)
		check.Contains(t, err.Error(), `ann chose "approve"`, first.Call)
	}
	_, err := r.Decide(t.Context(), first.Run, agent.Decision{Action: agent.Approve, Arguments: []byte("null")})
	check.ErrorIs(t, err, agx.KindInvalidInput)
	check.Equal(t, "runs of the tool", runs.Load(), 1)
}

func TestAConversationTakesNoMessageWhileItsRunIsOpen(t *testing.T) {
	pay, _ := counted("pay")
	pay.Approval = true
	team := solo(pay)
	team.Limits.Steps = 1
	r := scripted(t, team, calling("pay"), says("Noted."))
	run := r.run(agent.StatusWaiting)
	send := func() error {
		req := &agx.Request{Conversation: run.Conversation, Messages: []agx.Message{agx.User("Do not pay.")}}
		_, err := r.options.Client.With(r.Store().Recorder()).Do(t.Context(), req)
		return err
	}
	check.ErrorIs(t, send(), store.ErrConflict)
	check.ErrorIs(t, r.Store().Append(t.Context(), run.Conversation, 1, agx.User("Do not pay.")), store.ErrConflict)

	r.decide(run.ID, agent.Decision{Action: agent.Approve})
	r.resume(run.ID, agent.StatusStopped)
	check.NoError(t, send())
	_, err := r.Resume(t.Context(), run.ID, agent.ResumeOptions{Limits: agent.Limits{Steps: 5}})
	check.ErrorIs(t, err, store.ErrConflict)
}

func TestOnlyAToolThatWasOfferedRuns(t *testing.T) {
	pay, runs := counted("pay")
	r := scripted(t, solo(pay), calling("pay"), says("I may not.")).hooked(agent.Hooks{
		BeforeModel: func(_ context.Context, _ agent.Step, req *agx.Request) error {
			req.Tools = nil
			return nil
		},
	})
	wantResults(t, r.run(agent.StatusCompleted), "error: was not offered")
	check.Equal(t, "runs of the tool", runs.Load(), 0)
}

func TestAToolsResultWaitsForRoomOnTheDisk(t *testing.T) {
	var r *rig
	cleared := make(chan struct{})
	receipt := strings.Repeat("paid ", 20_000)
	pay := toolOf("pay", func(context.Context) (string, error) {
		r.exec("PRAGMA max_page_count = 1")
		go func() {
			defer close(cleared)
			for storage.Of(r.Store()).OutageLasted() == 0 {
				time.Sleep(time.Millisecond)
			}
			r.exec("PRAGMA max_page_count = 1000000")
		}()
		return receipt, nil
	})
	r = scripted(t, solo(pay), calling("pay"), says("Paid."))
	wantResults(t, r.run(agent.StatusCompleted), receipt)
	<-cleared
}

func TestAListReadsNoJournals(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		pay := newGate("pay")
		r := payAndRefund(t, st, pay)
		holder := r.background(t.Context(), agent.Input{Values: map[string]string{"user": "ann"}})
		v := <-pay.entered
		wantListed := func() {
			t.Helper()
			want := r.get(v.Run)
			want.Messages = nil
			r.exec("ALTER TABLE agx_entries RENAME TO away")
			defer r.exec("ALTER TABLE away RENAME TO agx_entries")
			listed, err := r.List(t.Context(), agent.Filter{Team: "team"})
			check.NoError(t, err)
			check.Equal(t, "the list", listed, []*agent.Run{want})
		}
		wantListed()
		v.leave <- nil
		r.expect(agent.StatusWaiting)(holder())
		r.decide(v.Run, agent.Decision{Action: agent.Deny})
		wantListed()
		r.resume(v.Run, agent.StatusCompleted)
		wantListed()

		r.exec("UPDATE agx_runs SET summary = NULL, details = NULL") // as the first release left it
		check.Equal(t, "the answer", r.onlyRun().Answer, "Sorry.")
		wantListed()
	})
}

func TestALateResultIsStoredBeforeARetryIsAllowed(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		pay := newGate("pay")
		pay.Timeout = 100 * time.Millisecond
		r := scriptedOn(t, st, solo(pay.Tool), calling("pay"))
		run := r.run(agent.StatusWaiting)
		v := <-pay.entered
		r.awaitRunning(run.ID, true)

		v.leave <- nil
		for retry := (agent.Decision{Action: agent.Retry}); ; {
			_, err := r.Decide(t.Context(), run.ID, retry)
			check.ErrorIs(t, err, store.ErrConflict)
			if !strings.Contains(err.Error(), "still running") {
				break
			}
		}
		wantResults(t, r.get(run.ID), "ok")
	})
}

func TestACancelledCallIsClosedWhenItsAbandonedToolFails(t *testing.T) {
	pay := newGate("pay")
	pay.Timeout = 100 * time.Millisecond
	r := scripted(t, solo(pay.Tool), calling("pay"))
	run := r.run(agent.StatusWaiting)
	v := <-pay.entered
	r.awaitRunning(run.ID, true)
	check.NoError(t, errorOf(r.Cancel(t.Context(), run.ID)))

	v.leave <- v.ctx.Err()
	for len(resultParts(r.get(run.ID).Messages)) == 0 {
		time.Sleep(time.Millisecond)
	}
	r.wantStored(r.get(run.ID), "error: may or may not")
}

func TestACallThatWasToBeRetriedMayStillHaveRun(t *testing.T) {
	pay := toolOf("pay", func(context.Context) (string, error) { return "", agent.ErrUnknownOutcome })
	r := scripted(t, solo(pay), calling("pay"))
	id := r.run(agent.StatusWaiting).ID
	r.decide(id, agent.Decision{Action: agent.Retry})
	cancelled, err := r.Cancel(t.Context(), id)
	check.NoError(t, err)
	wantResults(t, cancelled, "error: may or may not")
}

func TestAConversationIsNotDeletedUnderAnAbandonedTool(t *testing.T) {
	pay := newGate("pay")
	r := scripted(t, solo(pay.Tool), calling("pay")).withGrace(time.Millisecond)
	holder := r.background(t.Context(), agent.Input{})
	v := <-pay.entered
	check.NoError(t, errorOf(r.Cancel(t.Context(), v.Run)))
	run := r.expect(agent.StatusCancelled)(holder())
	check.ErrorIs(t, r.Store().Delete(t.Context(), run.Conversation), store.ErrConflict)

	v.leave <- nil
	for r.Store().Delete(t.Context(), run.Conversation) != nil {
		time.Sleep(time.Millisecond)
	}
}
