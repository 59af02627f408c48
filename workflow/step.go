package workflow

import (
	"context"
	"fmt"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/flow"
)

// ErrExpired is in the [StepError] of an [Await] that reached its limit.
var ErrExpired = flow.ErrExpired

// StepError is how a step failed. It is made from what was stored, so it is the same on every pass, and does not wrap
// the error that the step's function returned. To tell outcomes apart, return them in the step's result.
type StepError struct {
	// Step is the step's id, as from [Run.StepID].
	Step string
	// Message is the text of its error, with secrets masked.
	Message string
	// Err is ErrExpired, or the *agx.Error of a request to a model, or nil. A child passes either on.
	Err error
}

// Error names the step, and gives the message.
func (e *StepError) Error() string { return fmt.Sprintf("step %q: %s", e.Step, e.Message) }

// Unwrap returns Err.
func (e *StepError) Unwrap() error { return e.Err }

// Step runs fn once in the run, and returns its result or a [*StepError]. Both are stored, the result as encoding/json
// writes it and with this process's secrets masked.
//
// The name is 1 to 200 bytes with no '/' or '[', and is used once in a run, or in a [Map]'s item. A name that is used
// twice, or a stored result that does not fit T, stops the run with agent.ReasonStep until the code is mended.
// That holds for the names and results of all the other kinds of step too.
//
// A step follows the rules of an agent.Tool. If it is cut by a crash or its [Timeout], panics, or returns
// agent.ErrUnknownOutcome, it waits for a person's word unless it is [Repeatable]. Its context serves agent.CallFrom,
// which has a key for idempotency, agent.ClientFrom and agent.Ask. With agent.ErrFatal it stores no outcome: the run
// fails, and resuming that runs fn again.
func Step[T any](w *Run, name string, fn func(context.Context) (T, error), opts ...Option) (T, error) {
	step := &flow.Step{Kind: flow.KindFunction, Schema: schemaOf[T]}
	step.Function = func(ctx context.Context) (string, error) {
		value, err := fn(ctx)
		if err != nil {
			return "", err
		}
		text, err := encode(value)
		if err != nil { // the work is done, so it must not pass for failed
			return "", fmt.Errorf("%w: the result cannot be stored: %w", agent.ErrUnknownOutcome, err)
		}
		return text, nil
	}
	return take(w, name, step, opts, decode[T])
}

// take is what all kinds of step share. Read turns the stored output into the result.
func take[T any](w *Run, name string, step *flow.Step, opts []Option, read func(string) (T, error)) (T, error) {
	var zero T
	if err := configure(step, opts); err != nil {
		w.branch.Fail(name, err)
	}
	step.Check = func(output string) error {
		_, err := read(output)
		return err
	}
	outcome, err := w.branch.Take(name, step)
	if err != nil || outcome.Assumed {
		return zero, err
	}
	if outcome.Failed {
		return zero, failure(w.StepID(name), outcome)
	}

	value, err := read(outcome.Output)
	if err != nil {
		w.branch.FailResult(name, step, err)
	}
	w.branch.NoteRead(step)
	return value, nil
}

func failure(id string, outcome flow.Outcome) *StepError {
	failed := &StepError{Step: id, Message: outcome.Output}
	switch {
	case outcome.Expired:
		failed.Err = ErrExpired
	case outcome.Error != nil:
		failed.Err = new(*outcome.Error) // the stored one is shared with other passes
	}
	return failed
}
