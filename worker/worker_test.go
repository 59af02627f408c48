package worker_test

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/worker"
)

func TestStartedRunsFinish(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		var calls atomic.Int32
		p := newProcess(t, address, withTeam("a", counting(&calls)), worker.Options{Concurrency: 3, Sweep: never})
		var ids []string
		for i := range 24 {
			if i == 12 {
				p.work(t.Context())
			}
			ids = append(ids, p.start("a"))
		}
		for _, id := range ids {
			p.await(id, agent.StatusCompleted)
		}
		if n := int(calls.Load()); n != len(ids) {
			t.Errorf("%d runs called the tool %d times", len(ids), n)
		}
	})
}

func TestTwoWorkersRunEachToolOnce(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		var calls atomic.Int32
		var workers [2]*process
		for i := range workers {
			workers[i] = newProcess(t, address, withTeam("a", counting(&calls)), worker.Options{Sweep: 5 * time.Millisecond})
			workers[i].work(t.Context())
		}
		var ids []string
		for i := range 20 {
			ids = append(ids, workers[i%2].start("a"))
		}
		for _, id := range ids {
			workers[0].await(id, agent.StatusCompleted)
		}
		if n := int(calls.Load()); n != len(ids) {
			t.Errorf("%d runs called the tool %d times", len(ids), n)
		}
	})
}

func TestSecondWorkerOnAStoreLeavesTheFirstItsRuns(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		st := stores.Open(t, address)
		entered := make(chan struct{}, 2)
		release := make(chan struct{})
		defer close(release)
		first := newProcessOn(t, st, withTeam("a", gated(entered, release)), worker.Options{Sweep: never})
		newProcessOn(t, st, withTeam("b"), worker.Options{Sweep: never})

		// Once it is held up in one run, only the queue can tell the first worker of another.
		first.start("a")
		first.work(t.Context())
		<-entered
		first.await(first.start("a"), agent.StatusRunning)
	})
}

func TestConcurrencyIsBounded(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		entered := make(chan struct{}, 3)
		release := make(chan struct{})
		p := newProcess(t, address, withTeam("a", gated(entered, release)), worker.Options{Concurrency: 2, Sweep: 5 * time.Millisecond})
		ids := []string{p.start("a"), p.start("a"), p.start("a")}
		p.work(t.Context())
		<-entered
		<-entered
		if status := p.get(ids[2]).Status; status != agent.StatusQueued {
			t.Errorf("with two runs in flight the third is %s", status)
		}
		close(release)
		p.await(ids[2], agent.StatusCompleted)
	})
}

func TestWaitingRunHoldsNoWorker(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		var calls atomic.Int32
		tool := counting(&calls)
		tool.Approval = true
		p := newProcess(t, address, withTeam("a", tool), worker.Options{Concurrency: 1, Sweep: never})
		p.work(t.Context())
		first := p.start("a")
		second := p.start("a")
		p.await(first, agent.StatusWaiting)
		p.await(second, agent.StatusWaiting)
		for id, action := range map[string]agent.Action{first: agent.Approve, second: agent.Deny} {
			_, err := p.Decide(t.Context(), id, agent.Decision{Action: action})
			check.NoError(t, err)
			p.await(id, agent.StatusCompleted)
		}
		if n := calls.Load(); n != 1 {
			t.Errorf("one approval ran the tool %d times", n)
		}
	})
}

func TestWorkerTakesOnlyItsOwnTeams(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		opts := worker.Options{Concurrency: 1, Sweep: 5 * time.Millisecond}
		server := newProcess(t, address, withTeams(withTeam("a"), withTeam("b")), opts)
		foreign := server.start("b")
		own := server.start("a")
		stop := newProcess(t, address, withTeam("a"), opts).work(t.Context())
		server.await(own, agent.StatusCompleted)
		stop()
		if run := server.get(foreign); run.Status != agent.StatusQueued || run.Steps != 0 {
			t.Fatalf("the other team's run is %s after %d steps", run.Status, run.Steps)
		}
		newProcess(t, address, withTeam("b"), opts).work(t.Context())
		server.await(foreign, agent.StatusCompleted)
	})
}

