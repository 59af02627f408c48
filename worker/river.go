package worker

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/agx-framework/agx/internal/storage"
)

// riverQueue is the queue on PostgreSQL. A job only says that a run may be due. It has one attempt and never fails,
// since the journal and the lease do what River's retries and rescues would.
type riverQueue struct {
	worker *Worker
	client *river.Client[*sql.Tx]
}

// runJob is the arguments of a job. storage.Tx.DueRunsWithoutJob reads them.
type runJob struct {
	Run string `json:"run"`
}

// Kind implements [river.JobArgs].
func (runJob) Kind() string { return storage.JobKind }

// A run that was interrupted goes before those that have not begun.
const (
	priorityRescue = 1
	priorityNormal = 2
)

const (
	// pollInterval is how often River looks for jobs. Listening for them would take another connection.
	pollInterval = 150 * time.Millisecond
	// fetchCooldown is the least time between two fetches.
	fetchCooldown = 20 * time.Millisecond
	// jobTimeout ends a job's context. A run that outlasts it is handed back to the queue, as when a worker drains.
	jobTimeout = 24 * time.Hour
	// stuckAfter is when River tidies away the job of a worker that died. It must be above jobTimeout.
	stuckAfter = jobTimeout + time.Hour
	// keepCompleted is how long a finished job's row stays.
	keepCompleted = time.Hour
)

// queueOf gives each team a queue, so that a process gets only the runs whose tools it has. The name is a hash because
// River allows few characters in one.
func queueOf(team string) string {
	sum := sha256.Sum256([]byte(team))
	return fmt.Sprintf("agx_%x", sum[:8])
}

// newRiverQueue makes River's tables, and has the store write jobs.
func newRiverQueue(ctx context.Context, w *Worker) (*riverQueue, error) {
	driver := riverdatabasesql.New(w.db.Pool())
	logger := slog.New(warningsOnly{w.opts.Logger.Handler()})
	if err := migrateRiver(ctx, w.db, driver, logger); err != nil {
		return nil, fmt.Errorf("making the queue's tables: %w", err)
	}

	// Jobs are written by a client of their own, which knows nothing of this worker. So it serves every runner and
	// worker on the store alike, and goes on doing so when this worker has stopped.
	writer, err := river.NewClient(driver, &river.Config{Logger: logger, MaxAttempts: 1})
	if err != nil {
		return nil, err
	}
	client, err := river.NewClient(driver, riverConfig(w, logger))
	if err != nil {
		return nil, err
	}
	w.db.AttachJobQueue(jobWriter{writer}.insert)
	return &riverQueue{worker: w, client: client}, nil
}

// migrateRiver takes turns with other processes, which River's migrations do not do by themselves.
func migrateRiver(ctx context.Context, db *storage.DB, driver *riverdatabasesql.Driver, logger *slog.Logger) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: logger})
	if err != nil {
		return err
	}
	return db.MigrateJobQueue(ctx, func() error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
}

// riverConfig returns the settings of the client that fetches the jobs of a worker's teams.
func riverConfig(w *Worker, logger *slog.Logger) *river.Config {
	queues := map[string]river.QueueConfig{}
	for _, team := range w.runner.Teams() {
		queues[queueOf(team)] = river.QueueConfig{MaxWorkers: w.opts.Concurrency}
	}

	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[runJob]) error {
		w.work(ctx, job.Args.Run)
		return nil
	}))

	return &river.Config{
		Logger:                      logger,
		Queues:                      queues,
		Workers:                     workers,
		PollOnly:                    true,
		FetchPollInterval:           pollInterval,
		FetchCooldown:               fetchCooldown,
		JobTimeout:                  jobTimeout,
		RescueStuckJobsAfter:        stuckAfter,
		CompletedJobRetentionPeriod: keepCompleted,
	}
}

// jobWriter adds jobs to the store's transactions.
type jobWriter struct{ client *river.Client[*sql.Tx] }

// insert is a storage.JobQueue.
func (w jobWriter) insert(ctx context.Context, tx *sql.Tx, run *storage.Run, delay time.Duration) error {
	opts := &river.InsertOpts{Queue: queueOf(run.Team), Priority: priorityNormal}
	if run.Holder != "" { // it is due although it has a holder, so that one has gone
		opts.Priority = priorityRescue
	}
	if delay > 0 {
		opts.ScheduledAt = time.Now().Add(delay)
	}
	_, err := w.client.InsertTx(ctx, tx, runJob{Run: run.ID}, opts)
	return err
}

// serve sweeps on every worker, and not as a periodic job of River's. Those run on River's leader alone, which may be
// the very process that has just died or frozen.
func (q *riverQueue) serve(ctx context.Context) error {
	if err := q.client.Start(ctx); err != nil {
		if ctx.Err() != nil { // it was stopped while starting, which is no failure
			return nil
		}
		return err
	}

	ticker := time.NewTicker(q.worker.opts.Sweep)
	defer ticker.Stop()
	for {
		q.sweep(ctx)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			<-q.client.Stopped()
			return nil
		}
	}
}

// sweep writes a job for each due run that has none: its holder has gone, or it was queued without one.
func (q *riverQueue) sweep(ctx context.Context) {
	w := q.worker
	err := w.db.Write(ctx, func(tx *storage.Tx) error {
		for _, run := range tx.DueRunsWithoutJob(w.versions) {
			tx.Enqueue(&run, 0)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		w.opts.Logger.WarnContext(ctx, "looking for interrupted runs", "error", err)
	}
}
