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

// runJob says that a run may be due. A second job for the same run does no harm.
type runJob struct {
	Run string `json:"run"`
}

func (runJob) Kind() string { return storage.JobKind }

// A run that was interrupted goes before those that have not begun.
const (
	priorityRescue = 1
	priorityNormal = 2
)

// queueOf gives each team a queue, so that a process gets only the runs whose tools it has.
func queueOf(team string) string {
	sum := sha256.Sum256([]byte(team))
	return fmt.Sprintf("agx_%x", sum[:8])
}

func (w *Worker) useRiver(ctx context.Context) error {
	driver, logger := riverdatabasesql.New(w.db.Pool()), slog.New(warningsOnly{w.opts.Logger.Handler()})
	if err := w.migrate(ctx, driver, logger); err != nil {
		return fmt.Errorf("making the queue's tables: %w", err)
	}
	config := &river.Config{
		Logger: logger, Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{}, MaxAttempts: 1,
		PollOnly: true, FetchCooldown: 20 * time.Millisecond, FetchPollInterval: 150 * time.Millisecond,
		// A run that outlasts its job is handed back to the queue, as when a worker drains.
		JobTimeout: 24 * time.Hour, RescueStuckJobsAfter: 25 * time.Hour, CompletedJobRetentionPeriod: time.Hour,
	}
	for _, team := range w.runner.Teams() {
		config.Queues[queueOf(team)] = river.QueueConfig{MaxWorkers: w.opts.Concurrency}
	}
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[runJob]) error {
		w.work(ctx, job.Args.Run)
		return nil
	}))
	client, err := river.NewClient(driver, config)
	if err != nil {
		return err
	}
	w.db.AttachJobQueue(func(ctx context.Context, tx *sql.Tx, run *storage.Run) error {
		opts := &river.InsertOpts{Queue: queueOf(run.Team), Priority: priorityNormal}
		if run.Holder != "" {
			opts.Priority = priorityRescue
		}
		_, err := client.InsertTx(ctx, tx, runJob{run.ID}, opts)
		return err
	})
	w.run = func(ctx context.Context) error { return w.runRiver(ctx, client) }
	return nil
}

// migrate holds a lock, since River's migrations take none.
func (w *Worker) migrate(ctx context.Context, driver *riverdatabasesql.Driver, logger *slog.Logger) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: logger})
	if err != nil {
		return err
	}
	return w.db.MigrateJobQueue(ctx, func() error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
}

// runRiver sweeps on every worker, and not as River's periodic job: that runs on
// the leader alone, which may be the process that has just died or frozen.
func (w *Worker) runRiver(ctx context.Context, client *river.Client[*sql.Tx]) error {
	if err := client.Start(ctx); err != nil && ctx.Err() == nil {
		return err
	} else if err != nil {
		return nil
	}
	for tick := time.Tick(w.opts.Sweep); ; {
		err := w.db.Write(ctx, func(tx *storage.Tx) error {
			for _, run := range tx.DueRunsWithoutJob(w.runner.Teams()) {
				tx.Enqueue(&run)
			}
			return nil
		})
		if err != nil && ctx.Err() == nil {
			w.opts.Logger.WarnContext(ctx, "looking for interrupted runs", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			<-client.Stopped()
			return nil
		}
	}
}
