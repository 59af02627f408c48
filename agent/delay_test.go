package agent_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// failingWith returns a runner whose model fails with the error that a variable holds, and answers once that is nil.
func failingWith(t *testing.T, st *store.Store, team *agent.Team, failure **agx.Error) *rig {
	return answering(t, st, team, 0, func(*agx.Request) (agx.Message, error) {
		if *failure != nil {
			return agx.Message{}, new(**failure)
		}
		return agx.Assistant("Done."), nil
	})
}

func (r *rig) makeDue() { r.exec("UPDATE agx_runs SET due_at = 1 WHERE due_at > 0") }

func (r *rig) wantDelayed(id string, reason agent.Reason) *agent.Run {
	r.t.Helper()
	run := r.get(id)
	if run.Status != agent.StatusQueued || run.Reason != reason || run.RetryAt.IsZero() {
		r.t.Fatalf("want a run that is delayed for %s, got %+v", reason, run)
	}
	return run
}

func TestAPassingFailureIsAWait(t *testing.T) {
	for _, failure := range []*agx.Error{
		{Kind: agx.KindOverloaded, Retryable: true},
		{Kind: agx.KindRateLimit, Retryable: true, RetryAfter: 10 * time.Minute},
		{Kind: agx.KindTimeout, Retryable: true},
		{Kind: agx.KindQuota, Retryable: true},
		{Kind: agx.KindStore},
		{Kind: agx.KindMissingKey},
	} {
		t.Run(string(failure.Kind), func(t *testing.T) {
			stores.Each(t, func(t *testing.T, st *store.Store) {
				now := failure
				r := failingWith(t, st, solo(), &now)
				id := r.start()
				check.ErrorIs(t, errorOf(r.work(id)), failure.Kind)
				delayed := r.wantDelayed(id, agent.ReasonModel)
				event := r.await(id, agent.RunDelayed)
				check.Equal(t, "the cause", event.Error.Kind, failure.Kind)
				check.Equal(t, "until when", event.RetryAt, delayed.RetryAt)
				if wait := event.RetryAt.Sub(event.At); wait < failure.RetryAfter {
					t.Errorf("it waits for %s, which is less than the provider asked", wait)
				}

				now = nil
				r.exec("UPDATE agx_runs SET due_at = due_at + 3600000000")
				check.Equal(t, "entries after an early job", r.expect(agent.StatusQueued)(r.work(id)).Sequence, delayed.Sequence)
				r.makeDue()
				done := r.expect(agent.StatusCompleted)(r.work(id))
				check.Equal(t, "what is left of the delay", []bool{done.RetryAt.IsZero(), done.Error == nil}, []bool{true, true})
			})
		})
	}
}

func TestOtherFailuresAreNotWaitedFor(t *testing.T) {
	failure := &agx.Error{Kind: agx.KindOverloaded, Retryable: true}
	r := failingWith(t, nil, solo(), &failure)
	r.run(agent.StatusFailed) // it is in the foreground

	for _, kind := range []agx.ErrorKind{agx.KindAuthentication, agx.KindQuota, agx.KindInvalidRequest, agx.KindRefused} {
		failure = &agx.Error{Kind: kind}
		r.expect(agent.StatusFailed)(r.work(r.start()))
	}
}

func TestAModelThatIsDownIsWaitedForThoughItsFallbackIsNoUse(t *testing.T) {
	team := solo()
	team.Agents[0].Fallback = []string{"test:other"}
	r := answering(t, nil, team, 0, func(req *agx.Request) (agx.Message, error) {
		if req.Model == "other" {
			return agx.Message{}, &agx.Error{Kind: agx.KindNotFound}
		}
		return agx.Message{}, &agx.Error{Kind: agx.KindOverloaded, Retryable: true}
	})
	id := r.start()
	check.ErrorIs(t, errorOf(r.work(id)), agent.ErrUnfinished)
	r.wantDelayed(id, agent.ReasonModel)
}

func TestARunFailsOnceItsOutageHasLastedTooLong(t *testing.T) {
	failure := &agx.Error{Kind: agx.KindOverloaded, Retryable: true}
	team := solo()
	team.Limits.Outage = time.Microsecond
	r := failingWith(t, nil, team, &failure)
	id := r.start()
	for range 2 { // resuming it starts the count anew
		check.ErrorIs(t, errorOf(r.work(id)), agx.KindOverloaded)
		r.wantDelayed(id, agent.ReasonModel)
		r.makeDue()
		check.Contains(t, r.expect(agent.StatusFailed)(r.work(id)).Detail, "outage limit of 1µs")
		check.NoError(t, errorOf(r.Requeue(t.Context(), id, agent.ResumeOptions{})))
	}
}

