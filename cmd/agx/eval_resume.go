package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/store"
)

func (a *app) evalResumeCommand() *cobra.Command {
	const summary = "Go on with an evaluation that was interrupted, has stopped or has failed"
	return a.evalSequelCommand("resume", summary, new(evalFlags), (*eval.Runner).Resume)
}

func (a *app) evalRetryCommand() *cobra.Command {
	const summary = "Copy a completed evaluation, and make again the requests that met an outage"
	var f evalFlags
	cmd := a.evalSequelCommand("retry", summary, &f, (*eval.Runner).Retry)
	cmd.Flags().BoolVar(&f.options.RealTools, "real-tools", false, "let a team that had real tools act again")
	return cmd
}

func (a *app) evalSequelCommand(name, summary string, f *evalFlags, goOn evalSequel) *cobra.Command {
	cmd := &cobra.Command{
		Use:               name + " ID",
		Short:             summary,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeEvalFirst,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			return a.goOnWithEval(ctx, st, f, args[0], goOn)
		}),
	}
	f.register(cmd)
	return cmd
}

// evalSequel is Resume or Retry.
type evalSequel func(*eval.Runner, context.Context, string, *eval.Suite, eval.RunOptions) (*eval.Result, error)

func (a *app) goOnWithEval(ctx context.Context, st *store.Store, f *evalFlags, typed string, goOn evalSequel) error {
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
	if err := f.checkJUnit(); err != nil {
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
		res, err := a.withTeamsOf(suite.File, func(code *eval.Suite) (*eval.Result, error) {
			return goOn(evals, batchrun.WithLabels(ctx, stored.marks), stored.ID, code, opts)
		})
		if isAbout(err, "real_tools") {
			return nil, usageError("%s; to allow that, add --real-tools", agx.AsError(err).Message)
		}
		if errors.Is(err, agent.ErrChanged) {
			return nil, usageError("the evaluation was imported, and can go on only where it came from")
		}
		return res, err
	})
}

// withTeamsOf reads a suite's file only if a team has trials left, since all else is stored. Any other evaluation thus
// goes on although its file has changed or is gone.
func (a *app) withTeamsOf(file string, work func(*eval.Suite) (*eval.Result, error)) (*eval.Result, error) {
	res, err := work(nil)
	if res != nil || !isAbout(err, "team") || file == "" {
		return res, err
	}
	suite, err := a.loadSuite(file)
	if err != nil {
		return nil, err
	}
	return work(suite)
}

// isAbout reports whether an error refuses that part of an evaluation's input.
func isAbout(err error, path string) bool {
	return errors.Is(err, agx.KindInvalidInput) && agx.AsError(err).Path == path
}
