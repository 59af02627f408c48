package worker_test

import (
	"errors"
	"testing"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/worker"
	"github.com/agx-framework/agx/workflow"
)

type nap struct {
	Length time.Duration `json:"length"`
	// Waits has it wait for an answer that never comes, in place of sleeping.
	Waits bool `json:"waits"`
}

// napper returns whether it was left alone for long enough.
var napper = workflow.Define("napper", func(w *workflow.Run, n nap) (bool, error) {
	began, err := workflow.Now(w, "began")
	if err != nil {
		return false, err
	}
	if n.Waits {
		_, err = workflow.Await[bool](w, "wait", n.Length)
	} else {
		err = workflow.Sleep(w, "sleep", n.Length)
	}
	if err != nil && !errors.Is(err, workflow.ErrExpired) {
		return false, err
	}
	woke, err := workflow.Now(w, "woke")
	return woke.Sub(began) >= n.Length, err
})

var napping = agent.Options{Teams: []*agent.Team{napper.Team()}}

// putToSleep starts one run that sleeps and one that waits, and returns once a worker has had both.
func (p *process) putToSleep(length time.Duration) (ids []string) {
	p.t.Helper()
	for _, waits := range []bool{false, true} {
		run, err := napper.Start(p.t.Context(), p.Runner, nap{Length: length, Waits: waits}, agent.Input{})
		check.NoError(p.t, err)
		ids = append(ids, run.ID)
		eventually(p.t, "the nap to begin", func() bool {
			run := p.get(run.ID)
			return run.Status == agent.StatusWaiting || !run.WakeAt.IsZero() || run.Status.Ended()
		})
	}
	return ids
}

func (p *process) awaitWaking(ids []string) {
	p.t.Helper()
	for _, id := range ids {
		check.Equal(p.t, "it was left alone for long enough", p.await(id, agent.StatusCompleted).Answer, "true")
	}
}

func TestSleepersHoldNoWorkerAndWakeAfterARestart(t *testing.T) {
	t.Parallel()
	eachEngine(t, func(t *testing.T, address string) {
		t.Parallel()
		queueAlone := worker.Options{Concurrency: 1, Sweep: never}
		first := newProcess(t, address, napping, queueAlone)
		stop := first.work(t.Context())
		long := first.putToSleep(time.Hour)
		short := first.putToSleep(time.Second)
		stop()

		second := newProcess(t, address, napping, queueAlone)
		second.work(t.Context())
		second.awaitWaking(short)
		check.Equal(t, "the long sleep", second.get(long[0]).Status, agent.StatusQueued)
		check.Equal(t, "the long wait", second.get(long[1]).Status, agent.StatusWaiting)
		if storage.Of(second.Store()).IsServer() {
			check.Equal(t, "jobs to come", second.count("river_job WHERE state = 'scheduled'"), len(long))
		}
	})
}

func TestSweepWakesSleepersWhoseJobsAreLost(t *testing.T) {
	t.Parallel()
	p := newProcess(t, stores.Address(t, "postgres"), napping, worker.Options{Sweep: 50 * time.Millisecond})
	p.exec(`CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.queue = 'lost'; RETURN NEW; END $$;
		CREATE TRIGGER lose BEFORE INSERT ON river_job FOR EACH ROW WHEN (NEW.state = 'scheduled') EXECUTE FUNCTION lose()`)
	p.work(t.Context())
	p.awaitWaking(p.putToSleep(time.Second))
	check.Equal(t, "jobs that were lost", p.count("river_job WHERE queue = 'lost'"), 2)
}