func TestAToolsetThatIsDownDelaysAManagedRun(t *testing.T) {
	failure := errors.New("the server is restarting")
	team := solo()
	withToolset(team, func() error { return failure })
	r := scripted(t, team, agxtest.Reply{Text: "Done."})
	id := r.start()
	check.ErrorIs(t, errorOf(r.work(id)), agent.ErrUnfinished)
	check.Contains(t, r.wantDelayed(id, agent.ReasonSetup).Detail, "restarting")

	failure = nil
	r.resume(id, agent.StatusCompleted) // by hand, it is tried at once
}

func TestRunsAreResumedAndCancelledInBulk(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		failure := &agx.Error{Kind: agx.KindAuthentication}
		other := solo()
		other.Name = "other"
		r := failingWith(t, st.As("shop"), solo(), &failure)
		for _, r := range []*rig{r, r, r, r.withTeam(other), failingWith(t, st.As("bank"), solo(), &failure)} {
			r.expect(agent.StatusFailed)(r.work(r.start()))
		}
		foreground := r.run(agent.StatusFailed).ID
		operator := newRig(t, agent.Options{Store: st.As("shop")})

		failed := agent.Selection{Status: agent.StatusFailed, Team: "team"}
		result, err := operator.RequeueAll(t.Context(), failed, agent.Limits{})
		check.NoError(t, err)
		check.Equal(t, "queued and skipped", []int{result.Changed, result.Skipped}, []int{3, 1})
		check.Contains(t, result.Reasons[foreground], "by its id")

		failure = nil
		queued, err := r.List(t.Context(), agent.Filter{Status: agent.StatusQueued})
		check.NoError(t, err)
		r.expect(agent.StatusCompleted)(r.work(queued[0].ID))
		result, err = operator.CancelAll(t.Context(), agent.Selection{Status: agent.StatusQueued})
		check.NoError(t, err)
		check.Equal(t, "cancelled", result, agent.BulkResult{Changed: 2})

		left, err := newRig(t, agent.Options{Store: st}).List(t.Context(), agent.Filter{Status: agent.StatusFailed})
		check.NoError(t, err)
		check.Equal(t, "failed runs that were not picked", len(left), 3)
		_, err = operator.CancelAll(t.Context(), agent.Selection{Team: "team"})
		check.ErrorIs(t, err, agx.KindInvalidInput)
	})
}

func TestARunsCallsAreInTheLedgerUnderItsTeamAndMetadata(t *testing.T) {
	r := scripted(t, solo(), says("Done."))
	r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "Go.", Metadata: map[string]string{"user": "ann"}}))
	report, err := r.Store().Usage(t.Context(), store.UsageQuery{By: []store.Grouping{store.ByTeam, store.ByMetadata("user")}})
	check.NoError(t, err)
	check.Equal(t, "the report", report.Rows, []store.UsageRow{{Team: "team", Metadata: "ann", Totals: report.Total}})
}

// withToolset gives a team's agent a toolset with no tools, which calls a function when it is opened.
func withToolset(team *agent.Team, open func() error) *agent.Team {
	supply := func(context.Context) ([]*agent.Tool, func(), error) { return nil, nil, open() }
	team.Agents[0].Toolsets = []agent.Toolset{supply}
	return team
}

func TestAnOutageIsOverOnceAToolHasRun(t *testing.T) {
	pay, _ := counted("pay")
	pay.Approval = true
	var down error
	team := withToolset(solo(pay), func() error { return down })
	team.Limits.Outage = time.Nanosecond
	r := scripted(t, team, calling(`pay {"usd":1}`, `pay {"usd":2}`))
	id := r.start()
	waiting := r.expect(agent.StatusWaiting)(r.work(id)).Waiting

	for i, call := range waiting {
		r.decide(id, agent.Decision{Call: call.Call, Action: agent.Approve})
		down = errors.New("down")
		check.ErrorIs(t, errorOf(r.work(id)), agent.ErrUnfinished)
		r.wantDelayed(id, agent.ReasonSetup) // and not failed, as if the first outage had lasted

		if i == 0 {
			down = nil
			r.makeDue()
			r.expect(agent.StatusWaiting)(r.work(id))
		}
	}
}

func TestAToolsetsPanicIsNoOutage(t *testing.T) {
	r := scripted(t, withToolset(solo(), func() error { panic("a bug") }))
	check.Contains(t, r.expect(agent.StatusFailed)(r.work(r.start())).Detail, "a bug")
}

func TestAQueuedRunSaysThatNoWorkerHasItsTeam(t *testing.T) {
	r := scripted(t, solo())
	id := r.start()
	check.Contains(t, r.get(id).Detail, "no worker")

	check.NoError(t, storage.Of(r.Store()).Write(t.Context(), func(tx *storage.Tx) error {
		tx.AnnounceWorker("worker", map[string]string{"team": "any version"}, time.Hour)
		return nil
	}))
	check.Equal(t, "the detail with a worker", r.get(id).Detail, "")
}
