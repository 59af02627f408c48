package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/batchrun"
)

// attendEval shows the progress of work, prints what has come of it, and returns the command's error.
func (a *app) attendEval(
	f *evalFlags, marks map[string]string, work func(eval.RunOptions) (*eval.Result, error),
) error {
	var done, total atomic.Int64
	stopProgress := func() {}
	opts := f.options
	opts.OnStart = func(id string) {
		a.note("Evaluation %s", id)
		stopProgress = a.showProgress(func() string { return progressBar(int(done.Load()), int(total.Load())) })
	}
	opts.OnProgress = func(ended, all int) {
		total.Store(int64(all))
		done.Store(int64(ended))
	}
	res, workErr := work(opts)
	stopProgress()
	if res == nil {
		return workErr
	}

	// The file is written even if nobody reads standard output.
	outputErr := cmp.Or(f.writeJUnit(res), a.printEval(res, f.asJSON))
	if workErr != nil && !errors.Is(workErr, context.Canceled) {
		a.report(workErr)
	}
	a.noteHowToResume(res, marks)
	if outputErr != nil {
		a.report(outputErr)
		return exitStatus(exitFailed)
	}
	if errors.Is(workErr, agx.KindMissingKey) {
		return exitStatus(exitUsage)
	}
	return statusOf(res)
}

// statusOf returns nil if every trial has passed. Those of a baseline do not count.
func statusOf(res *eval.Result) error {
	failed, errored := 0, 0
	for _, score := range res.Models {
		if score.Baseline == "" {
			failed += score.Failed
			errored += score.Errors
		}
	}
	switch {
	case errored > 0 || res.Status != agent.StatusCompleted:
		return exitStatus(exitFailed)
	case failed > 0:
		return exitStatus(exitCheckFailed)
	}
	return nil
}

// hasRequestsToRetry reports whether a request of a candidate's or of the judge's has ended in an error that may pass.
func hasRequestsToRetry(res *eval.Result) bool {
	hasErrors := func(score eval.Score) bool { return score.Baseline == "" && score.Errors > 0 }
	if !slices.ContainsFunc(res.Models, hasErrors) {
		return false
	}
	mayPass := func(t eval.Trial) bool { return batchrun.SaysNothingOfModel(t.Error) }
	hasSuch := func(c eval.CaseResult) bool { return slices.ContainsFunc(c.Trials, mayPass) }
	return slices.ContainsFunc(res.Cases, hasSuch) || (res.Judge != nil && res.Judge.Totals.Failed > 0)
}

// noteHowToResume says nothing of an evaluation that has nothing left to ask, or that some process is working on.
func (a *app) noteHowToResume(res *eval.Result, marks map[string]string) {
	resume := "agx eval resume " + res.ID + a.flagsToGoOn(marks)
	switch {
	case res.Status == agent.StatusCompleted && hasRequestsToRetry(res):
		a.note("To ask again where there was an error: agx eval retry %s%s", res.ID, a.flagsToGoOn(marks))
	case res.Status == agent.StatusCompleted || res.Status == agent.StatusCancelled || res.Status == agent.StatusRunning:
	case res.Reason == agent.ReasonUSD:
		a.note("To go on: %s --usd DOLLARS", resume)
	default:
		a.note("To go on: %s", resume)
	}
}
