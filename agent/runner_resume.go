package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/runtrace"
	"github.com/agx-framework/agx/internal/storage"
)

// ResumeOptions adjusts how a run goes on. The zero value goes on as before.
type ResumeOptions struct {
	// Limits replaces those of the run's limits that it sets, from now on. Raise one to go on past it.
	Limits Limits
	// Force goes on although the run was imported. Without it, that is ErrChanged.
	Force bool
	// OnlyIfDue leaves a run alone unless it is interrupted, queued for now, or past its WakeAt. It gives ErrBusy while
	// a worker lives that has the run's own version of the team, if this Runner has another. Workers set it.
	OnlyIfDue bool
	// OnEvent is as in Input. Requeue does not use it.
	OnEvent func(Event)

	// unlessEnded is for a caller who has waited through a sleep, and has not asked to go on past an ending.
	unlessEnded bool
}

// Resume works on a run until it ends or waits, and returns as [Runner.Run] does.
// A run that is waiting, completed or cancelled is returned as it is, so resuming twice does no harm. But a
// workflow that waits is run again, since a limit may have passed or its code may have changed.
//
// If the team has changed, the run goes on under the new definition. A run from Start that meets a failure
// which may pass is queued for later, and is returned with ErrUnfinished. Resuming it tries again at once.
//
// It changes nothing, and fails, in three cases: with ErrBusy while another process has the run, with
// store.ErrConflict once its conversation has gone on without it, and with store.ErrTooNew if a newer version of
// AGX has written something to it that this one does not know. Force overrides none of these.
func (r *Runner) Resume(ctx context.Context, id string, opts ResumeOptions) (*Run, error) {
	d, run, err := r.resume(ctx, id, opts)
	switch {
	case d == nil:
		return run, err
	case opts.OnlyIfDue:
		return d.drive(ctx, opts.OnEvent)
	}
	return r.driveThroughSleeps(ctx, d, opts.OnEvent)
}

// resume returns a driver if the run goes on, and otherwise what Resume does.
func (r *Runner) resume(ctx context.Context, id string, opts ResumeOptions) (*driver, *Run, error) {
	var d *driver
	takeOver := func(j journal, team *Team, entries []*entry, resumed *entry) (err error) {
		d, err = r.takeOver(j, team, entries, resumed)
		return err
	}
	run, reopened, err := r.reopen(ctx, id, opts, takeOver)
	if err := d.resolveDoubt(ctx, err); err != nil {
		return nil, nil, err
	}
	if !reopened {
		return nil, run, run.unfinished()
	}
	return d, nil, nil
}

// Requeue hands a stopped, failed, interrupted or delayed run to the workers, and returns at once.
// It is managed from then on. Requeue refuses, and leaves alone, the same runs as Resume.
//
// A Runner with no teams can hand back only a run that is managed already, and leaves the workers to check its team.
func (r *Runner) Requeue(ctx context.Context, id string, opts ResumeOptions) (*Run, error) {
	if len(r.teams) == 0 {
		if err := opts.Limits.check(); err != nil {
			return nil, err
		}
		return r.change(ctx, id, func(j journal, entries []*entry, s *state) error {
			return r.requeueManaged(ctx, j, entries, s, opts.Limits)
		})
	}
	run, _, err := r.reopen(ctx, id, opts, func(j journal, _ *Team, _ []*entry, resumed *entry) error {
		j.Row.Managed = true
		return j.queue(resumed)
	})
	return run, err
}

// requeueManaged queues a managed run again, under whatever team the workers have.
func (r *Runner) requeueManaged(ctx context.Context, j journal, entries []*entry, s *state, limits Limits) error {
	if !j.Row.Managed {
		return storage.Conflictf("the run was not started for workers, so it must be resumed by its id, with its team")
	}
	mayResume, err := j.mayResume(entries, s, ResumeOptions{})
	if err != nil || !mayResume {
		return err
	}

	resumed := stamped(&entry{Type: entryResumed, Limits: limits, Trace: runtrace.CallerFrom(ctx)})
	r.addCutCalls(resumed, j, s)
	s.apply(resumed)
	return j.queue(resumed)
}

// A resumer appends the entry that resumes a run, and says who is to work on it.
type resumer func(j journal, team *Team, entries []*entry, resumed *entry) error

// passOnDelay is how long a run is left for a worker with its version of the team, before any may look at it again.
const passOnDelay = 200 * time.Millisecond

