package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// TeamName is the agent.Run.Team of every evaluation's run. A team's trials are runs of their own, whose team is this
// with a dash and the evaluation's id. It is also a key in the metadata of an evaluation's conversation, and of its
// trials' calls.
const TeamName = storage.EvalTeam

// Options configures a Runner. Store is always needed.
type Options struct {
	// Client makes the calls. It needs no recorder, and its reply cache is not used. A Runner with none can read
	// evaluations, and score them again without a judge.
	Client *agx.Client
	// Store holds the evaluations. The Runner does not close it. With a view from store.Store.As, they are that owner's.
	Store *store.Store

	_ incomparable
}

// Runner runs suites and reads their results. It keeps no state of its own, so any number of Runners and processes can
// share a store. It is safe for concurrent use, and needs no closing.
//
// An evaluation is a run, which agent.Runner.Cancel ends for good, with its team's trials.
// Every method that takes an evaluation's id fails with store.ErrNotFound if there is no such evaluation.
type Runner struct {
	client *agx.Client
	store  *store.Store
	// runs can only read.
	runs *agent.Runner
}

// NewRunner returns a Runner. It does no work until it is asked to.
func NewRunner(opts Options) (*Runner, error) {
	runs, err := agent.NewRunner(agent.Options{Store: opts.Store})
	if err != nil {
		return nil, err
	}
	return &Runner{client: opts.Client, store: opts.Store, runs: runs}, nil
}

// RunOptions says how an evaluation is carried out.
type RunOptions struct {
	// Concurrency is the most trials that are under way at once, up to 1,024. Zero keeps what the evaluation had, at
	// first 8.
	Concurrency int
	// USD stops the evaluation once it has spent that much in all, which it passes by one call at most. But a workflow,
	// a tool or a guard is not stopped halfway. A model with no price is refused. Zero keeps what the evaluation had, at
	// first no limit.
	USD agx.USD
	// OnStart, if it is set, gets the evaluation's id before anything is sent.
	OnStart func(id string)
	// OnProgress, if it is set, is told how many answers and verdicts there are, and how many there will be. It is called
	// one at a time, from any goroutine.
	OnProgress func(done, total int)

	// Baseline, for Run and Rescore, is the id of a completed evaluation to compare with. Its answers to the cases that
	// have not changed are checked again as this suite says, and only the judge may be asked about them.
	Baseline string
	// RealTools, for Run and Retry, lets a team's tools run, apart from those that the case has results for. A call that
	// waits for a person then makes its trial an error. A workflow, or a team with hosted tools, cannot be evaluated
	// without it.
	RealTools bool
	// Rejudge, for Rescore, lets the judge be asked where a verdict is missing, or its question or its model has changed.
	Rejudge bool
	// SkipNew, for Rescore, leaves out the cases that the earlier evaluation has no answers to. A note counts them.
	SkipNew bool
}

var errOnlyForRescore = errs.Invalid("", "Rejudge and SkipNew are only for Rescore")

// checkChangesNoPlan is for the methods that go on with what was planned before.
func (opts RunOptions) checkChangesNoPlan() error {
	switch {
	case opts.Rejudge || opts.SkipNew:
		return errOnlyForRescore
	case opts.Baseline != "" || opts.RealTools:
		return errs.Invalid("", "an evaluation keeps the Baseline and the RealTools that it was started with")
	}
	return nil
}

func (r *Runner) checkCanAsk() error {
	if r.client == nil {
		return errs.Invalid("", "the runner has no client, and so cannot ask a model")
	}
	return nil
}

