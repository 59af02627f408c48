package worker_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/worker"
)

func TestADelayedRunHoldsNoWorkerAndComesBackByItself(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		t.Parallel()
		var calls atomic.Int32
		downAtFirst := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
			if calls.Add(1) == 1 {
				return nil, &agx.Error{Kind: agx.KindOverloaded, Retryable: true}
			}
			return next(ctx, req, emit)
		}
		runs := withTeam("desk")
		runs.Client = simulated(t).With(agx.Middleware{Request: downAtFirst})
		p := newProcess(t, address, runs, worker.Options{Concurrency: 1, Sweep: never})
		delayed := p.start("desk")
		p.work(t.Context())
		eventually(t, "the delay", func() bool { return calls.Load() > 0 })

		p.await(p.start("desk"), agent.StatusCompleted)
		check.Equal(t, "steps", p.await(delayed, agent.StatusCompleted).Steps, 1)
	})
}

func TestOldAndNewWorkersEachKeepTheirRuns(t *testing.T) {
	eachEngine(t, func(t *testing.T, address string) {
		t.Parallel()
		version := func(instructions string) *process {
			runs := withTeam("desk")
			runs.Teams[0].Agents[0].Instructions = instructions
			return newProcess(t, address, runs, worker.Options{})
		}
		older := version("Help.")
		newer := version("Help promptly.")
		newer.work(t.Context())
		newer.await(newer.start("desk"), agent.StatusCompleted) // so it has announced itself
		stopOlder := older.work(t.Context())

		var ids []string
		for range 6 {
			ids = append(ids, newer.start("desk"))
		}
		for _, id := range ids {
			check.Equal(t, "a new run's version", newer.await(id, agent.StatusCompleted).TeamVersion, newer.TeamVersion("desk"))
		}

		stopOlder()
		orphan := newer.await(older.start("desk"), agent.StatusCompleted)
		check.Equal(t, "the version once its own worker has gone", orphan.TeamVersion, newer.TeamVersion("desk"))
	})
}
