package agent

import (
	"bytes"
	"context"
	"fmt"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// ResumeOptions adjusts how a run goes on.
type ResumeOptions struct {
	// Limits replaces those of the run's limits that it sets.
	Limits Limits
	// Force goes on although the team has changed, or the run was imported.
	Force bool
	// OnlyIfDue leaves a run alone unless it is queued or interrupted. Workers set it.
	OnlyIfDue bool
	OnEvent   func(Event)
}

// Resume works on a run until it ends or waits, as Run does. It fails with
// ErrBusy, and changes nothing, while another process has the run, and with
// store.ErrConflict once a later run has continued its conversation.
func (r *Runner) Resume(ctx context.Context, id string, opts ResumeOptions) (*Run, error) {
	d, run, err := r.reopen(ctx, id, opts, false)
	if err != nil {
		return nil, err
	}
	if d == nil {
		return run, run.outcome()
	}
	return d.drive(ctx, opts.OnEvent)
}

// Requeue hands a stopped, failed or interrupted run back to the workers, and returns at once.
func (r *Runner) Requeue(ctx context.Context, id string, opts ResumeOptions) (*Run, error) {
	_, run, err := r.reopen(ctx, id, opts, true)
	return run, err
}

func (r *Runner) reopen(ctx context.Context, id string, opts ResumeOptions, queue bool) (d *driver, run *Run, err error) {
	if err := opts.Limits.check(); err != nil {
		return nil, nil, err
	}
	err = r.db().Write(ctx, func(tx *storage.Tx) error {
		j, err := openJournal(tx, r.scope(), id)
		if err != nil {
			return err
		}
		s, err := j.state()
		if err != nil {
			return err
		}
		d, run = nil, j.describe(s)
		switch due := run.Status == StatusQueued || run.Status == StatusInterrupted; {
		case run.Status == StatusRunning:
			return ErrBusy
		case !due && (opts.OnlyIfDue || (run.Status != StatusStopped && run.Status != StatusFailed)):
			return nil
		}
		if later := j.successor(); later != "" { // it may have done the same work, and the two would mix their turns
			return fmt.Errorf("the conversation has gone on with run %s: %w", later, store.ErrConflict)
		}
		team, resumed, err := r.admit(j.row, s, opts)
		if err != nil && opts.OnlyIfDue && r.teams[j.row.Team] != nil { // so that it does not stay queued with no word of why
			run, err = j.end(s, stamp(&entry{Type: entryEnded, Status: StatusFailed, Reason: ReasonSetup, Detail: err.Error()}))
		}
		if err != nil || team == nil {
			return err
		}
		if s.apply(resumed); queue {
			j.row.Managed, j.row.Imported = true, false
			j.release(StatusQueued)
		} else {
			j.row.Imported = false
			j.hold(process.Self(), r.lease)
		}
		err = j.append(resumed)
		if j.save(); err == nil && !queue {
			d, err = r.newDriver(j, team, s, []*entry{resumed})
		}
		run = j.describe(s)
		return err
	})
	return d, run, err
}

// admit checks that a run may go on under this runner's team, and returns the entry that says so.
func (r *Runner) admit(row *storage.Run, s *state, opts ResumeOptions) (*Team, *entry, error) {
	team, err := r.team(row.Team)
	if err == nil {
		err = r.checkModels(team, opts.Limits.or(s.limits).or(team.Limits))
	}
	if err != nil {
		return nil, nil, err
	}
	resumed := stamp(&entry{Type: entryResumed, Limits: opts.Limits})
	if definition := team.definition(); !bytes.Equal(jsonx.Compact(definition), jsonx.Compact(s.definition)) {
		if resumed.Definition = definition; team.Source != nil {
			resumed.File = team.Source.File
		}
	}
	switch {
	case row.Imported && !opts.Force:
		return nil, nil, fmt.Errorf("the run was imported, so its tools do not run unasked: %w", ErrChanged)
	case resumed.Definition != nil && !opts.Force:
		return nil, nil, fmt.Errorf("team %q has changed: %w", row.Team, ErrChanged)
	}
	return team, resumed, nil
}
