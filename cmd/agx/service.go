package main

import (
	"context"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/worker"
)

const (
	// minLease leaves time for five renewals, each of which is a write to the store.
	minLease = time.Second
	// A worker looks for lapsed leases several times in the length of one, and at least every maxSweepInterval.
	sweepsPerLease   = 5
	maxSweepInterval = 3 * time.Second
	// simulatedPace lets a person watch a simulated reply arrive.
	simulatedPace = 25 * time.Millisecond
)

// serviceFlags are the flags of serve and worker, the commands that keep running.
type serviceFlags struct {
	teamFiles              []string
	workers                int
	simulate, traceContent bool
	batches                bool
	lease, grace           time.Duration
	logLevel               slog.Level
}

func (f *serviceFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.teamFiles, "team", nil, "a team's `file`; may be repeated")
	flags.BoolVar(&f.batches, "batches", false, "also work on the batches from agx batch run --detach")
	flags.IntVar(&f.workers, "workers", 32, "runs to work on at once")
	flags.DurationVar(&f.lease, "lease", 15*time.Second, "how long a silent process keeps a run")
	flags.DurationVar(&f.grace, "grace", 20*time.Second, "how long requests and tools get to finish at shutdown")
	flags.BoolVar(&f.traceContent, "trace-content", false, "put messages and arguments in OpenTelemetry spans")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "debug, info, warn or error")
	addSimulateFlag(cmd, &f.simulate)
	addReplyCacheFlag(cmd)
}

// validate leaves --workers to each command, since only a server can do with none.
func (f *serviceFlags) validate() error {
	if f.lease < minLease {
		return usageError("--lease must be at least %s", minLease)
	}
	if f.grace <= 0 {
		return usageError("--grace must be more than 0")
	}
	if f.batches && (f.simulate || f.workers == 0) {
		return usageError("--batches works on real batches, so it takes no --simulate or --workers 0")
	}
	return nil
}

// service is what serve and worker both set up.
type service struct {
	client *agx.Client
	runner *agent.Runner
	worker *worker.Worker
	// batches is nil without --batches.
	batches *batchWorker
	logger  *slog.Logger
	// close sends the spans that are still waiting, if there is tracing.
	close func()
}

// newService returns a service whose worker has not been started. The caller closes it.
func (a *app) newService(ctx context.Context, st *store.Store, f *serviceFlags) (*service, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	teams, err := a.loadTeams(f.teamFiles)
	if err != nil {
		return nil, err
	}
	if f.batches && a.recordings.replays() {
		return nil, usageError("--batches works on real batches, so it takes no --replay")
	}
	if err := a.recordings.connect(a.config, f.simulate, simulatedPace); err != nil {
		return nil, err
	}
	client, err := a.clientWithDefaultModel()
	if err != nil {
		return nil, err
	}
	client, err = a.withReplyCache(client, st)
	if err != nil {
		return nil, err
	}

	svc := &service{client: client, logger: a.newLogger(f.logLevel), close: func() {}}
	if a.stderr == io.Writer(os.Stderr) { // the store and the runs log rare faults there, and all lines must be alike
		slog.SetDefault(svc.logger)
	}
	exporters, err := newSpanExporters(ctx, svc.logger, a.stdout)
	if err != nil {
		return nil, err
	}
	var hooks agent.Hooks
	if len(exporters) > 0 {
		tracing, flush, err := startTracing(ctx, exporters, svc.logger, f.traceContent)
		if err != nil {
			return nil, err
		}
		svc.client = client.With(tracing.Middleware())
		svc.close = flush
		hooks.Trace = tracing.Trace
	}

	runOptions := agent.Options{
		Client: svc.client,
		Store:  st,
		Teams:  teams,
		Hooks:  hooks,
		Lease:  f.lease,
		Grace:  f.grace,
	}
	svc.runner, err = agent.NewRunner(runOptions)
	if err != nil {
		return nil, err
	}
	workersRunner := svc.runner
	if f.batches {
		svc.batches, err = newBatchWorker(runOptions, svc.logger)
		if err != nil {
			return nil, err
		}
		workersRunner = svc.batches.runs
	}
	svc.worker, err = worker.New(ctx, workersRunner, worker.Options{
		Concurrency: f.workers,
		Sweep:       min(f.lease/sweepsPerLease, maxSweepInterval),
		Logger:      svc.logger,
	})
	if err != nil {
		return nil, err
	}
	return svc, nil
}

// work runs the worker, and returns as that does.
func (svc *service) work(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var chores sync.WaitGroup
	defer chores.Wait()
	defer stop()
	if svc.batches != nil {
		chores.Go(func() { svc.batches.watchCancelled(ctx) })
	}
	return svc.worker.Run(ctx)
}

func (a *app) loadTeams(paths []string) ([]*agent.Team, error) {
	var teams []*agent.Team
	for _, path := range paths {
		team, err := teamfile.Load(path, a.teamOptions())
		if err != nil {
			return nil, err
		}
		teams = append(teams, team)
	}
	return teams, nil
}

// newLogger writes to standard error: text for a person at a terminal, and otherwise JSON.
func (a *app) newLogger(level slog.Level) *slog.Logger {
	opts := &slog.HandlerOptions{Level: level}
	if isTerminal(a.stderr) {
		return slog.New(slog.NewTextHandler(a.stderr, opts))
	}
	return slog.New(slog.NewJSONHandler(a.stderr, opts))
}
