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
	if err := checkNotEvaluation(run); err != nil {
		return nil, nil, err
	}
	view := a.newRunView(*f)
	hasWorker, err := runs.HasWorker(ctx, run.ID)
	if err != nil {
		return nil, nil, err
	}
	isAskedForHere := f.force || f.simulate || a.recordings.inUse() || f.teamFile != ""
	if hasWorker && run.Source != nil && !isAskedForHere {
		view.following = true
		view.live = false
		return view, runs, nil
	}
	runner, err := a.restoreRunner(ctx, runs.Store(), run, f)
	return view, runner, err
}

// resumeByWorkers is resume for a run that workers carry on. After a decision, that has queued it already.
func (v *runView) resumeByWorkers(
	ctx context.Context, runs *agent.Runner, run *agent.Run, opts agent.ResumeOptions,
) (*agent.Run, error) {
	isHalted := run.Status.Ended() || !run.RetryAt.IsZero()
	hasLimits := opts.Limits != agent.Limits{}
	if isHalted || hasLimits {
		_, err := runs.Requeue(ctx, run.ID, opts)
		workerWasQuicker := errors.Is(err, agent.ErrBusy) && !hasLimits
		if err != nil && !workerWasQuicker {
			return nil, err
		}
	}
	return v.follow(ctx, runs, run)
}

// follow shows what has happened since a run was read, until it ends, waits, is delayed or has no worker.
func (v *runView) follow(ctx context.Context, runs *agent.Runner, shown *agent.Run) (*agent.Run, error) {
	for {
		run, err := runs.Get(ctx, shown.ID)
		if err != nil {
			return shown, err
		}
		if err := v.showEvents(ctx, runs, run, shown.Sequence); err != nil {
			return run, err
		}
		hasWorker, err := runs.HasWorker(ctx, run.ID)
		if err != nil {
			return run, err
		}
		if !isUnderWay(run, hasWorker) {
			return run, whyUnfinished(run)
		}

		shown = run
		time.Sleep(followEvery)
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
