package batch_test

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/worker"
)

// workersRunner returns the runner that a worker would have.
func (r *rig) workersRunner() *agent.Runner {
	runs, err := agent.NewRunner(agent.Options{Client: r.client, Store: r.store, Teams: []*agent.Team{r.Team()}})
	check.NoError(r.t, err)
	return runs
}

func TestWorkersCarryOutOnlyTheBatchesStartedForThem(t *testing.T) {
	r := onSQLite(t)
	leaving, leave := context.WithCancel(t.Context())
	opts := batch.RunOptions{Concurrency: 1, OnStart: func(string) { leave() }}
	left, err := r.Run(leaving, batch.Input{Lines: questions(50, onOpenAI)}, opts)
	check.ErrorIs(t, err, context.Canceled)

	runs := r.workersRunner()
	w, err := worker.New(t.Context(), runs, worker.Options{Logger: slog.New(slog.DiscardHandler)})
	check.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	working.Go(func() { _ = w.Run(ctx) })

	b, err := r.As("ann").Start(ctx, forProviders(questions(5, onClaude)), batch.RunOptions{})
	check.NoError(t, err)
	for ev, err := range runs.Events(ctx, b.ID, 0) {
		check.NoError(t, err)
		if ev.Name == agent.RunEnded {
			break
		}
	}
	check.Equal(t, "results", r.outcomes(b.ID), answers(5))

	_, err = runs.Resume(ctx, left.ID, agent.ResumeOptions{OnlyIfDue: true}) // as for a job of River's
	check.NoError(t, err)
	now, err := r.Get(ctx, left.ID)
	check.NoError(t, err)
	check.Equal(t, "the batch that its caller left", now, left)
}

func TestAManagedBatchWaitsAnOutageOutUpToItsLimit(t *testing.T) {
	batch.SetMaxStreak(t, 3)
	r := onSQLite(t)
	options := testkit.Options(r.url, agx.HTTPOptions{})
	options.Retries = new(0)
	client, err := agx.NewClient(options)
	check.NoError(t, err)
	r.Runner, err = batch.NewRunner(batch.Options{Client: client, Store: r.store})
	check.NoError(t, err)
	down := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
	r.intercept.set(down)
	b, err := r.Start(t.Context(), batch.Input{Lines: questions(5, onOpenAI)}, batch.RunOptions{Concurrency: 1})
	check.NoError(t, err)

	tryAgain := func(limits agent.Limits) *batch.Batch {
		_, _ = r.workersRunner().Resume(t.Context(), b.ID, agent.ResumeOptions{Limits: limits})
		now, err := r.Get(t.Context(), b.ID)
		check.NoError(t, err)
		check.Equal(t, "failed lines", now.Failed, 0)
		return now
	}
	for range 3 {
		b = tryAgain(agent.Limits{})
		check.Equal(t, "status", b.Status, agent.StatusQueued)
		check.Contains(t, b.Detail, "3 lines in a row", "HTTP 503")
	}

	// A line that is answered ends one outage, so the next has the whole limit.
	r.intercept.Store(nil)
	r.onAsk.set(func(string) { r.intercept.set(down) })
	short := agent.Limits{Outage: 1}
	check.Equal(t, "status after an answer", tryAgain(short).Status, agent.StatusQueued)
	check.Equal(t, "status at the limit", tryAgain(short).Status, agent.StatusFailed)

	r.intercept.Store(nil)
	r.onAsk.Store(nil)
	tryAgain(agent.Limits{})
	check.Equal(t, "results", r.outcomes(b.ID), answers(5))
}
