package main

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/telemetry"
	"github.com/agx-framework/agx/worker"
)

// serviceFlags are the flags of the commands that keep running.
type serviceFlags struct {
	teams                  []string
	workers                int
	simulate, traceContent bool
	lease, grace           time.Duration
	level                  slog.Level
}

func (f *serviceFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.teams, "team", nil, "a team's `file`; may be repeated")
	flags.IntVar(&f.workers, "workers", 32, "runs to work on at once")
	flags.DurationVar(&f.lease, "lease", 15*time.Second, "how long a silent process keeps a run")
	flags.DurationVar(&f.grace, "grace", 20*time.Second, "how long requests and tools get to finish at shutdown")
	flags.BoolVar(&f.traceContent, "trace-content", false, "put messages and arguments in OpenTelemetry spans")
	flags.TextVar(&f.level, "log-level", slog.LevelInfo, "debug, info, warn or error")
	addSimulateFlag(cmd, &f.simulate)
}

// minLease leaves time for five heartbeats, each a write to the store.
const minLease = time.Second

func (f *serviceFlags) check() error {
	switch {
	case f.workers < 0:
		return usageError("--workers cannot be negative")
	case f.lease < minLease:
		return usageError("--lease must be at least %s", minLease)
	case f.grace <= 0:
		return usageError("--grace must be more than 0")
	}
	return nil
}

// service is what serve and worker share.
type service struct {
	client *agx.Client
	runner *agent.Runner
	worker *worker.Worker
	logger *slog.Logger
	close  func()
}

// simulatedPace lets a person watch a simulated reply arrive.
const simulatedPace = 25 * time.Millisecond

func (a *app) newService(ctx context.Context, st *store.Store, f *serviceFlags) (*service, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	logging := &slog.HandlerOptions{Level: f.level}
	s := &service{logger: slog.New(slog.NewJSONHandler(a.stderr, logging)), close: func() {}}
	if isTerminal(a.stderr) {
		s.logger = slog.New(slog.NewTextHandler(a.stderr, logging))
	}
	opts := agent.Options{Store: st, Lease: f.lease, Grace: f.grace}
	for _, path := range f.teams {
		team, err := teamfile.Load(path, a.teamOptions())
		if err != nil {
			return nil, err
		}
		opts.Teams = append(opts.Teams, team)
	}
	if a.config.Model = defaultModel(a.config); f.simulate {
		simulate(a.config, simulatedPace)
	}
	var err error
	if s.client, err = a.config.Client(); err != nil {
		return nil, err
	}
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") != "" {
		tracing, err := s.startTracing(ctx, f.traceContent)
		if err != nil {
			return nil, err
		}
		s.client, opts.Hooks.Trace = s.client.With(tracing.Middleware()), tracing.Trace
	}
	opts.Client = s.client
	if s.runner, err = agent.NewRunner(opts); err == nil {
		s.worker, err = worker.New(ctx, s.runner, worker.Options{Concurrency: f.workers, Sweep: min(f.lease/5, 3*time.Second), Logger: s.logger})
	}
	return s, err
}

func (s *service) startTracing(ctx context.Context, content bool) (*telemetry.Tracing, error) {
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	// The SDK would write plain lines among the JSON ones.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { s.logger.Warn("tracing", "error", err) }))
	identity, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "agx")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, usageError("OTEL_RESOURCE_ATTRIBUTES: %v", err)
	}
	provider := trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(identity))
	s.close = func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			s.logger.Warn("sending the last spans", "error", err)
		}
	}
	return telemetry.New(telemetry.Options{TracerProvider: provider, Content: content}), nil
}

func (a *app) workerCommand() *cobra.Command {
	var f serviceFlags
	cmd := &cobra.Command{
		Use:   "worker --team FILE...",
		Short: "Carry out the runs that servers queue",
		Args:  cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
			if len(f.teams) == 0 || f.workers < 1 {
				return usageError("a worker needs --team, and --workers of at least 1")
			}
			s, err := a.newService(ctx, st, &f)
			if err != nil {
				return err
			}
			defer s.close()
			s.logger.Info("working", "teams", s.runner.Teams())
			defer context.AfterFunc(ctx, func() { s.logger.Info("draining") })()
			return s.worker.Run(ctx)
		}),
	}
	f.register(cmd)
	return cmd
}
