package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

// evalFlags are the flags of the commands that work on an evaluation.
type evalFlags struct {
	clientFlags
	evalOutput
	options eval.RunOptions
}

func (f *evalFlags) register(cmd *cobra.Command) {
	f.registerRouting(cmd)
	f.registerOutput(cmd)
	cmd.Flags().IntVar(&f.options.Concurrency, "concurrency", 0, "how many trials are under way at once (default 8)")
	cmd.Flags().Var(dollarsValue{&f.options.USD}, "usd", "limit on the whole evaluation's cost, with its judge")
}

// check also covers the flags that only some of those commands have.
func (f *evalFlags) check() error {
	flags := f.cmd.Flags()
	for _, name := range []string{"concurrency", "repeat", "sample"} {
		if count, _ := flags.GetInt(name); flags.Changed(name) && count < 1 {
			return usageError("--%s must be at least 1", name)
		}
	}
	return checkNotEmpty(f.cmd, "judge", "baseline", "from-model", "junit")
}

func addJudgeFlag(cmd *cobra.Command, judge *string) {
	cmd.Flags().StringVar(judge, "judge", "", "the `model` that gives verdicts, in place of the suite's")
	completeFlag(cmd, "judge", completeModels)
}

func (a *app) addBaselineFlag(cmd *cobra.Command, baseline *string) {
	cmd.Flags().StringVar(baseline, "baseline", "", "compare with the earlier evaluation that has this `id`")
	completeFlag(cmd, "baseline", a.completeEvals)
}

type evalRunFlags struct {
	evalFlags
	models    []string
	judge     string
	repeat    int
	fromStore bool
	sample    eval.SampleOptions
}

// sampleFlags mean something only with --from-store.
var sampleFlags = []string{"from-model", "search", "status", "failed-call", "since", "until", "sample", "seed"}

func (a *app) registerEvalRun(cmd *cobra.Command, f *evalRunFlags) {
	f.register(cmd)
	addJudgeFlag(cmd, &f.judge)
	a.addBaselineFlag(cmd, &f.options.Baseline)
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.models, "model", "m", nil,
		"a model's `name`, or a candidate's, in place of the suite's; may be repeated")
	flags.IntVar(&f.repeat, "repeat", 0, "how often each model answers each case (default the suite's, or 1)")
	flags.BoolVar(&f.options.RealTools, "real-tools", false, "run a team's tools, unless a case has their results")

	flags.BoolVar(&f.fromStore, "from-store", false, "make the cases from stored calls, in place of a suite")
	flags.StringVar(&f.sample.Filter.Model, "from-model", "", "only the calls that this `model` answered")
	addContentFilterFlags(cmd, &f.sample.Filter)
	flags.IntVar(&f.sample.Size, "sample", 50, "how many stored calls to draw")
	flags.Int64Var(&f.sample.Seed, "seed", 0, "a `number` that decides which calls are drawn")
	for _, name := range sampleFlags {
		flags.Lookup(name).Usage = "with --from-store: " + flags.Lookup(name).Usage
	}

	completeFlag(cmd, "model", completeModels)
	completeFlag(cmd, "from-model", completeModels)
}

// checkSource makes sure that the cases come from one place.
func (f *evalRunFlags) checkSource(args []string) error {
	switch {
	case f.fromStore && len(args) > 0:
		return usageError("--from-store makes its own cases, and so takes no suite; to pick calls by words, give --search")
	case f.fromStore && len(f.models) == 0:
		return usageError("--from-store needs --model, for the model that is to answer the stored calls")
	case f.fromStore && f.options.RealTools:
		return usageError("--from-store runs no tool, and so takes no --real-tools")
	case f.fromStore:
		return nil
	}
	for _, name := range sampleFlags {
		if f.cmd.Flags().Changed(name) {
			return usageError("--%s picks stored calls, and so needs --from-store", name)
		}
	}
	if len(args) == 0 {
		return usageError("give a suite's file, or --from-store; agx eval --help says more")
	}
	return nil
}

func (a *app) runEval(ctx context.Context, st *store.Store, f *evalRunFlags, args []string) error {
	f.models = a.withoutEmptyModels(f.models)
	if err := cmp.Or(f.check(), f.checkSource(args)); err != nil {
		return err
	}
	suite, err := a.suiteToRun(ctx, st, f, args)
	if err != nil {
		return err
	}
	if err := f.checkJUnit(); err != nil {
		return err
	}

	marks := a.newMarks(&f.clientFlags)
	markJudge(marks, suite.Judge)
	suite.Judge = cmp.Or(f.judge, suite.Judge)
	suite.Repeat = cmp.Or(f.repeat, suite.Repeat)
	if err := replaceCandidates(suite, f.models); err != nil {
		return err
	}
	if err := a.routeSuite(&f.clientFlags, suite, marks); err != nil {
		return err
	}
	if err := a.findBaseline(ctx, st, &f.evalFlags); err != nil {
		return err
	}

	evals, err := a.newEvalRunner(st, &f.clientFlags)
	if err != nil {
		return err
	}
	return a.attendEval(&f.evalFlags, marks, func(opts eval.RunOptions) (*eval.Result, error) {
		return evals.Run(batchrun.WithLabels(ctx, marks), suite, opts)
	})
}

// withoutEmptyModels is warnOfEmptyFlags for a flag that may be repeated.
func (a *app) withoutEmptyModels(typed []string) (models []string) {
	for _, model := range typed {
		if textx.Blank(model) {
			a.note("warning: --model is empty, so it is ignored")
			continue
		}
		models = append(models, model)
	}
	return models
}

func (a *app) suiteToRun(ctx context.Context, st *store.Store, f *evalRunFlags, args []string) (*eval.Suite, error) {
	if !f.fromStore {
		return a.loadSuite(args[0])
	}
	stopProgress := a.showProgress(func() string { return "drawing stored calls" })
	defer stopProgress()
	return eval.FromStore(ctx, st, f.sample)
}

// findBaseline puts the whole id in place of what was typed for --baseline.
func (a *app) findBaseline(ctx context.Context, st *store.Store, f *evalFlags) error {
	typed := f.options.Baseline
	if typed == "" {
		return nil
	}
	id, err := evalID(ctx, st, typed, toRead)
	if err != nil {
		return err
	}
	a.noteWholeID("Baseline", typed, id)
	f.options.Baseline = id
	return nil
}
