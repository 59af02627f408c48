package agent_test

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// fromTheFuture holds entries that a later version might write, by the word in each that this one does not know.
var fromTheFuture = map[string]string{
	"payment_blocked": `{"id":"new","type":"payment_blocked","limits":"a key may change its type"}`,
	"escalate":        `{"id":"new","type":"decided","call":"call_1_1","action":"escalate"}`,
	"second_opinion":  `{"id":"new","type":"waiting","call":"call_1_1","waits_for":"second_opinion"}`,
}

func TestARunWithAnUnknownEntryIsLeftAlone(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for word, body := range fromTheFuture {
			pay, runs := counted("pay")
			pay.Approval = true
			r := scriptedOn(t, st, solo(pay), calling("pay"), says("Paid."))
			id := r.run(agent.StatusWaiting).ID
			r.decide(id, agent.Decision{Action: agent.Approve})
			stores.AppendEntry(t, r.Store(), id, body)
			before := r.get(id)

			ctx := t.Context()
			for _, err := range []error{
				errorOf(r.Resume(ctx, id, agent.ResumeOptions{})),
				errorOf(r.Resume(ctx, id, agent.ResumeOptions{Force: true})),
				errorOf(r.Resume(ctx, id, agent.ResumeOptions{OnlyIfDue: true})),
				errorOf(r.Requeue(ctx, id, agent.ResumeOptions{})),
				errorOf(r.Decide(ctx, id, agent.Decision{Action: agent.Approve})),
			} {
				check.ErrorIs(t, err, store.ErrTooNew)
				check.Contains(t, agx.AsError(err).Message, word, "newer version")
			}
			check.Equal(t, "runs of the tool", runs.Load(), 0)
			check.Equal(t, "the run", r.get(id), before)
			check.Equal(t, "status", before.Status, agent.StatusQueued)
			check.Contains(t, before.Detail, word)
		}
	})
}

func TestARunWithAnUnknownEntryCanBeReadAndCancelled(t *testing.T) {
	pay, _ := counted("pay")
	pay.Approval = true
	r := scripted(t, solo(pay), calling("pay"))
	id := r.run(agent.StatusWaiting).ID
	stores.AppendEntry(t, r.Store(), id, fromTheFuture["payment_blocked"])

	events := r.journal(id)
	check.Equal(t, "the last event", events[len(events)-1].Name, "run.unknown")
	listed, err := r.List(t.Context(), agent.Filter{})
	check.NoError(t, err)
	check.Equal(t, "runs listed", len(listed), 1)

	run, err := r.Cancel(t.Context(), id)
	check.NoError(t, err)
	check.Equal(t, "status", run.Status, agent.StatusCancelled)
}

func TestADriverThatMeetsAnUnknownEntryKeepsItsResultAndStartsNothing(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		look := newGate("look")
		pay, runs := counted("pay")
		r := scriptedOn(t, st, solo(look.Tool, pay), calling("look"), calling("pay"), says("Paid."))
		holder := r.background(t.Context(), agent.Input{})
		v := <-look.entered
		stores.AppendEntry(t, r.Store(), v.Run, fromTheFuture["payment_blocked"])
		v.leave <- nil

		check.ErrorIs(t, errorOf(holder()), store.ErrTooNew)
		run := r.get(v.Run)
		check.Equal(t, "status", run.Status, agent.StatusQueued)
		wantResults(t, run, "ok")
		check.Equal(t, "runs of the next tool", runs.Load(), 0)
		check.Equal(t, "model calls", len(r.script.Requests()), 1)
	})
}
