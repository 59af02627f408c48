package batch

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// NotSubmitted is the word for RunOptions.Submitted that the provider has no such batch.
const NotSubmitted = "none"

// RunOptions says how a batch is worked on. They are no part of its input, and may differ each time that it goes on.
type RunOptions struct {
	// Concurrency is the most lines that are under way at once, up to 1,024. Zero keeps what the batch had, at first 8.
	Concurrency int
	// USD stops the batch once it has spent that much in all, which it passes by one call at most. A line whose model has
	// no price then fails. Zero keeps what the batch had, at first no limit.
	USD agx.USD
	// NoWait returns the batch, with no error, as soon as it would wait for a provider's batch to finish.
	NoWait bool
	// Submitted settles a submission that may or may not have reached its provider, for which the batch is waiting. It is
	// the provider's id for that batch, or [NotSubmitted] to have it sent again. It is an error if none is in doubt.
	Submitted string
	// Force goes on although the batch was imported.
	Force bool
	// OnStart, if it is set, gets the batch's id before any line is sent, for [Runner.Get] to show how far it is.
	// The batch waits while it runs.
	OnStart func(id string)
}

func (r *Runner) checkCanWork(opts RunOptions) error {
	if r.client == nil {
		return errs.Invalid("", "the runner has no client, and so cannot work on a batch")
	}
	return batchrun.CheckConcurrency(opts.Concurrency)
}

// Resume goes on with a batch that was interrupted, has stopped or failed, or waits, and returns as [Runner.Run] does.
// No line that has a result is sent again, so resuming a completed batch does no harm. While another process has the
// batch, Resume waits for that to finish or to leave.
func (r *Runner) Resume(ctx context.Context, id string, opts RunOptions) (*Batch, error) {
	if err := r.checkCanWork(opts); err != nil {
		return nil, err
	}
	t, err := findTable(ctx, r.store(), id)
	if err != nil {
		return nil, err
	}
	work := attend(ctx, opts)
	defer work.leave()
	work.announce(id)
	if err := r.prepareToResume(ctx, t, opts); err != nil {
		return nil, err
	}

	r.resumeOnce(id, work)
	return r.follow(ctx, id, work)
}

func (r *Runner) prepareToResume(ctx context.Context, t table, opts RunOptions) error {
	run, err := r.runs.Get(ctx, t.RunID)
	if err != nil {
		return err
	}
	if opts.Submitted != "" {
		if run.Status == agent.StatusRunning {
			return storage.Conflictf("another process is working on the batch, and may be making that submission")
		}
		if err := r.courierFor(ctx, t).settle(ctx, opts.Submitted); err != nil {
			return err
		}
	}
	if opts.Concurrency > 0 && run.Status != agent.StatusCompleted {
		if err := t.SetConcurrency(ctx, opts.Concurrency); err != nil {
			return err
		}
	}

	if run.Status != agent.StatusWaiting || len(run.Waiting) == 0 {
		return nil
	}
	// The workflow looks again, and goes back to waiting if the submission is still in doubt.
	wake := agent.Decision{Call: run.Waiting[0].Call, Action: agent.Supply, Text: "look again"}
	_, err = r.runs.Decide(ctx, run.ID, wake)
	if errors.Is(err, store.ErrConflict) { // another process has just done so
		return nil
	}
	return err
}

func (r *Runner) resumeOnce(id string, work *attendance) {
	if work.opts.NoWait {
		work.run, work.err = r.runs.Get(work.ctx, id)
		if work.err != nil || (work.run.Status == agent.StatusQueued && time.Until(work.run.WakeAt) > 0) {
			return
		}
	}
	opts := agent.ResumeOptions{Limits: agent.Limits{USD: work.opts.USD}, Force: work.opts.Force, OnEvent: work.watch}
	work.run, work.err = r.runs.Resume(work.ctx, id, opts)
}

// follow takes over from a first try at the run, and returns as Run does.
func (r *Runner) follow(ctx context.Context, id string, work *attendance) (*Batch, error) {
	for errors.Is(work.err, agent.ErrBusy) {
		work.err = batchrun.Sleep(ctx, batchrun.BusyPause)
		if work.err == nil {
			r.resumeOnce(id, work)
		}
	}

	err := work.err
	if errors.Is(err, context.Canceled) && ctx.Err() == nil { // it was for NoWait
		err = nil
	}
	if work.run != nil && work.run.Status == agent.StatusCancelled {
		err = cmp.Or(r.windUp(ctx, id, work.opts.NoWait), err)
	}
	b, readErr := r.Get(context.WithoutCancel(ctx), id)
	return b, cmp.Or(err, readErr)
}

// attendance is one caller's work on a batch's run.
type attendance struct {
	opts RunOptions
	// ctx ends early, under NoWait.
	ctx       context.Context
	leave     context.CancelFunc
	announced sync.Once

	// run and err are what the latest try returned.
	run *agent.Run
	err error
}

func attend(ctx context.Context, opts RunOptions) *attendance {
	a := &attendance{opts: opts}
	a.ctx, a.leave = context.WithCancel(ctx)
	return a
}

func (a *attendance) announce(id string) {
	if a.opts.OnStart != nil {
		a.announced.Do(func() { a.opts.OnStart(id) })
	}
}

func (a *attendance) watch(ev agent.Event) {
	a.announce(ev.Run)
	if a.opts.NoWait && ev.Name == agent.TimerSet {
		a.leave()
	}
}
