// Package worker carries out the runs that agent.Runner.Start queues.
//
// On SQLite they run in this process. On PostgreSQL they are River jobs, queued
// in the transaction that makes them due, and any number of processes can work.
// Either way a run's lease, not the queue, decides who has it.
package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Options configures a Worker.
type Options struct {
	// Concurrency bounds the runs worked on at once, for each team on PostgreSQL. The default is 32.
	Concurrency int
	// Sweep is how often it looks for runs whose holder has gone. The default is three seconds.
	Sweep time.Duration
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Worker works on the runs of its runner's teams.
type Worker struct {
	runner *agent.Runner
	db     *storage.DB
	opts   Options
	run    func(context.Context) error
}

// New connects the runner's store to its queue, and on PostgreSQL makes River's
// tables. A process that only starts runs calls New and never Run.
func New(ctx context.Context, runner *agent.Runner, opts Options) (*Worker, error) {
	opts.Concurrency, opts.Sweep = cmp.Or(max(opts.Concurrency, 0), 32), cmp.Or(max(opts.Sweep, 0), 3*time.Second)
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	w := &Worker{runner: runner, db: storage.Of(runner.Store()), opts: opts}
	if !w.db.IsServer() {
		w.useLocalQueue()
		return w, nil
	}
	if err := w.useRiver(ctx); err != nil {
		return nil, err
	}
	return w, nil
}

// Run works until ctx ends. It then lets running tools finish, within the
// runner's Grace, hands its runs back to the queue, and returns nil.
func (w *Worker) Run(ctx context.Context) error {
	if len(w.runner.Teams()) == 0 {
		<-ctx.Done()
		return nil
	}
	return w.run(ctx)
}

// work never fails its job: a run that is still due is found by the next sweep.
func (w *Worker) work(ctx context.Context, id string) {
	run, err := w.runner.Resume(ctx, id, agent.ResumeOptions{OnlyIfDue: true})
	switch {
	case run != nil && errors.Is(err, agent.ErrBusy):
		w.opts.Logger.WarnContext(ctx, "lost a run's lease", "id", id, "team", run.Team)
	case errors.Is(err, agent.ErrBusy) || errors.Is(err, store.ErrNotFound) || (run == nil && ctx.Err() != nil):
	case run != nil && (err == nil || errors.Is(err, agent.ErrUnfinished) || run.Status == agent.StatusQueued):
		w.opts.Logger.InfoContext(ctx, "run", "id", id, "team", run.Team, "status", run.Status, "reason", run.Reason, "steps", run.Steps)
	default:
		w.opts.Logger.ErrorContext(ctx, "working on a run", "id", id, "error", err)
	}
}