// Run stores an evaluation of a suite, and works on it in this process until it ends.
//
// One that completes comes with no error, however many of its trials have failed. One that stops, fails or is cancelled
// is returned together with agent.ErrUnfinished. When ctx ends, the calls under way get 20 seconds, and the result so
// far is returned with the context's error. The result is nil only if the evaluation could not be started or read.
//
// A missing key fails the evaluation at the first request that needs it, and it can be resumed once the key is set.
// A suite that is not valid, or would take more than 200,000 trials, gives an error of kind invalid_input.
func (r *Runner) Run(ctx context.Context, suite *Suite, opts RunOptions) (*Result, error) {
	if opts.Rejudge || opts.SkipNew {
		return nil, errOnlyForRescore
	}
	if err := r.checkCanAsk(); err != nil {
		return nil, err
	}
	prepared, err := r.prepareSuite(ctx, suite)
	if err != nil {
		return nil, err
	}
	e := newEvaluation(plan{Suite: prepared, RealTools: opts.RealTools})
	if err := r.enter(&e.plan, suite.Candidates); err != nil {
		return nil, err
	}
	if err := cmp.Or(e.checkForTeams(), r.checkPrices(e, opts), r.checkJudge(e, opts)); err != nil {
		return nil, err
	}
	supplied := e.code()

	if err := r.addBaseline(ctx, e, opts.Baseline); err != nil {
		return nil, err
	}
	e.dropFailedVerdicts()
	return r.start(ctx, e, supplied, opts)
}

// start stores the lines, and then starts the run.
func (r *Runner) start(ctx context.Context, e *evaluation, supplied code, opts RunOptions) (*Result, error) {
	if err := batchrun.CheckConcurrency(opts.Concurrency); err != nil {
		return nil, err
	}
	work, err := r.newWork(supplied, opts)
	if err != nil {
		return nil, err
	}
	title := "Evaluation: " + cmp.Or(storage.Title(e.Suite.Name), "unnamed")
	rec := &record{Name: storage.Title(e.Suite.Name), HasTeam: slices.ContainsFunc(e.Entrants, entrant.isTeam)}
	rec.Concurrency = cmp.Or(opts.Concurrency, batchrun.DefaultConcurrency)
	draft, err := batchrun.Load(ctx, r.store, TeamName, title, e.lines(), func() *record { return rec })
	if err != nil {
		return nil, err
	}

	in := agent.Input{Conversation: draft.ID, Limits: agent.Limits{USD: opts.USD}, OnEvent: work.announce}
	run, err := work.workflow.Run(flow.WithConversation(ctx, draft.ID), work.runs, title, in)
	if run == nil {
		draft.Discard(ctx)
		return nil, err
	}
	return r.conclude(ctx, run.ID, err)
}

// Resume goes on with an evaluation that was interrupted, has stopped or has failed, and returns as [Runner.Run] does.
// No trial that has an outcome is made again, so resuming a completed one does no harm. While another process has the
// evaluation, Resume waits for that to finish or to leave.
//
// The suite supplies only what cannot be stored, which is Go functions and teams, and may be nil if there were none.
// A team is refused if its definition, settings or limits have changed. An evaluation that was imported fails with
// agent.ErrChanged.
func (r *Runner) Resume(ctx context.Context, id string, suite *Suite, opts RunOptions) (*Result, error) {
	if err := cmp.Or(r.checkCanAsk(), opts.checkChangesNoPlan(), batchrun.CheckConcurrency(opts.Concurrency)); err != nil {
		return nil, err
	}
	stored, err := r.read(ctx, id)
	if err != nil {
		return nil, err
	}
	supplied, err := r.supply(stored.evaluation, suite)
	if err != nil {
		return nil, err
	}
	if opts.Concurrency > 0 && stored.run.Status != agent.StatusCompleted {
		if err := stored.table.SetConcurrency(ctx, opts.Concurrency); err != nil {
			return nil, err
		}
	}
	work, err := r.newWork(supplied, opts)
	if err != nil {
		return nil, err
	}

	if opts.OnStart != nil {
		opts.OnStart(id)
	}
	_, err = resumeOnceFree(ctx, work.runs, id, agent.Limits{USD: opts.USD})
	return r.conclude(ctx, id, err)
}

// conclude returns the result of a run that this process has left, with the error that it left with.
func (r *Runner) conclude(ctx context.Context, id string, runErr error) (*Result, error) {
	ctx = context.WithoutCancel(ctx)
	res, err := r.Get(ctx, id)
	if err == nil && res.Status == agent.StatusCancelled {
		_, err = r.runs.Cancel(ctx, id) // a trial may have begun since it was first cancelled
	}
	if err != nil {
		return res, errors.Join(runErr, err)
	}
	return res, runErr
}
