package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/store"
)

type evalRescoreFlags struct {
	evalFlags
	judge string
}

func (a *app) evalRescoreCommand() *cobra.Command {
	var f evalRescoreFlags
	cmd := &cobra.Command{
		Use:   "rescore ID [SUITE]",
		Short: "Check an evaluation's answers again, as its suite or another now says",
		Long: `Store a new evaluation that has the answers of a completed one, and the checks of a suite: by default, the
file that it came from. No model is asked, except the judge under --rejudge.`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: a.completeEvalFirst,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			return a.rescoreEval(ctx, st, &f, args[0], args[1:])
		}),
	}
	f.register(cmd)
	addJudgeFlag(cmd, &f.judge)
	a.addBaselineFlag(cmd, &f.options.Baseline)
	cmd.Flags().BoolVar(&f.options.Rejudge, "rejudge", false, "ask the judge for the verdicts that are missing")
	cmd.Flags().BoolVar(&f.options.SkipNew, "skip-new", false, "leave out the cases that are new or have changed")
	return cmd
}

func (a *app) rescoreEval(
	ctx context.Context, st *store.Store, f *evalRescoreFlags, typed string, files []string,
) error {
	if err := f.check(); err != nil {
		return err
	}
	earlier, err := findEval(ctx, st, typed, toRead)
	if err != nil {
		return err
	}
	a.noteWholeID("The answers of", typed, earlier.ID)
	suite, err := a.suiteToRescore(ctx, earlier, files)
	if err != nil {
		return err
	}
	if err := f.checkJUnit(); err != nil {
		return err
	}
	if err := a.findBaseline(ctx, st, &f.evalFlags); err != nil {
		return err
	}
	marks, err := a.routeRescore(f, earlier.marks, suite)
	if err != nil {
		return err
	}
	evals := earlier.reader
	if f.options.Rejudge {
		evals, err = a.newEvalRunner(st, &f.clientFlags)
		if err != nil {
			return err
		}
	}

	return a.attendEval(&f.evalFlags, marks, func(opts eval.RunOptions) (*eval.Result, error) {
		res, err := evals.Rescore(batchrun.WithLabels(ctx, marks), earlier.ID, suite, opts)
		if isAbout(err, "rejudge") {
			return nil, usageError("%s; add --rejudge", agx.AsError(err).Message)
		}
		if isAbout(err, "skip_new") {
			return nil, usageError("%s; run the suite, or add --skip-new", agx.AsError(err).Message)
		}
		return res, err
	})
}

// suiteToRescore returns the one in files, or else in the evaluation's own file, or else the stored one. That comes
// with no judge, which keeps the one that the evaluation had.
func (a *app) suiteToRescore(ctx context.Context, earlier *storedEval, files []string) (*eval.Suite, error) {
	if len(files) > 0 {
		return a.loadSuite(files[0])
	}
	stored, err := earlier.reader.Suite(ctx, earlier.ID)
	switch {
	case err != nil:
		return nil, err
	case exists(stored.File):
		return a.loadSuite(stored.File)
	case stored.File != "":
		a.note("warning: %s is gone, so the checks are the stored ones", stored.File)
	}
	stored.Judge = ""
	return stored, nil
}

// routeRescore gives a suite the judge that is to replace the earlier one, or none, and returns the new evaluation's
// marks. What was simulated stays so.
func (a *app) routeRescore(
	f *evalRescoreFlags, earlier map[string]string, suite *eval.Suite,
) (map[string]string, error) {
	inFile := cmp.Or(suite.Judge, earlier[judgeMark])
	if f.judge == "" && inFile == earlier[judgeMark] {
		suite.Judge = ""
		if !f.options.Rejudge {
			return earlier, nil
		}
		return earlier, a.routeToGoOn(&f.clientFlags, "evaluation", earlier)
	}

	if earlier[replayedMark] != "" && f.options.Rejudge {
		if err := a.recordings.checkMayGoOn("evaluation", earlier, f.simulate); err != nil {
			return nil, err
		}
	}
	f.simulate = f.simulate || earlier[simulatedMark] != ""
	marks := a.newMarks(&f.clientFlags)
	markJudge(marks, inFile)
	suite.Judge = cmp.Or(f.judge, inFile)
	return marks, a.routeJudge(&f.clientFlags, suite, marks)
}
