//go:build unix

package upgrade

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/meter"
	"github.com/agx-framework/agx/e2e/internal/payments"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// site is one installation: a store, and the processes of both versions that use it.
type site struct {
	t        *testing.T
	team     *payments.Team
	provider *meter.Provider
	// old starts the first release, and today this checkout's version.
	old, today harness.Options

	oldServer, oldWorker *harness.Process
	server, worker       *harness.Process

	// The first release makes all the keys. Shop has a cap, and office has the same owner and none.
	shop, office, spent, revoked harness.Key
	// runs holds their ids, by the number of the invoice that each pays.
	runs []string
}

// newSite starts the first release on an empty store. Its worker takes one run at a time, so that others stay queued.
func newSite(t *testing.T, engine, oldBinary string) *site {
	s := &site{t: t, team: payments.Install(t), provider: meter.Start(t, payments.Answer)}
	s.today = harness.Options{Dir: s.team.Dir, Store: stores.Address(t, engine), Provider: s.provider.URL}
	s.old = s.today
	s.old.Binary = oldBinary

	s.shop = harness.CreateKey(t, s.old, "--scope", "call,approve", "--cap", "100", "--per-minute", "6000")
	s.office = harness.CreateKey(t, s.old, "--scope", "call,approve")
	s.spent = harness.CreateKey(t, s.old, "--owner", "guest", "--cap", "0.000001")
	s.revoked = harness.CreateKey(t, s.old)
	harness.Output(t, s.old, "keys", "revoke", s.revoked.ID)

	s.oldServer = s.serve(s.old, payments.File)
	s.oldWorker = harness.Start(t, harness.Work, s.old.With("--team", payments.File, "--workers", "1"))
	return s
}

func (s *site) serve(version harness.Options, teamFile string) *harness.Process {
	return harness.Start(s.t, harness.Serve, version.With("--team", teamFile, "--workers", "0"))
}

func (s *site) work(teamFile string) *harness.Process {
	return harness.Start(s.t, harness.Work, s.today.With("--team", teamFile))
}

// start returns the id of a new run. Its idempotency key is the number of its invoice.
func (s *site) start(api harness.API) string {
	id := s.startInvoice(api, len(s.runs))
	s.runs = append(s.runs, id)
	return id
}

func (s *site) startInvoice(api harness.API, invoice int) string {
	api.IdempotencyKey = fmt.Sprint("invoice-", invoice)
	var run agent.Run
	check.NoError(s.t, api.Post(s.t.Context(), "/runs", fmt.Sprintf(`{"prompt":%q}`, payments.Prompt(invoice))).Decode(&run))
	return run.ID
}

func (s *site) run(api harness.API, id string) agent.Run {
	run, err := api.Run(s.t.Context(), id)
	check.NoError(s.t, err)
	return run
}

// await returns a run once it has a status. It ends the test if the run ends in another.
func (s *site) await(api harness.API, id string, status agent.Status) agent.Run {
	s.t.Helper()
	var run agent.Run
	harness.Await(s.t, "run "+id+" to be "+string(status), func() bool {
		run = s.run(api, id)
		return run.Status == status || run.Status.Ended()
	})
	if run.Status != status {
		s.t.Fatalf("run %s is %s, and not %s: %s %v", id, run.Status, status, run.Detail, run.Error)
	}
	return run
}

// approve waits for a run's next payment, and approves it.
func (s *site) approve(api harness.API, id string) {
	s.t.Helper()
	s.approveCall(api, s.await(api, id, agent.StatusWaiting).Waiting[0])
}

func (s *site) approveCall(api harness.API, call agent.Waiting) {
	body := fmt.Sprintf(`{"call":%q}`, call.Call)
	check.NoError(s.t, api.Post(s.t.Context(), "/runs/"+call.Run+"/approve", body).Err())
}

// finish approves every payment of some runs until they have ended. It finds them in the lists of today's server, and
// the servers take turns at approving.
func (s *site) finish(runs []string, servers ...*harness.Process) {
	api := s.server.API(s.shop)
	approvals := 0
	harness.Await(s.t, "the runs to end", func() bool {
		waiting, err := api.Runs(s.t.Context(), agent.StatusWaiting)
		check.NoError(s.t, err)
		for _, run := range waiting {
			if slices.Contains(runs, run.ID) {
				s.approveCall(servers[approvals%len(servers)].API(s.shop), run.Waiting[0])
				approvals++
			}
		}
		return !slices.ContainsFunc(runs, func(id string) bool { return !s.run(api, id).Status.Ended() })
	})
}

// refusalsOf counts how often the store has kept the old worker from a run.
func (s *site) refusalsOf(id string) int {
	count := 0
	for line := range strings.Lines(s.oldWorker.Log()) {
		if strings.Contains(line, id) && strings.Contains(line, "this run needs a newer version of AGX") {
			count++
		}
	}
	return count
}
