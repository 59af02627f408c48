package worker_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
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

func TestJobAndEntryShareATransaction(t *testing.T) {
	p := newProcess(t, stores.Address(t, "postgres"), withTeam("a"), worker.Options{})
	for _, table := range []string{"river_job", "agx_entries"} {
		p.exec("ALTER TABLE " + table + " ADD CONSTRAINT refuse CHECK (false)")
		_, err := p.Start(t.Context(), agent.Input{Prompt: "Go."})
		if jobs, runs := p.count("river_job"), p.count("agx_runs"); err == nil || jobs+runs > 0 {
			t.Errorf("with %s refusing, the error is %v, and there are %d jobs and %d runs", table, err, jobs, runs)
		}
		p.exec("ALTER TABLE " + table + " DROP CONSTRAINT refuse")
	}
	p.start("a")
	if n := p.count("river_job j WHERE j.xmin IN (SELECT xmin FROM agx_entries)"); n != 1 {
		t.Errorf("%d jobs were written by the entries' transaction", n)
	}
}

func TestSweepAddsNoJobForARunThatHasOne(t *testing.T) {
	entered, release := make(chan struct{}, 3), make(chan struct{})
	p := newProcess(t, stores.Address(t, "postgres"), withTeam("a", gated(entered, release)), worker.Options{Concurrency: 1, Sweep: 5 * time.Millisecond})
	p.start("a")
	p.work(t.Context())
	<-entered
	kept, lost := p.start("a"), p.start("a")
	p.exec("DELETE FROM river_job WHERE args->>'run' = '" + lost + "'")
	for p.count("river_job WHERE args->>'run' = '"+lost+"'") == 0 {
		time.Sleep(5 * time.Millisecond)
	}
	if n := p.count("river_job WHERE args->>'run' = '" + kept + "'"); n != 1 {
		t.Errorf("a queued run has %d jobs", n)
	}
	close(release)
	p.await(lost, agent.StatusCompleted)
}

func TestWorkersCanMakeTheTablesAtOnce(t *testing.T) {
	address := stores.Address(t, "postgres")
	var starting sync.WaitGroup
	for range 4 {
		runner, err := agent.NewRunner(agent.Options{Store: stores.Open(t, address)})
		check.NoError(t, err)
		starting.Go(func() {
			if _, err := worker.New(t.Context(), runner, worker.Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
}

func TestTextArrivesLiveFromAnotherProcess(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	address, seen := stores.Address(t, "postgres"), make(chan struct{})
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
	server := newProcess(t, address, withTeam("a"), worker.Options{})
	newProcess(t, address, team, worker.Options{}).work(ctx)
	see := sync.OnceFunc(func() { close(seen) })
	var last agent.Event
	for ev, err := range server.Events(ctx, server.start("a"), 0) {
		check.NoError(t, err)
		if last = ev; ev.Live && ev.Part.Text != "" {
			see()
		}
	}
	if last.Status != agent.StatusCompleted {
		t.Errorf("the last event is %s, with the status %s", last.Name, last.Status)
	}
}
