package worker_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/worker"
)

func (p *process) exec(statement string) {
	p.t.Helper()
	_, err := storage.Of(p.Store()).Pool().ExecContext(p.t.Context(), statement)
	check.NoError(p.t, err)
}

func (p *process) count(from string) (n int) {
	p.t.Helper()
	check.NoError(p.t, storage.Of(p.Store()).Pool().QueryRowContext(p.t.Context(), "SELECT count(*) FROM "+from).Scan(&n))
	return n
}

func (p *process) jobsOf(run string) int {
	p.t.Helper()
	return p.count("river_job WHERE args->>'run' = '" + run + "'")
}

func TestJobAndEntryShareATransaction(t *testing.T) {
	p := newProcess(t, stores.Address(t, "postgres"), withTeam("a"), worker.Options{})
	for _, table := range []string{"river_job", "agx_entries"} {
		p.exec("ALTER TABLE " + table + " ADD CONSTRAINT refuse CHECK (false)")
		_, err := p.Start(t.Context(), agent.Input{Prompt: "Go."})
		check.Contains(t, fmt.Sprint(err), table, "refuse")
		check.Equal(t, "jobs, with "+table+" refusing", p.count("river_job"), 0)
		check.Equal(t, "runs, with "+table+" refusing", p.count("agx_runs"), 0)
		p.exec("ALTER TABLE " + table + " DROP CONSTRAINT refuse")
	}
	p.start("a")
	if n := p.count("river_job j WHERE j.xmin IN (SELECT xmin FROM agx_entries)"); n != 1 {
		t.Errorf("%d jobs were written by the entries' transaction", n)
	}
}

func TestSweepAddsNoJobForARunThatHasOne(t *testing.T) {
	entered := make(chan struct{}, 3)
	release := make(chan struct{})
	p := newProcess(t, stores.Address(t, "postgres"), withTeam("a", gated(entered, release)), worker.Options{Concurrency: 1, Sweep: 5 * time.Millisecond})
	p.start("a")
	p.work(t.Context())
	<-entered
	kept := p.start("a")
	lost := p.start("a")
	p.exec("DELETE FROM river_job WHERE args->>'run' = '" + lost + "'")
	eventually(t, "a sweep to replace the lost job", func() bool { return p.jobsOf(lost) > 0 })
	check.Equal(t, "jobs of the other queued run", p.jobsOf(kept), 1)
	close(release)
	p.await(lost, agent.StatusCompleted)
}

func TestJobsAreWrittenForEveryTeamOfAStoreWithTwoWorkers(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "postgres"))
	first := newProcessOn(t, st, withTeam("a"), worker.Options{Sweep: never})
	second := newProcessOn(t, st, withTeam("b"), worker.Options{Sweep: never})
	for team, p := range map[string]*process{"a": first, "b": second} {
		stop := p.work(t.Context())
		p.await(p.start(team), agent.StatusCompleted)
		stop()
	}

	// Neither is working, so nothing but Start can have written these.
	check.Equal(t, "jobs of the first worker's run", first.jobsOf(first.start("a")), 1)
	check.Equal(t, "jobs of the second worker's run", second.jobsOf(second.start("b")), 1)
}

func TestTextArrivesLive(t *testing.T) {
	t.Run("from another process", func(t *testing.T) {
		address := stores.Address(t, "postgres")
		followLiveText(t, stores.Open(t, address), stores.Open(t, address))
	})
	t.Run("from another process, in session mode", func(t *testing.T) {
		address := stores.Pooler(t, stores.Address(t, "postgres"), "pool_mode = session")
		followLiveText(t, stores.Open(t, address), stores.Open(t, address))
	})
	t.Run("from the same process, in transaction mode", func(t *testing.T) {
		st := stores.Open(t, stores.Pooler(t, stores.Address(t, "postgres")))
		followLiveText(t, st, st)
	})
}

func followLiveText(t *testing.T, readers, workers *store.Store) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	seen := make(chan struct{})
	team := withTeam("a")
	// The reply goes on until the reader has seen some of it, so that text cannot have come from the journal.
	team.Client = simulated(t).With(agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		for {
			emit(agx.Event{Name: agx.TextDelta, Part: agx.Part{Type: agx.PartText, Text: "word "}})
			select {
			case <-seen:
				return next(ctx, req, emit)
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-time.After(10 * time.Millisecond):
			}
		}
	}})
	server := newProcessOn(t, readers, withTeam("a"), worker.Options{})
	newProcessOn(t, workers, team, worker.Options{}).work(ctx)
	see := sync.OnceFunc(func() { close(seen) })
	var last agent.Event
	for ev, err := range server.Events(ctx, server.start("a"), 0) {
		check.NoError(t, err)
		last = ev
		if ev.Live && ev.Part.Text != "" {
			see()
		}
	}
	if last.Status != agent.StatusCompleted {
		t.Errorf("the last event is %s, with the status %s", last.Name, last.Status)
	}
}
