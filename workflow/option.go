package workflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
)

// Option adjusts one step. One that does not suit the step stops the run with agent.ReasonStep.
type Option func(*flow.Step)

// Repeatable says that a [Step] may run again when its outcome is unknown, as a lookup may. After a crash it is then
// run again, and after a timeout or a panic it has failed. One that three crashes have cut waits for a person.
func Repeatable() Option { return func(step *flow.Step) { step.Repeatable = true } }

// Timeout bounds each attempt at a [Step]. The default is five minutes.
func Timeout(d time.Duration) Option { return func(step *flow.Step) { step.Timeout = d } }

// RetryPolicy says how a step that has failed is tried again. A zero field takes its default, and none may be negative.
type RetryPolicy struct {
	// Attempts bounds them, with the first. The default is 3.
	Attempts int
	// Wait comes before the second attempt, and doubles for each that follows. The default is a second.
	Wait time.Duration
	// MaxWait bounds that. The default is an hour, or Wait if that is longer.
	MaxWait time.Duration
	// If reports whether an error, as the step's function returned it, is worth another attempt. By default all are.
	If func(error) bool
}

// Retry gives a [Step], a [Do] or an [Extract] a policy. The count and the waits are durable, and a wait holds no
// process. An unknown outcome is a failure only for a step that is also [Repeatable].
func Retry(policy RetryPolicy) Option {
	const attempts = 3
	return func(step *flow.Step) {
		step.Retry = &flow.Retry{
			Attempts: cmp.Or(policy.Attempts, attempts),
			Wait:     cmp.Or(policy.Wait, time.Second),
			MaxWait:  cmp.Or(policy.MaxWait, max(policy.Wait, time.Hour)),
			If:       policy.If,
		}
	}
}

// Show stores a value with a step, for whoever looks at the run or must decide on it. It is the step's Arguments in
// agent.Waiting and in events. A value that is not a JSON object stands there under the key "value".
func Show[T any](value T) Option {
	return func(step *flow.Step) {
		text, err := encode(value)
		if err != nil { // it is only for display
			text = string(jsonx.Quote(err.Error()))
		}
		step.Shown = json.RawMessage(text)
		if !jsonx.Value(text).IsObject() {
			step.Shown = json.RawMessage(`{"value":` + text + `}`)
		}
	}
}

func configure(step *flow.Step, opts []Option) error {
	for _, opt := range opts {
		opt(step)
	}
	isFunction := step.Kind == flow.KindFunction
	depth, _ := jsonx.Value(step.Shown).Measure()
	retry := step.Retry
	switch {
	case !isFunction && (step.Repeatable || step.Timeout != 0):
		return errors.New("only workflow.Step takes the options Repeatable and Timeout")
	case !isFunction && !step.Kind.AsksModel() && retry != nil:
		return errors.New("only workflow.Step, Do and Extract take the option Retry")
	case step.Timeout < 0 || (retry != nil && (retry.Attempts < 0 || min(retry.Wait, retry.MaxWait) < 0)):
		return errors.New("a timeout or a retry policy cannot be negative")
	case depth > limit.Depth:
		return fmt.Errorf("what it shows is nested more than %d deep", limit.Depth)
	}
	return nil
}
