package eval

import (
	"cmp"
	"context"

	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/errs"
)

// Rescore stores a new evaluation, which has the answers of a completed one and the checks and the judge of a suite,
// and returns as [Runner.Run] does. Of the suite's cases it reads the names and the checks, and makes sure that their
// questions are as they were. With RunOptions.Baseline, two stored evaluations are compared.
//
// No candidate is asked again. Rescore fails with an error of kind invalid_input if the judge would have to be, unless
// RunOptions.Rejudge is set, and if a case has no answer, unless RunOptions.SkipNew is.
func (r *Runner) Rescore(ctx context.Context, id string, suite *Suite, opts RunOptions) (*Result, error) {
	if opts.RealTools {
		return nil, errs.Invalid("real_tools", "scoring again runs no team")
	}
	earlier, err := r.readCompleted(ctx, id)
	if err != nil {
		return nil, err
	}
	prepared, err := r.prepareSuite(ctx, suite)
	if err != nil {
		return nil, err
	}
	e, sources := rescoringOf(earlier, prepared, opts.Baseline == "")
	switch {
	case len(e.Suite.Cases) == 0:
		return nil, errNoMatch(id)
	case e.Unmatched > 0 && !opts.SkipNew:
		const format = "the evaluation has no answer to %d of the cases, such as %q, which are new or have changed"
		return nil, errs.Invalid("skip_new", format, e.Unmatched, earlier.firstUnmatched(prepared.Cases))
	}
	if err := r.addBaseline(ctx, e, opts.Baseline); err != nil {
		return nil, err
	}
	matches := earlier.find(e.Suite.Cases)
	if err := e.takeOver(ctx, earlier, matches, len(e.Entrants)-len(sources), sources); err != nil {
		return nil, err
	}

	if err := r.inherit(ctx, id, &opts); err != nil {
		return nil, err
	}
	if !opts.Rejudge {
		if missing := e.missingVerdicts(); missing > 0 {
			return nil, errs.Invalid("rejudge", "the suite needs %d new verdicts, for which the judge must be asked", missing)
		}
		return r.start(ctx, e, code{}, opts)
	}
	if err := r.checkCanAsk(); err != nil {
		return nil, err
	}
	if err := r.checkJudge(e, opts); err != nil {
		return nil, err
	}
	e.dropFailedVerdicts()
	return r.start(ctx, e, code{}, opts)
}

// Retry stores a new evaluation that is a completed one, except that the requests which met an outage, a rate limit or
// a refused key are made again, and any that the judge has failed. It returns as [Runner.Run] does, and takes the suite
// as [Runner.Resume] does. A note counts those trials. No other is made again, since that would flatter the rate.
//
// As with Rescore, it has the earlier one's concurrency, and its limit in dollars afresh, unless opts has others. A
// team's trial starts from its beginning, so one with real tools may act again, and needs RunOptions.RealTools again.
// If there is nothing to ask, Retry fails with an error of kind invalid_input.
func (r *Runner) Retry(ctx context.Context, id string, suite *Suite, opts RunOptions) (*Result, error) {
	mayAct := opts.RealTools
	opts.RealTools = false
	if err := cmp.Or(r.checkCanAsk(), opts.checkChangesNoPlan()); err != nil {
		return nil, err
	}
	e, err := r.readCompleted(ctx, id)
	if err != nil {
		return nil, err
	}
	e.forgetErrors()
	switch {
	case !e.hasPending(func(entrant) bool { return true }) && e.missingVerdicts() == 0:
		return nil, errs.Invalid("", "no request of evaluation %s has met an outage or the like", id)
	case e.RealTools && !mayAct && e.hasPending(entrant.isTeam):
		return nil, errs.Invalid("real_tools", "a team's trial would start afresh, and its real tools could act again")
	}
	supplied, err := r.supply(e, suite)
	if err != nil {
		return nil, err
	}

	if err := r.inherit(ctx, id, &opts); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.checkPrices(e, opts), r.checkJudge(e, opts)); err != nil {
		return nil, err
	}
	return r.start(ctx, e, supplied, opts)
}

// inherit gives options the limits of an earlier evaluation, where they have none.
func (r *Runner) inherit(ctx context.Context, id string, opts *RunOptions) error {
	rec, err := r.recordOf(ctx, id)
	if err != nil {
		return err
	}
	opts.Concurrency = cmp.Or(opts.Concurrency, rec.Concurrency)
	opts.USD = cmp.Or(opts.USD, rec.USD)
	return nil
}

// forgetErrors leaves the evaluation as if those requests had not been made, and the others had cost it nothing.
func (e *evaluation) forgetErrors() {
	for id, a := range e.answers {
		if a != nil && batchrun.SaysNothingOfModel(a.Error) && e.Entrants[id.Entrant].Baseline == "" {
			delete(e.answers, id)
			e.Retried++
		}
	}
	for id, v := range e.verdicts {
		if v == nil || v.Error != nil || e.answers[id.Trial] == nil {
			delete(e.verdicts, id)
			continue
		}
		e.verdicts[id] = v.takenOver()
	}
}

// hasPending reports whether some of the entrants that are picked have a trial with no answer.
func (e *evaluation) hasPending(pick func(entrant) bool) bool {
	for id := range e.trials() {
		if e.answers[id] == nil && pick(e.Entrants[id.Entrant]) {
			return true
		}
	}
	return false
}
