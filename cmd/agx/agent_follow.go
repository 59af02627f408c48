package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx/agent"
)

// A run that a server started belongs with its workers, which have the deployed team, its secrets and its tools'
// files. While one of them lives, a command that decides on the run or resumes it only follows their work.

const followEvery = 100 * time.Millisecond

// prepareToResume returns a view of a stored run, and the runner with which the view is to resume it. It may fail with
// errTeamInProgram, and then still returns the view.
func (a *app) prepareToResume(
	ctx context.Context, runs *agent.Runner, run *agent.Run, f *agentFlags,
) (*runView, *agent.Runner, error) {
	view := a.newRunView(*f)
	hasWorker, err := runs.HasWorker(ctx, run.ID)
	if err != nil {
		return nil, nil, err
	}
	isAskedForHere := f.force || f.simulate || f.teamFile != ""
	if hasWorker && run.Source != nil && !isAskedForHere {
		view.following = true
		view.live = false
		return view, runs, nil
	}
	runner, err := a.restoreRunner(runs.Store(), run, f)
	return view, runner, err
}

// resumeByWorkers is resume for a run that workers carry on. After a decision, that has queued it already.
func (v *runView) resumeByWorkers(
	ctx context.Context, runs *agent.Runner, run *agent.Run, opts agent.ResumeOptions,
) (*agent.Run, error) {
	shown := run.Sequence
	isHalted := run.Status.Ended() || !run.RetryAt.IsZero()
	if isHalted || opts.Limits != (agent.Limits{}) {
		requeued, err := runs.Requeue(ctx, run.ID, opts)
		if errors.Is(err, agent.ErrBusy) && opts.Limits == (agent.Limits{}) { // a worker was quicker
			requeued, err = runs.Get(ctx, run.ID)
		}
		if err != nil {
			return nil, err
		}
		run = requeued
	}
	return v.follow(ctx, runs, run, shown)
}

// follow shows a run's events after a sequence number, until it ends, waits, is delayed or has no worker.
func (v *runView) follow(ctx context.Context, runs *agent.Runner, run *agent.Run, shown int) (*agent.Run, error) {
	for {
		if err := v.showEvents(ctx, runs, run, shown); err != nil {
			return run, err
		}
		shown = run.Sequence
		hasWorker, err := runs.HasWorker(ctx, run.ID)
		if err != nil {
			return run, err
		}
		if !isUnderWay(run, hasWorker) {
			return run, whyUnfinished(run)
		}

		time.Sleep(followEvery)
		later, err := runs.Get(ctx, run.ID)
		if err != nil {
			return run, err
		}
		run = later
	}
}

// isUnderWay reports whether a worker has a run, or is about to.
func isUnderWay(run *agent.Run, hasWorker bool) bool {
	isDue := run.Status == agent.StatusInterrupted || (run.Status == agent.StatusQueued && run.RetryAt.IsZero())
	return run.Status == agent.StatusRunning || (isDue && hasWorker)
}

// whyUnfinished returns the command's error for a run that this process has not worked on, or nil.
func whyUnfinished(run *agent.Run) error {
	if run.Status == agent.StatusCompleted || run.Status == agent.StatusWaiting {
		return nil
	}
	return fmt.Errorf("%w: %s", agent.ErrUnfinished, cmp.Or(causeOf(run.Error, run.Detail), "it is "+string(run.Status)))
}
