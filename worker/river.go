package worker

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/agx-framework/agx/internal/storage"
)

// riverQueue is the queue on PostgreSQL. A job only says that a run may be due. It has one attempt and never fails,
// since the journal and the lease do what River's retries and rescues would.
//
// No client of AGX's is ever River's leader, since the tables may be another program's too. Every worker sees to AGX's
// own jobs instead, so nothing waits for an election when one dies.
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
	// stuckAfter is when the job of a worker that died is tidied away. It must be above jobTimeout.
	stuckAfter = jobTimeout + time.Hour
	// keepCompleted is how long a finished job's row stays.
	keepCompleted = time.Hour
	// tidyEvery is how often old jobs are deleted.
	tidyEvery = time.Minute
	// releaseEvery is how often scheduled jobs are looked at, so that each is available before its time.
	releaseEvery = storage.JobLookAhead / 2
	// restPerSearch keeps sweeps to a small share of the time. The rest is at most longestRest, since a search may have
	// been long only because the server stalled.
	restPerSearch = 10
	longestRest   = 10 * time.Second
)

// queueOf gives each team a queue, so that a process gets only the runs whose tools it has. The name is a hash because
// River allows few characters in one.
func queueOf(team string) string {
	sum := sha256.Sum256([]byte(team))
	return fmt.Sprintf("agx_%x", sum[:8])
}

// queue passes due runs to a worker, as Worker.serve describes.
type queue interface {
	serve(ctx context.Context) error
}

// newRiverQueue makes River's tables, and has the store write jobs. If another program's tables are in the way, it
// returns the queue that needs none.
func newRiverQueue(ctx context.Context, w *Worker) (queue, error) {
	driver := riverdatabasesql.New(w.db.Pool())
	logger := slog.New(warningsOnly{w.opts.Logger.Handler()})
	err := w.db.MakeJobTables(ctx, riverTables{driver: driver, logger: logger})
	if errors.Is(err, storage.ErrForeignQueue) {
		logger.WarnContext(ctx, "taking runs from their own table, and not through River", "reason", err)
		return localQueue{w}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("making the queue's tables: %w", err)
	}
	schema, err := w.db.JobSchema(ctx)
	if err != nil {
		return nil, err
	}

	// Jobs are written by a client of their own, which knows nothing of this worker. So it serves every runner and
	// worker on the store alike, and goes on doing so when this worker has stopped.
	writer, err := river.NewClient(driver, &river.Config{Logger: logger, Schema: schema, MaxAttempts: 1})
	if err != nil {
		return nil, err
	}
	client, err := river.NewClient(driver, riverConfig(w, schema, logger))
	if err != nil {
		return nil, err
	}
	w.db.AttachJobQueue(jobWriter{writer}.insert)
	return &riverQueue{worker: w, client: client}, nil
}

// riverConfig returns the settings of the client that fetches the jobs of a worker's teams.
func riverConfig(w *Worker, schema string, logger *slog.Logger) *river.Config {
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
		Logger:                 logger,
		Schema:                 schema,
		Queues:                 queues,
		Workers:                workers,
		LeaderElectionDisabled: true,
		PollOnly:               true,
		FetchPollInterval:      pollInterval,
		FetchCooldown:          fetchCooldown,
		JobTimeout:             jobTimeout,
	}
}

// jobWriter adds jobs to the store's transactions.
type jobWriter struct{ client *river.Client[*sql.Tx] }

// insert is a storage.JobQueue.
func (w jobWriter) insert(ctx context.Context, tx *sql.Tx, run *storage.Run, at time.Time) error {
	opts := &river.InsertOpts{Queue: queueOf(run.Team), Priority: priorityNormal, ScheduledAt: at}
	if run.Holder != "" { // it is due although it has a holder, so that one has gone
		opts.Priority = priorityRescue
	}
	_, err := w.client.InsertTx(ctx, tx, runJob{Run: run.ID}, opts)
	return err
}

func (q *riverQueue) serve(ctx context.Context) error {
	if err := q.client.Start(ctx); err != nil {
		if ctx.Err() != nil { // it was stopped while starting, which is no failure
			return nil
		}
		return err
	}

	var chores sync.WaitGroup
	chores.Go(func() { q.repeat(ctx, "looking for interrupted runs", q.worker.opts.Sweep, q.sweep) })
	chores.Go(func() { q.repeat(ctx, "looking for delayed runs", releaseEvery, q.releaseScheduled) })
	chores.Go(func() { q.repeat(ctx, "deleting old jobs", tidyEvery, q.tidy) })
	chores.Wait()
	<-q.client.Stopped()
	return nil
}

// repeat does a chore at once and then at an interval, until ctx ends. Of failures in a row it logs the first.
func (q *riverQueue) repeat(ctx context.Context, what string, every time.Duration, chore func(context.Context) error) {
	ticks := time.Tick(every)
	failing := false
	for ctx.Err() == nil {
		err := chore(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			q.worker.opts.Logger.WarnContext(ctx, what, "error", err)
		}
		failing = err != nil

		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

// sweep writes a job for each due run that has none: its holder has gone, or it was queued without one.
//
// Its search takes time in line with the runs that are due. At a fixed interval, the sweeps during a burst would
// together take time in line with its square. So after a long search it rests.
func (q *riverQueue) sweep(ctx context.Context) error {
	var searched time.Duration
	err := q.worker.db.Write(ctx, func(tx *storage.Tx) error {
		began := time.Now()
		var runs []storage.Run
		for team, version := range q.worker.versions {
			runs = append(runs, tx.DueRunsWithoutJob(team, version, queueOf(team))...)
		}
		searched = time.Since(began)

		for _, run := range runs {
			tx.Enqueue(&run, 0)
		}
		return nil
	})
	if err == nil {
		pause(ctx, min(restPerSearch*searched, longestRest))
	}
	return err
}

func (q *riverQueue) releaseScheduled(ctx context.Context) error {
	var queues []string
	for team := range q.worker.versions {
		queues = append(queues, queueOf(team))
	}
	return q.worker.db.Write(ctx, func(tx *storage.Tx) error {
		tx.ReleaseScheduledJobs(queues)
		return nil
	})
}

func (q *riverQueue) tidy(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		err = q.worker.db.Write(ctx, func(tx *storage.Tx) error {
			more = tx.DeleteOldJobs(keepCompleted, stuckAfter)
			return nil
		})
	}
	return err
}
