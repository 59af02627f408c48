//go:build unix

package upgrade

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/meter"
	"github.com/agx-framework/agx/e2e/internal/payments"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	m.Run()
}

func TestUpgradeLosesAndRepeatsNothing(t *testing.T) {
	oldBinary := buildRelease(t, firstRelease)
	_, err := harness.Binary() // now, so that today's server starts at once when it is asked to
	check.NoError(t, err)
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, engine, oldBinary)
			fork := s.fillConversations()
			old := s.fillRuns()
			before := takeSnapshot(t, s.old)

			s.upgrade(before)
			s.useOldConversations(fork)
			s.checkOldKeysKeepTheirLimits(fork)
			s.checkOldServerRefusesNewerLimits()
			s.workSideBySide(old)
			s.changeInstructions(old)

			for _, p := range []*harness.Process{s.oldWorker, s.oldServer, s.worker} {
				check.NoError(t, p.Stop())
			}
			s.checkRuns()
			after := takeSnapshot(t, s.today)
			before.checkExtends(t, after)
			s.checkMoney(before, after)
		})
	}
}

// oldRuns names those of the first release's runs that need more than approvals.
type oldRuns struct {
	failed string
	// waitsForChange is approved only once the team's instructions have changed.
	waitsForChange string
	// releasePayment lets the old worker finish the payment that it is inside.
	releasePayment func()
}

// fillRuns leaves runs that are completed, failed, waiting, queued and inside a payment.
func (s *site) fillRuns() oldRuns {
	var old oldRuns
	api := s.oldServer.API(s.shop)

	restore := s.provider.Refuse(meter.Refusal{Status: http.StatusBadRequest})
	old.failed = s.start(api)
	s.await(api, old.failed, agent.StatusFailed)
	restore()

	completed := s.start(api)
	waitsForBalance := s.start(api)
	paying := s.start(api)
	approved := s.start(api)
	old.waitsForChange = s.start(api)
	s.approve(api, completed)
	s.approve(api, waitsForBalance)
	s.approve(api, completed)
	s.await(api, completed, agent.StatusCompleted)
	for _, id := range []string{waitsForBalance, paying, approved, old.waitsForChange} {
		s.await(api, id, agent.StatusWaiting)
	}

	_, old.releasePayment = s.team.Catch(payments.Pay, func() { s.approve(api, paying) })
	s.approve(api, approved)
	s.start(api)
	return old
}

// upgrade starts today's server, which migrates the store, while the old server goes on taking runs. No worker is free,
// so nothing is spent meanwhile.
func (s *site) upgrade(before snapshot) {
	started := make(chan error, 1)
	var server *harness.Process
	go func() {
		var err error
		server, err = harness.Serve(s.today.With("--team", payments.File, "--workers", "0"))
		started <- err
	}()
	for pause := 10 * time.Millisecond; len(started) == 0; pause *= 2 { // a slow start must not make for many runs
		s.start(s.oldServer.API(s.shop))
		time.Sleep(pause)
	}
	check.NoError(s.t, <-started)
	s.server = harness.Own(s.t, server)

	migrated := takeSnapshot(s.t, s.today)
	before.checkExtends(s.t, migrated)
	check.Equal(s.t, "the usage", migrated.usage, before.usage)
	check.Equal(s.t, "the keys", migrated.keys, before.keys)
}

// checkOldServerRefusesNewerLimits makes keys whose limits the old server would ignore.
func (s *site) checkOldServerRefusesNewerLimits() {
	for _, flags := range [][]string{{"--expires", "1d"}, {"--cap", "1", "--cap-period", "day"}} {
		key := harness.CreateKey(s.t, s.today, flags...)
		check.NoError(s.t, s.server.API(key).Get(s.t.Context(), "/runs").Err())
		refused := s.oldServer.API(key).Get(s.t.Context(), "/runs")
		check.Equal(s.t, "the old server's status with "+flags[0], refused.Status, http.StatusUnauthorized)
	}
}

