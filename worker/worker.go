// Package worker carries out the runs that agent.Runner.Start queues. Make a [Worker] with [New], and call
// [Worker.Run].
//
// On SQLite the table of runs is the queue, for the processes of one machine. On PostgreSQL runs are River jobs, each
// queued in the transaction that makes its run due, and any number of machines can work. Either way a run's lease, not
// the queue, decides who has it, so offering a run twice does no harm.
//
// A worker can also start runs at the times of a cron expression: see [Worker.AddSchedule].
//
// To read the code, begin with worker.go, and then local.go for SQLite or river.go for PostgreSQL.
package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/toolset"
	"github.com/agx-framework/agx/store"
)

const (
	defaultConcurrency = 32
	defaultSweep       = 3 * time.Second
)

// Options configures a Worker. The zero Options is ready to use.
type Options struct {
	// Concurrency bounds the runs that this worker has at once: in all on SQLite, and for each team on PostgreSQL. A
	// run that waits for a person does not count. Zero or less gives 32.
	Concurrency int
	// Sweep is how often it looks for runs whose holder has gone, and on SQLite for those that another process has
	// queued. Zero or less gives three seconds.
	Sweep time.Duration
	// Logger gets a line for each stretch of work on a run, and the errors that Run outlives. Nil gives slog.Default.
	Logger *slog.Logger
}

func (o Options) withDefaults() Options {
	if o.Concurrency <= 0 {
		o.Concurrency = defaultConcurrency
	}
	if o.Sweep <= 0 {
		o.Sweep = defaultSweep
	}
	if o.Logger == nil {
		o.Logger = slog.Default()
	}
	return o
}

// Worker works on the runs of its runner's teams, and leaves other teams' runs queued. Any number of workers may share
// a store, in one process or in many.
type Worker struct {
	runner *agent.Runner
	db     *storage.DB
	opts   Options
	// versions maps the name of each of its teams to the version that it has.
	versions map[string]string
	// serve is the engine's queue. It passes due runs to work until ctx ends, and returns once all those calls have.
	serve      func(ctx context.Context) error
	schedulers []*scheduler
}

// New returns a worker that does nothing until Run is called. It holds nothing that needs closing.
//
// On PostgreSQL it also makes River's tables, within ctx, and has every runner on the same store write a job for each
// run that it queues. So a process that only starts runs calls New and never Run. Without that, its runs wait for a
// worker's next sweep. On SQLite, New cannot fail.
func New(ctx context.Context, runner *agent.Runner, opts Options) (*Worker, error) {
	w := &Worker{runner: runner, db: storage.Of(runner.Store()), opts: opts.withDefaults()}
	w.versions = map[string]string{}
	for _, team := range runner.Teams() {
		w.versions[team] = runner.TeamVersion(team)
	}

	if !w.db.IsServer() {
		w.serve = localQueue{w}.serve
		return w, nil
	}

	queue, err := newRiverQueue(ctx, w)
	if err != nil {
		return nil, err
	}
	w.serve = queue.serve
	return w, nil
}

// Run works until ctx ends. It then lets running tools finish, within the runner's Grace, hands its runs back to the
// queue, and returns nil. Close the store only after that. Run must not be called again before it has returned.
//
// A connection to an MCP server is kept for the same owner's next run. Run closes them all before it returns.
//
// It returns an error only if the queue cannot be started, or the store is read-only. A later failure of the store is
// logged, and the run is taken up again by a sweep.
func (w *Worker) Run(ctx context.Context) error {
	if len(w.runner.Teams()) == 0 {
		<-ctx.Done()
		return nil
	}

	if err := w.db.CheckWritable(ctx); errors.Is(err, storage.ErrReadOnly) {
		return err
	}

	withdraw := w.announce(ctx)
	defer withdraw()
	stopSchedules := w.startSchedules(ctx)
	defer stopSchedules()
	var connections toolset.Pool
	defer connections.Close()
	return w.serve(connections.Into(ctx))
}

// work carries a run on, if it is still due, and logs the outcome. It returns no error, because there is nothing for a
// queue to retry: a run that is still due afterwards is found by the next sweep.
func (w *Worker) work(ctx context.Context, id string) {
	run, err := w.runner.Resume(ctx, id, agent.ResumeOptions{OnlyIfDue: true})

	log := w.opts.Logger
	switch {
	case run != nil && errors.Is(err, agent.ErrBusy):
		log.WarnContext(ctx, "lost a run's lease", "id", id, "team", run.Team)
	case errors.Is(err, agent.ErrBusy): // another worker was first
	case errors.Is(err, store.ErrNotFound): // its conversation was deleted
	case run == nil && ctx.Err() != nil: // this worker began to drain before it had the run
	case errors.Is(err, store.ErrTooNew):
		log.WarnContext(ctx, "left a run for a newer worker", "id", id, "error", err)
	case run != nil && !run.RetryAt.IsZero():
		log.WarnContext(ctx, "delayed a run",
			"id", id, "team", run.Team, "retry_at", run.RetryAt, "error", cmp.Or(err, errors.New(run.Detail)))
	case run != nil && isOrdinary(run, err):
		log.InfoContext(ctx, "run",
			"id", id, "team", run.Team, "status", run.Status, "reason", run.Reason, "steps", run.Steps)
	default:
		log.ErrorContext(ctx, "working on a run", "id", id, "error", err)
	}
}

// isOrdinary reports whether the worker did its part: the run has ended, well or not, or waits, or was handed back.
func isOrdinary(run *agent.Run, err error) bool {
	return err == nil || errors.Is(err, agent.ErrUnfinished) || run.Status == agent.StatusQueued
}

// pause waits for a time, or until ctx ends.
func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