// reopen calls resume, with the run locked, if it can and may go on, and reports whether it did.
// It returns the run as that leaves it.
func (r *Runner) reopen(ctx context.Context, id string, opts ResumeOptions, resume resumer) (*Run, bool, error) {
	if err := opts.Limits.check(); err != nil {
		return nil, false, err
	}
	var reopened, passedOn bool
	run, err := r.change(ctx, id, func(j journal, entries []*entry, s *state) error {
		reopened, passedOn = false, false // the transaction may run more than once
		mayResume, err := j.mayResume(entries, s, opts)
		if err != nil || !mayResume {
			return err
		}
		team, err := r.team(j.Row.Team)
		if err != nil {
			return err
		}
		if opts.OnlyIfDue && j.isForOthers(team) {
			j.Tx.Enqueue(j.Row, passOnDelay)
			passedOn = true
			return nil
		}

		limits := team.limitsOver(opts.Limits.or(s.limits))
		if err := r.checkCanServe(team, s, limits, opts); err != nil {
			return r.leaveUnserved(j, s, limits, opts, err)
		}
		resumed := r.resumedUnder(team, j, s)
		resumed.Limits = opts.Limits
		resumed.Trace = runtrace.CallerFrom(ctx)
		s.apply(resumed)
		j.Row.Imported = false
		j.Row.TeamVersion = s.definition.version()
		reopened = true
		return resume(j, team, entries, resumed)
	})
	if err == nil && passedOn {
		return nil, false, ErrBusy
	}
	return run, reopened, err
}

// mayResume reports whether the run is one to go on with, under any team. One that is to be left as it is has no error.
func (j journal) mayResume(entries []*entry, s *state, opts ResumeOptions) (bool, error) {
	switch status := j.status(); {
	case status == StatusRunning, status == StatusInterrupted && opts.OnlyIfDue && j.Tx.MayBeHeld(j.Row, j.Tx.Clock()):
		return false, ErrBusy
	case status == StatusWaiting && (!s.hasWorkflow() || (opts.OnlyIfDue && j.Row.Due == 0)):
		return false, nil
	case status == StatusCompleted || status == StatusCancelled || !status.known(), opts.unlessEnded && status.Ended():
		return false, nil
	case opts.OnlyIfDue && (status.Ended() || j.Row.Due > j.Tx.Clock() || !j.Row.IsForWorkers()):
		return false, nil
	}

	if err := durable.CheckKnown(entries); err != nil {
		return false, err // it stays as it is, for a process that knows
	}
	if err := j.checkNotLeftBehind(s); err != nil {
		return false, err
	}
	if j.Row.Imported && !opts.Force {
		return false, fmt.Errorf("the run was imported, so its tools do not run unasked: %w", ErrChanged)
	}
	return true, nil
}

// checkNotLeftBehind refuses a run whose conversation has gone on without it. What came later may have done the same
// work, and the turns would be mixed.
func (j journal) checkNotLeftBehind(s *state) error {
	if err := s.checkNotForked(); err != nil {
		return err
	}
	if later := j.laterRun(); later != nil {
		return storage.Conflictf("the conversation has gone on with run %s", later.ID)
	}
	if s.ended != nil && !j.isLastInConversation(s) {
		return storage.Conflictf("the conversation has gone on since the run ended")
	}
	return nil
}

// isForOthers reports whether the run has another version of the team, which a live worker has too. So during a deploy
// an old worker does not put a new run back under the old definition.
func (j journal) isForOthers(team *Team) bool {
	return j.Row.TeamVersion != team.definition().version() && j.Tx.ServedVersions(j.Row.Team)[j.Row.TeamVersion]
}

// checkCanServe returns the reason why this runner could not go on with a run.
func (r *Runner) checkCanServe(team *Team, s *state, limits Limits, opts ResumeOptions) error {
	if err := s.lead().checkKind(team); err != nil || team.isWorkflow() {
		return err
	}
	for _, t := range s.own.threads {
		isMissing := team.member(t.agent) == nil && t.answer == nil && !s.beginsWithStranger(t, team)
		if isMissing && opts.OnlyIfDue { // for anyone else, the driver fails the run
			return errors.New(lacksAgent + t.agent)
		}
	}
	return r.checkModels(team, limits)
}

// leaveUnserved returns the reason to a caller who will read it. A worker's has none, so the run is queued for
// later with the reason in its journal, and another worker, or this one after a deploy, may serve it.
func (r *Runner) leaveUnserved(j journal, s *state, limits Limits, opts ResumeOptions, reason error) error {
	if !opts.OnlyIfDue || !j.Row.Managed {
		return reason
	}
	next := s.delayOr(failedForNow(reason.Error()), limits.Outage)
	r.addCutCalls(next, j, s)
	if next.Type == entryEnded {
		return j.endExternally(s, next)
	}

	s.apply(stamped(next))
	j.Postpone(next.wait())
	j.Row.Epoch++ // its last holder may only be frozen
	err := j.Append(next)
	j.Save()
	return err
}

// resumedUnder returns the entry with which a run goes on under this runner's team.
func (r *Runner) resumedUnder(team *Team, j journal, s *state) *entry {
	resumed := stamped(&entry{Type: entryResumed})
	if now := team.definition(); now.version() != s.definition.version() {
		resumed.Definition = now.text
		resumed.File = now.file
		resumed.Detail = fmt.Sprintf("the team has changed, from version %s to %s", s.definition.version(), now.version())
	}
	if guarded := len(team.InputGuards) > 0; guarded != s.guarded {
		resumed.Guarded = &guarded
	}
	r.addCutCalls(resumed, j, s)
	return resumed
}
