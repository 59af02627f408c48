package agent

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/runtrace"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	// maxSignals bounds those that a run keeps for waits that it has not come to.
	maxSignals     = 1000
	maxSignalBytes = 1 << 20
	maxStepID      = 4096
)

// Signal gives one of a workflow's waits its value.
type Signal struct {
	// Step is the wait's id. That is its name, after those of the maps' items and the steps that it is within, as in
	// receipts[3]/manager.
	Step string `json:"step"`
	// Value is JSON of at most 1 MiB, and must fit the type that the wait is for.
	Value json.RawMessage `json:"value"`
	// By names who sent it, for the record. It is not checked.
	By string `json:"by,omitzero"`
	// IdempotencyKey is as in a [Decision].
	IdempotencyKey string `json:"idempotency_key,omitzero"`
}

// Signal records a signal, and returns the run as that leaves it. Like [Runner.Decide] it needs no team and no lease,
// and a run that is not managed then needs a Resume.
//
// A signal that comes before its wait is kept, and stands in Run.Signals until then. Its type is not known yet, so
// others are kept behind it, and the wait takes the first that fits. If none does, it says that in its Detail. A run
// keeps at most 1,000. If a fork has taken the run's place, the signal goes to that, which is the run returned.
//
// It fails with store.ErrConflict if the wait has a value already or has reached its limit, if the step is no wait, or
// if the run is completed or cancelled or has no workflow.
func (r *Runner) Signal(ctx context.Context, id string, signal Signal) (*Run, error) {
	value, err := signal.check()
	if err != nil {
		return nil, err
	}
	for {
		run, err := r.signalTo(ctx, id, &signal, value)
		fork, hasMovedOn := errors.AsType[movedOnError](err)
		if !hasMovedOn {
			return run, err
		}
		id = fork.run
	}
}

func (r *Runner) signalTo(ctx context.Context, id string, signal *Signal, value string) (*Run, error) {
	return r.change(ctx, id, func(j journal, entries []*entry, s *state) error {
		if err := access.CheckTeam(ctx, j.Row.Team); err != nil {
			return err
		}
		if err := durable.CheckKnown(entries); err != nil {
			return err
		}
		sent := &entry{Type: entrySignalled, Call: signal.Step, Text: value, By: signal.By}
		sent.IdempotencyKey = storage.Clean(signal.IdempotencyKey)
		sent.Trace = runtrace.CallerFrom(ctx)
		if first := firstWithKey(entries, signal.IdempotencyKey); first != nil {
			return checkSameSignal(first, sent)
		}
		switch fork := s.successor(); {
		case fork != "" && j.Row.Imported: // it could name any run
			return errGoneOnAs(fork)
		case fork != "":
			return movedOnError{fork}
		}

		if err := s.address(sent, flow.ClockFrom(ctx).Now()); err != nil {
			return err
		}
		s.apply(stamped(sent))
		return j.AppendExternal(sent)
	})
}

// check returns the value as it is stored.
func (signal *Signal) check() (value string, err error) {
	switch {
	case signal.Step == "" || len(signal.Step) > maxStepID || !utf8.ValidString(signal.Step):
		return "", errs.Invalid("step", "name the wait that the signal is for, in at most %d bytes", maxStepID)
	case len(signal.Value) == 0:
		return "", errs.Invalid("value", "give a value, as JSON")
	case len(signal.Value) > maxSignalBytes:
		return "", errs.Invalid("value", "it is larger than the limit of %s", textx.Size(maxSignalBytes))
	}
	value, err = checkValue(nil, asStored(string(signal.Value)))
	if err != nil {
		return "", errs.Invalid("value", "%v", err)
	}
	return value, checkIdempotencyKey(signal.IdempotencyKey)
}

func checkSameSignal(first, sent *entry) error {
	if first.Type == entrySignalled && first.Call == sent.Call && first.Text == sent.Text {
		return nil
	}
	return storage.Conflictf("the idempotency key was used for something else: %s", first.describeDecision())
}

// address completes a signal's entry, which settles its wait if that has begun. It fails if the run cannot take it.
func (s *state) address(sent *entry, now time.Time) error {
	c := s.calls[sent.Call]
	isEarly := c == nil || (c.kind == flow.KindWait && c.isOpen() && c.waiting == nil)
	kept := s.signals[sent.Call]
	same := slices.IndexFunc(kept, func(e *entry) bool { return e.Text == sent.Text })
	switch {
	case s.endedAs(StatusCompleted) || s.endedAs(StatusCancelled):
		return storage.Conflictf("the run is %s", s.ended.Status)
	case !s.hasWorkflow():
		return storage.Conflictf("the run has no workflow at work")
	case isEarly && same >= 0:
		return notWaiting("the step has this signal already", kept[same])
	case isEarly && s.countSignals() >= maxSignals:
		return storage.Conflictf("the run has %d signals whose waits it has not come to", maxSignals)
	case isEarly:
		return c.checkInTime(now) // a wait that was withdrawn keeps its limit
	case c.kind != flow.KindWait:
		return storage.Conflictf("step %q is no wait", c.id)
	}

	if err := c.checkInTime(now); err != nil {
		return err
	}
	if c.waiting == nil {
		return notWaiting("the step is not waiting", c.decided)
	}
	if _, err := checkValue(c.waiting.Schema, sent.Text); err != nil {
		return errs.Invalid("value", "it does not fit what the step waits for: %v", err)
	}
	c.describeIn(sent)
	sent.Result = c.answerWith(Result{Output: sent.Text})
	return nil
}

func (s *state) countSignals() (count int) {
	for _, kept := range s.signals {
		count += len(kept)
	}
	return count
}

// firstWithKey returns the decision or the signal that came with an idempotency key, or nil.
func firstWithKey(entries []*entry, key string) *entry {
	stored := storage.Clean(key)
	i := slices.IndexFunc(entries, func(e *entry) bool { return e.IdempotencyKey == stored })
	if key == "" || i < 0 {
		return nil
	}
	return entries[i]
}