// workSideBySide has servers and workers of both versions finish the runs that are there, and some more.
func (s *site) workSideBySide(old oldRuns) {
	api := s.server.API(s.shop)
	s.worker = s.work(payments.File)
	check.Equal(s.t, "the run for an old idempotency key", s.startInvoice(api, 1), s.runs[1])
	check.NoError(s.t, api.Post(s.t.Context(), "/runs/"+old.failed+"/resume", "{}").Err())
	s.await(api, s.start(api), agent.StatusWaiting)

	old.releasePayment()
	for range 2 {
		s.start(s.oldServer.API(s.shop))
		s.start(api)
	}
	due := slices.DeleteFunc(slices.Clone(s.runs), func(id string) bool { return id == old.waitsForChange })
	s.finish(due, s.oldServer, s.server)
}

// changeInstructions leaves the old worker alone with runs that today's version has had. It would take up the delayed
// one and the approved one, and fail the one whose team it does not have. Then a worker with that team finishes them.
func (s *site) changeInstructions(old oldRuns) {
	// The worker may stop in the middle of a call, for which a capped key would be charged an estimate.
	api := s.server.API(s.office)
	restore := s.provider.Refuse(meter.Refusal{Status: http.StatusServiceUnavailable})
	delayed := s.start(api)
	harness.Await(s.t, "a run to be delayed", func() bool { return !s.run(api, delayed).RetryAt.IsZero() })
	check.NoError(s.t, s.worker.Stop())
	restore()

	check.NoError(s.t, s.server.Stop())
	s.server = s.serve(s.today, payments.ChangedFile)
	api = s.server.API(s.shop)
	changed := s.start(api)
	s.approve(api, old.waitsForChange)
	left := []string{delayed, changed, old.waitsForChange}
	s.checkOldWorkerIsKeptFrom(left)

	earlier := len(s.provider.Served())
	s.worker = s.work(payments.ChangedFile)
	s.finish(left, s.server)
	for _, request := range s.provider.Served()[earlier:] {
		if !payments.IsChanged(request.Body) {
			s.t.Errorf("invoice %d went on under the old instructions", payments.InvoiceIn(request.Body))
		}
	}
}

// checkOldWorkerIsKeptFrom waits until the old worker has tried each run again, and fails unless that changed nothing.
func (s *site) checkOldWorkerIsKeptFrom(runs []string) {
	api := s.server.API(s.shop)
	served := len(s.provider.Served())
	refusals := map[string]int{}
	before := map[string]agent.Run{}
	for _, id := range runs {
		refusals[id] = s.refusalsOf(id)
		before[id] = s.run(api, id)
	}
	for _, id := range runs {
		harness.Await(s.t, "the old worker to try run "+id, func() bool {
			return s.refusalsOf(id) > refusals[id] || s.run(api, id).Status != agent.StatusQueued
		})
		run := s.run(api, id)
		check.Equal(s.t, "the status of run "+id, run.Status, agent.StatusQueued)
		check.Equal(s.t, "the last event of run "+id, run.Sequence, before[id].Sequence)
	}
	check.Equal(s.t, "the requests that were served", len(s.provider.Served()), served)
}

// checkRuns also fails if any run asked a model more often than its steps need.
func (s *site) checkRuns() {
	s.team.CheckPaid(s.runs)
	asked := map[int]int{}
	for _, request := range s.provider.Served() {
		asked[payments.InvoiceIn(request.Body)]++
	}
	for invoice, id := range s.runs {
		events, err := s.server.API(s.shop).Events(s.t.Context(), id)
		check.NoError(s.t, err)
		s.team.CheckJournal(id, events)
		check.Equal(s.t, "the replies that run "+id+" was served", asked[invoice], payments.StepsPerRun)
	}
}

// checkMoney fails unless the ledger has all that was served, and the usage and the spend grew by just what was added.
func (s *site) checkMoney(before, after snapshot) {
	check.Equal(s.t, "replies that the ledger lacks", len(s.provider.Audit(s.t, s.today).Cut), 0)

	usage := before.usage
	shop := before.keys[s.shop.ID]
	for _, call := range after.callsSince(s.t, before) {
		usage = usage.Add(call.Totals())
		if call.Key != s.office.ID { // the first release does not say which key it was
			shop.SpentUSD = shop.SpentUSD.Add(call.Totals().USD)
		}
	}
	check.Equal(s.t, "the usage", after.usage, usage)
	check.Equal(s.t, "the capped key", after.keys[s.shop.ID], shop)
	check.Equal(s.t, "the spent key", after.keys[s.spent.ID], before.keys[s.spent.ID])
}
