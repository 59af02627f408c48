package eval

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/workflow"
)

// work is one caller's work on an evaluation's run.
type work struct {
	*Runner
	supplied  code
	opts      RunOptions
	workflow  *workflow.Workflow[string, string]
	runs      *agent.Runner
	announced sync.Once
}

func (r *Runner) newWork(supplied code, opts RunOptions) (*work, error) {
	w := &work{Runner: r, supplied: supplied, opts: opts}
	w.workflow = workflow.Define(TeamName, w.carryOut)
	runs, err := agent.NewRunner(agent.Options{Store: r.store, Teams: []*agent.Team{w.workflow.Team()}})
	w.runs = runs
	return w, err
}

func (w *work) announce(ev agent.Event) {
	if w.opts.OnStart != nil {
		w.announced.Do(func() { w.opts.OnStart(ev.Run) })
	}
}

func (r *Runner) stepsOf(run *workflow.Run) batchrun.Steps {
	return batchrun.Steps{Run: run, Store: r.store, Team: TeamName, SpentElsewhere: r.spentByTeams}
}

// carryOut is the workflow. Its input is only a title. Stored runs have its step's name, so that cannot change.
func (w *work) carryOut(run *workflow.Run, _ string) (string, error) {
	steps := w.stepsOf(run)
	evaluate := func(ctx context.Context, t *batchrun.Table, allowed flow.Allowance) (string, error) {
		pass := batchrun.Pass{Steps: steps, Table: t, Allowed: allowed, StopsAt: isSetUpWrong}
		return "Every trial has an outcome.", w.evaluate(replycache.Bypass(ctx), pass)
	}
	return batchrun.Step(steps, "evaluate", evaluate)
}

// evaluate makes a pass for the answers and one for the verdicts, if they are needed. An answer is thus stored before
// it is judged, and is not paid for again if the judge is cut short.
func (w *work) evaluate(ctx context.Context, pass batchrun.Pass) error {
	for {
		e, at, err := readEvaluation(ctx, pass.Table)
		if err != nil {
			return err
		}
		if at.ended == at.total {
			return sumUp(ctx, pass, e)
		}
		w.supplied.giveTo(e)
		if err := cmp.Or(w.checkCanAsk(), e.checkHasCode()); err != nil {
			return err
		}

		pass.Last = at.lastPendingTrial
		pass.Client = batchrun.ClientFor(w.client, w.store)
		pass.Do = (&attempt{evaluation: e, runner: w.Runner, pass: pass}).do
		pass.OnEnd = w.counter(at)
		if err := pass.Run(ctx); err != nil {
			return err
		}
	}
}

// isSetUpWrong reports whether a failure would meet every trial of a model, and says nothing of that model.
func isSetUpWrong(failure *agx.Error) bool {
	return failure.Kind == agx.KindMissingKey || failure.Code == batchrun.CodeUnpriced
}

// counter reports the progress so far, and returns a function that adds one to it.
func (w *work) counter(at progress) func() {
	if w.opts.OnProgress == nil {
		return nil
	}
	w.opts.OnProgress(at.ended, at.total)
	var mu sync.Mutex
	return func() {
		mu.Lock()
		defer mu.Unlock()
		at.ended++
		w.opts.OnProgress(at.ended, at.total)
	}
}

// sumUp stores what a list shows.
func sumUp(ctx context.Context, pass batchrun.Pass, e *evaluation) error {
	var res Result
	e.score(&res)
	for i := range res.Models {
		res.Models[i].Flaky = nil // every list of conversations reads the record
	}
	return batchrun.Change(ctx, pass.Table, func(_ *storage.Tx, rec *record) error {
		rec.USD = pass.Allowed.USD
		rec.Models = res.Models
		rec.Comparisons = res.Comparisons
		return nil
	})
}

// resumeOnceFree is agent.Runner.Resume, but waits while another process has the run.
func resumeOnceFree(ctx context.Context, runs *agent.Runner, id string, limits agent.Limits) (*agent.Run, error) {
	for {
		run, err := runs.Resume(ctx, id, agent.ResumeOptions{Limits: limits})
		if !errors.Is(err, agent.ErrBusy) {
			return run, err
		}
		if err := batchrun.Sleep(ctx, batchrun.BusyPause); err != nil {
			return run, err
		}
	}
}
