package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func TestApproveEditAndDeny(t *testing.T) {
	add := adder()
	add.Approval = true
	var announced []agent.Waiting
	r := scripted(t, solo(add), calling(`add {"a":1,"b":1}`, `add {"a":2,"b":2}`, `add {"a":3,"b":3}`), calling(`add {"a":1,"b":1}`)).
		hooked(agent.Hooks{OnWait: func(_ context.Context, w agent.Waiting) { announced = append(announced, w) }})
	run := r.run(agent.StatusWaiting)
	check.Equal(t, "announced", announced, run.Waiting)
	first := run.Waiting[0].Call
	second := run.Waiting[1].Call
	third := run.Waiting[2].Call

	refused := func(d agent.Decision, want error) {
		t.Helper()
		check.ErrorIs(t, errorOf(r.Decide(t.Context(), run.ID, d)), want)
	}
	refused(agent.Decision{Action: agent.Approve}, agx.KindInvalidInput)
	refused(agent.Decision{Call: "other", Action: agent.Approve}, store.ErrNotFound)
	refused(agent.Decision{Call: first, Action: agent.Supply}, store.ErrConflict)
	refused(agent.Decision{Call: first, Action: agent.Approve, Arguments: json.RawMessage(`{"a":"x"}`)}, agx.KindInvalidInput)
	refused(agent.Decision{Call: first, Action: agent.Deny, Arguments: json.RawMessage(`{"a":1,"b":1}`)}, agx.KindInvalidInput)

	r.decide(run.ID, agent.Decision{Call: first, Action: agent.Approve})
	refused(agent.Decision{Call: first, Action: agent.Deny}, store.ErrConflict)
	check.Equal(t, "calls still waiting", len(r.resume(run.ID, agent.StatusWaiting).Waiting), 2)
	r.decide(run.ID, agent.Decision{Call: second, Action: agent.Approve, Arguments: json.RawMessage(`{"a": 20, "b": 2}`)})
	r.decide(run.ID, agent.Decision{Call: third, Action: agent.Deny, Text: "too much"})

	run = r.resume(run.ID, agent.StatusWaiting) // the same call again needs an approval of its own
	wantResults(t, run, `{"sum":2}`, `{"a":20,"b":2}]`+"\n"+`{"sum":22}`, "error: too much")
	check.Equal(t, "announcements", len(announced), 4)

	check.NoError(t, errorOf(r.Cancel(t.Context(), run.ID)))
	refused(agent.Decision{Action: agent.Approve}, store.ErrConflict)
}

func TestExternalResults(t *testing.T) {
	job, runs := counted("job")
	job.External = true
	r := scripted(t, solo(job, &agent.Tool{Name: "ask", External: true}), calling("job", "ask"), says("Done."))
	run := r.run(agent.StatusWaiting)
	check.Equal(t, "what the job said on starting", run.Waiting[0].Detail, "ok")
	check.ErrorIs(t, errorOf(r.Decide(t.Context(), run.ID, agent.Decision{Call: run.Waiting[0].Call, Action: agent.Retry})), store.ErrConflict)
	r.decide(run.ID, agent.Decision{Call: run.Waiting[0].Call, Action: agent.Fail, Text: "no disk"})
	r.decide(run.ID, agent.Decision{Action: agent.Supply, Text: "blue"})
	wantResults(t, r.resume(run.ID, agent.StatusCompleted), "error: no disk", "blue")
	check.Equal(t, "starts of the job", runs.Load(), 1)
}

func TestAWebhookMayBeatTheToolThatAskedForIt(t *testing.T) {
	onEachEngine(t, func(t *testing.T, address string, st *store.Store) {
		for _, webhook := range []*store.Store{st, stores.Open(t, address)} {
			job := newGate("job")
			job.External = true
			r := scriptedOn(t, st, solo(job.Tool), calling("job"), says("Done."))
			holder := r.background(t.Context(), agent.Input{})
			v := <-job.entered
			newRig(t, agent.Options{Store: webhook}).decide(v.Run, agent.Decision{Call: v.ID, Action: agent.Supply, Text: "built"})
			v.leave <- nil
			wantResults(t, r.expect(agent.StatusCompleted)(holder()), "built")
			check.Lacks(t, joinNames(r.journal(v.Run)), string(agent.RunWaiting))
		}
	})
}

func TestACallOfARunThatWasLeftBehindCannotBeApproved(t *testing.T) {
	pay, _ := counted("pay")
	pay.Approval = true
	var down error
	team := withToolset(solo(pay), func() error { return down })
	r := scripted(t, team, calling(`pay {"usd":1}`, `pay {"usd":2}`), says("Nothing was paid."))
	run := r.run(agent.StatusWaiting)
	denial := agent.Decision{Call: run.Waiting[0].Call, Action: agent.Deny, Text: "not UTF-8: \xff", IdempotencyKey: "no"}
	r.decide(run.ID, denial)
	r.decide(run.ID, denial)
	down = errors.New("down")
	r.resume(run.ID, agent.StatusFailed)

	down = nil
	r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "Well?", Conversation: run.Conversation}))
	check.ErrorIs(t, errorOf(r.Decide(t.Context(), run.ID, agent.Decision{Action: agent.Approve})), store.ErrConflict)
}

func TestARetrySentTwiceIsForOneAttempt(t *testing.T) {
	var ids []string
	pay := toolOf("pay", func(ctx context.Context) (string, error) {
		ids = append(ids, agent.CallFrom(ctx).ID)
		return "", agent.ErrUnknownOutcome
	})
	r := scripted(t, solo(pay), calling("pay"), says("Paid."))
	first := r.run(agent.StatusWaiting).Waiting[0]
	click := agent.Decision{Call: first.Call, Action: agent.Retry}
	r.decide(first.Run, click)
	second := r.resume(first.Run, agent.StatusWaiting).Waiting[0]
	check.Contains(t, second.Detail, first.Call)
	check.ErrorIs(t, errorOf(r.Decide(t.Context(), first.Run, click)), store.ErrConflict)

	stale := agent.Decision{Call: first.Call, Action: agent.Fail, Text: "the first attempt did not pay"}
	check.ErrorIs(t, errorOf(r.Decide(t.Context(), first.Run, stale)), store.ErrConflict)
	events := r.journal(first.Run)
	check.Equal(t, "the id that the event replaces", events[len(events)-1].Replaces, first.Call)

	r.decide(first.Run, agent.Decision{Call: second.Call, Action: agent.Retry})
	r.resume(first.Run, agent.StatusWaiting)
	check.Equal(t, "the ids that the tool saw", ids, []string{first.Call, first.Call, first.Call})

	r.decide(first.Run, agent.Decision{Call: first.Call, Action: agent.Supply, Text: "paid"})
	wantResults(t, r.resume(first.Run, agent.StatusCompleted), "paid")
}
