package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/store"
)

func (a *app) evalResumeCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:               "resume ID",
		Short:             "Go on with an evaluation that was interrupted, has stopped or has failed",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeEvalFirst,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			return a.resumeEval(ctx, st, &f, args[0])
		}),
	}
	f.register(cmd)
	return cmd
}

func (a *app) resumeEval(ctx context.Context, st *store.Store, f *evalFlags, typed string) error {
	if err := f.check(); err != nil {
		return err
	}
	stored, err := findEval(ctx, st, typed, toChange)
	if err != nil {
		return err
	}
	suite, err := stored.reader.Suite(ctx, stored.ID)
	if err != nil {
		return err
	}
	if err := f.checkJUnit(suite); err != nil {
		return err
	}
	if err := a.routeToGoOn(&f.clientFlags, "evaluation", stored.marks); err != nil {
		return err
	}
	evals, err := a.newEvalRunner(st, &f.clientFlags)
	if err != nil {
		return err
	}

	return a.attendEval(f, stored.marks, func(opts eval.RunOptions) (*eval.Result, error) {
		res, err := a.resumeWithTeams(ctx, evals, stored.ID, suite.File, opts)
		if errors.Is(err, agent.ErrChanged) {
			return nil, usageError("the evaluation was imported, and can go on only where it came from")
		}
		return res, err
	})
}

// resumeWithTeams reads the suite's file only if a team has trials left, since all else is stored. Any other
// evaluation thus goes on although its file has changed or is gone.
func (a *app) resumeWithTeams(
	ctx context.Context, evals *eval.Runner, id, file string, opts eval.RunOptions,
) (*eval.Result, error) {
	res, err := evals.Resume(ctx, id, nil, opts)
	if res != nil || !isAbout(err, "team") || file == "" {
		return res, err
	}
	suite, err := a.loadSuite(file)
	if err != nil {
		return nil, err
	}
	return evals.Resume(ctx, id, suite, opts)
}

// isAbout reports whether an error refuses that part of an evaluation's input.
func isAbout(err error, path string) bool {
	return errors.Is(err, agx.KindInvalidInput) && agx.AsError(err).Path == path
}