func TestDrainLetsTheToolFinishAndHandsTheRunBack(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		entered := make(chan struct{}, 2)
		release := make(chan struct{})
		team := withTeam("a", gated(entered, release))
		leaving := newProcess(t, address, team, worker.Options{Sweep: never})
		ctx, drain := context.WithCancel(t.Context())
		stop := leaving.work(ctx)
		id := leaving.start("a")
		<-entered
		drain()
		close(release)
		stop()
		if status := leaving.get(id).Status; status != agent.StatusQueued {
			t.Fatalf("the drained run is %s", status)
		}
		next := newProcess(t, address, team, worker.Options{Sweep: never})
		next.work(t.Context())
		if run := next.await(id, agent.StatusCompleted); len(entered) > 0 || !strings.Contains(run.Answer, "acted") {
			t.Errorf("the tool ran %d more times, and the answer is %q", len(entered), run.Answer)
		}
	})
}

func TestToolThatOutlastsTheGraceWaitsForAPerson(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		entered := make(chan struct{}, 2)
		team := withTeam("a", gated(entered, nil))
		team.Grace = time.Millisecond
		leaving := newProcess(t, address, team, worker.Options{})
		stop := leaving.work(t.Context())
		id := leaving.start("a")
		<-entered
		stop()
		next := newProcess(t, address, team, worker.Options{})
		next.work(t.Context())
		if waits := next.await(id, agent.StatusWaiting).Waiting; len(entered) > 0 || waits[0].WaitsFor != agent.WaitOutcome {
			t.Errorf("the tool ran %d more times, and the run waits for %s", len(entered), waits[0].WaitsFor)
		}
	})
}

// giveAway makes a run look as if a process on another machine had it, for a term from now.
func (p *process) giveAway(id string, term time.Duration) {
	p.t.Helper()
	check.NoError(p.t, storage.Of(p.Store()).Write(p.t.Context(), func(tx *storage.Tx) error {
		run, err := tx.Run(storage.Scope{}, id)
		if err != nil {
			return err
		}
		run.Status = storage.RunRunning
		run.Holder = "elsewhere"
		run.Epoch = 1
		run.LeaseUntil = tx.Clock() + term.Microseconds()
		tx.SaveRun(run)
		return nil
	}))
}

func TestRunsCarryOnAfterARestart(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		crashed := newProcess(t, address, withTeam("a"), worker.Options{})
		queued := crashed.start("a")
		lapsed := crashed.start("a")
		held := crashed.start("a")
		crashed.giveAway(lapsed, -time.Second)
		crashed.giveAway(held, time.Hour)
		if storage.Of(crashed.Store()).IsServer() { // as the crashed process had taken them
			crashed.exec("UPDATE river_job SET state = 'running', attempted_at = now()")
		}
		check.NoError(t, crashed.Store().Close())

		p := newProcess(t, address, withTeam("a"), worker.Options{Sweep: never})
		p.work(t.Context())
		p.await(queued, agent.StatusCompleted)
		p.await(lapsed, agent.StatusCompleted)
		if run := p.get(held); run.Status != agent.StatusRunning || run.Steps != 0 {
			t.Errorf("a run with a live lease is %s after %d steps", run.Status, run.Steps)
		}
	})
}

func TestPanicFailsItsRunAndNotTheWorker(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		var calls atomic.Int32
		runs := withTeam("a")
		runs.Client = simulated(t).With(agx.Middleware{
			Call: func(ctx context.Context, _ agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
				if calls.Add(1) == 1 {
					panic("boom")
				}
				return next(ctx)
			},
		})
		p := newProcess(t, address, runs, worker.Options{})
		p.work(t.Context())
		check.Contains(t, p.await(p.start("a"), agent.StatusFailed).Error.Message, "panic: boom")
		p.await(p.start("a"), agent.StatusCompleted)
	})
}

func TestRunWithAnUnknownEntryStaysQueuedAndHoldsUpNoOther(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		var log strings.Builder
		opts := worker.Options{Concurrency: 1, Sweep: never, Logger: slog.New(slog.NewTextHandler(&log, nil))}
		p := newProcess(t, address, withTeam("a"), opts)
		tooNew := p.start("a")
		stores.AppendEntry(t, p.Store(), tooNew, `{"id":"new","type":"payment_blocked"}`)

		ordinary := p.start("a")
		stop := p.work(t.Context())
		p.await(ordinary, agent.StatusCompleted)
		stop()
		run := p.get(tooNew)
		check.Equal(t, "status", run.Status, agent.StatusQueued)
		check.Equal(t, "steps", run.Steps, 0)
		check.Contains(t, log.String(), "left a run for a newer worker", "payment_blocked")
	})
}
