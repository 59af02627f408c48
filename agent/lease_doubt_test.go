package agent_test

import (
	"context"
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// relayed is a rig on PostgreSQL. Its leases last an hour, so a run that is held by mistake stays held.
type relayed struct {
	*rig
	relay *stores.Relay
}

func newRelayed(t *testing.T, team *agent.Team, replies ...agxtest.Reply) relayed {
	relay := stores.NewRelay(t, stores.Address(t, "postgres"))
	return relayed{scriptedOn(t, stores.Open(t, relay.Address), team, replies...), relay}
}

// takings are the ways to take a lease. Each prepares, and returns a call whose first commit takes it.
var takings = map[string]func(relayed) func(context.Context) (*agent.Run, error){
	"a new run": func(r relayed) func(context.Context) (*agent.Run, error) {
		return func(ctx context.Context) (*agent.Run, error) { return r.Run(ctx, agent.Input{Prompt: "Go."}) }
	},
	"a queued run": func(r relayed) func(context.Context) (*agent.Run, error) {
		id := r.start()
		return func(ctx context.Context) (*agent.Run, error) { return r.Resume(ctx, id, agent.ResumeOptions{}) }
	},
}

func TestARunGoesOnWhicheverCommitIsUnanswered(t *testing.T) {
	for name, prepare := range takings {
		t.Run(name, func(t *testing.T) {
			n := int64(1)
			for ; ; n++ {
				pay, payments := counted("pay")
				r := newRelayed(t, solo(pay), calling("pay"), says("Paid."))
				take := prepare(r)
				hasStruck := r.relay.Strike(n, stores.Always(stores.Unanswered))

				t.Logf("commit %d", n)
				check.Equal(t, "answer", r.expect(agent.StatusCompleted)(take(t.Context())).Answer, "Paid.")
				check.Equal(t, "payments", payments.Load(), 1)
				if !hasStruck() {
					break
				}
			}
			if n == 1 {
				t.Error("the relay saw no commit")
			}
		})
	}
}

func TestARunIsHandedBackIfItsCallerLeavesAsItIsTaken(t *testing.T) {
	for name, prepare := range takings {
		t.Run(name, func(t *testing.T) {
			r := newRelayed(t, solo(), says("Hello."))
			take := prepare(r)
			ctx, leave := context.WithCancel(t.Context())
			defer leave()
			r.relay.Strike(1, func() stores.Fate {
				leave()
				return stores.Unanswered
			})

			run, err := take(ctx)
			check.ErrorIs(t, err, context.Canceled)
			if run == nil {
				t.Fatal("the caller was not told of the run")
			}
			check.Equal(t, "status", r.get(run.ID).Status, agent.StatusQueued)
		})
	}
}

func TestALeaseThatWasNotStoredIsNotUsed(t *testing.T) {
	for name, prepare := range takings {
		t.Run(name, func(t *testing.T) {
			r := newRelayed(t, solo(), says("Hello."))
			take := prepare(r)
			r.relay.Strike(1, stores.Always(stores.Dropped))

			run, err := take(t.Context())
			if run != nil || err == nil {
				t.Fatalf("got error %v and %+v", err, run)
			}
			check.Equal(t, "requests", len(r.script.Requests()), 0)
			r.expect(agent.StatusCompleted)(take(t.Context()))
		})
	}
}
