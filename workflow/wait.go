package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/agx-framework/agx/internal/flow"
)

// Sleep is a step that ends so long after the run first came to it. It holds no process meanwhile: the run is queued,
// with agent.Run.WakeAt. Its error is nil unless w is misused.
func Sleep(w *Run, name string, d time.Duration) error {
	return sleep(w, name, &flow.Step{Kind: flow.KindSleep, For: d})
}

// SleepUntil is [Sleep] up to a time, which may be past.
func SleepUntil(w *Run, name string, t time.Time) error {
	return sleep(w, name, &flow.Step{Kind: flow.KindSleep, Until: t})
}

func sleep(w *Run, name string, step *flow.Step) error {
	_, err := take(w, name, step, nil, decodeMessage[string])
	return err
}

// Now is a step that returns the time, in UTC, at which the run first came to it.
func Now(w *Run, name string) (time.Time, error) {
	now := func(ctx context.Context) (time.Time, error) { return flow.ClockFrom(ctx).Now(), nil }
	return Step(w, name, now, Repeatable())
}

// Await is a step whose result comes from outside, and holds no process until then. With a limit above zero it gives up
// so long after the run first came to it, and returns a [*StepError] with [ErrExpired].
//
// The step stands in agent.Run.Waiting under its [Run.StepID], and agent.Runner.Decide settles it. A bool takes Approve
// and Deny. Any other T takes Supply, whose text is the value as JSON, or as it is for a string, and Fail.
// agent.Runner.Signal gives the value too, and may come before the run has got here. A value that does not fit T's
// schema is refused.
func Await[T any](w *Run, name string, limit time.Duration, opts ...Option) (T, error) {
	if limit < 0 {
		w.branch.Fail(name, errors.New("its limit is negative"))
	}
	return take(w, name, &flow.Step{Kind: flow.KindWait, For: limit, Schema: schemaOf[T]}, opts, decode[T])
}
