package main

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

func dbosChain(ctx dbos.Context, steps int) (last tally, err error) {
	for i := range steps {
		step := func(context.Context) (tally, error) { return last.next(), nil }
		last, err = dbos.RunAsStep(ctx, step, dbos.WithStepName(stepName(i)))
		if err != nil {
			return tally{}, err
		}
	}
	return last, nil
}

// dbosEngine uses DBOS as its README does, with its defaults. They give it 20 connections, where AGX has 13.
type dbosEngine struct{ ctx dbos.Context }

func openDBOS(ctx context.Context, url string) (dbosEngine, error) {
	errorsOnly := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	launched, err := dbos.NewContext(ctx, dbos.Config{AppName: "bench", DatabaseURL: url, Logger: errorsOnly})
	if err != nil {
		return dbosEngine{}, err
	}
	dbos.RegisterWorkflow(launched, dbosChain)
	return dbosEngine{launched}, dbos.Launch(launched)
}

func (e dbosEngine) close() { _ = dbos.Shutdown(e.ctx, 5*time.Second) } // its database is about to be dropped

func (e dbosEngine) run(_ context.Context, steps int) (string, tally, error) {
	handle, err := dbos.RunWorkflow(e.ctx, dbosChain, steps)
	if err != nil {
		return "", tally{}, err
	}
	last, err := handle.GetResult()
	return handle.GetWorkflowID(), last, err
}

func (e dbosEngine) storedSteps(_ context.Context, id string) (int, error) {
	steps, err := dbos.GetWorkflowSteps(e.ctx, id)
	return len(steps), err
}
