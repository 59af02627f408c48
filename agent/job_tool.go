package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/secret"
)

const (
	defaultToolTimeout = 5 * time.Minute
	// cancelGrace is how long a tool gets to return once its context has ended.
	cancelGrace = 250 * time.Millisecond
)

// toolJob is one attempt at a tool call. By the time that it runs, "tool started" is durable.
type toolJob struct {
	driver *driver
	tool   *Tool
	// planned is a copy of the call as it was when the attempt was planned, and call is what the tool is told of it.
	planned toolCall
	call    Call
	by      threadID
}

// attempt is how an attempt ended. Exactly one of result, question, unknown and withdrawn is set.
type attempt struct {
	result *agx.Part
	// isMasked says that the result had a secret.
	isMasked bool
	// cause is the tool's own error, if the result is that.
	cause error
	// fatal says that the result is to end the run.
	fatal bool
	// question is what the tool needs to know of the user.
	question string
	// unknown says why it cannot be told whether the tool took effect.
	unknown error
	// withdrawn says why the tool was not run, when another attempt may well run it.
	withdrawn string
	// ending, if it is set, says why the run cannot go on to that attempt for now.
	ending *entry
}

func (d *driver) newToolJob(tool *Tool, c toolCall) *toolJob {
	j := &toolJob{driver: d, tool: tool, planned: c, by: threadID{parent: c.thread.crew.id(), agent: c.agent}}
	j.call = Call{
		ID:             c.firstID,
		Run:            d.runID,
		Agent:          c.agent,
		Owner:          d.owner,
		Conversation:   d.conversation,
		Tool:           tool.Name,
		Arguments:      c.arguments,
		IdempotencyKey: cmp.Or(c.firstRun, d.runID) + ":" + c.firstID,
		Values:         d.valuesOf(j.by.parent),
	}
	return j
}

// run makes the attempt, and says what to record of it.
func (j *toolJob) run() report {
	ctx, endSpan := j.driver.trace(j.driver.toolCtx, j)
	a := j.attemptUncachingOnFailure(ctx)
	endSpan(a.spanError())

	c := &j.planned
	switch {
	case a.unknown == nil:
		return report{fact: j.factOf(a), ending: a.ending}
	case j.driver.toolCtx.Err() != nil:
		return report{} // the driver is stopping. The next one finds the call started and not finished, as after a crash.
	case j.tool.Repeatable:
		result := errorResult("The call may or may not have taken effect: %v", a.unknown)
		return report{fact: c.finishedInDoubt(result)}
	}
	return report{fact: c.waitingFor(WaitOutcome, a.unknown.Error())}
}

// factOf returns the entry for an attempt whose outcome is known.
func (j *toolJob) factOf(a attempt) *entry {
	switch {
	case a.withdrawn != "":
		return j.planned.withdrawn(a.withdrawn)
	case a.question != "":
		waiting := j.planned.waitingFor(WaitAnswer, "")
		waiting.Question = a.question
		return waiting
	case j.tool.External && !a.result.IsError: // it has only started the work
		return j.planned.waitingFor(WaitResult, a.result.Output)
	}
	finished := j.planned.finishedWith(a.result)
	finished.Fatal = a.fatal
	if a.isMasked && j.planned.isStep() { // later steps may fail for want of it
		finished.Detail = "a secret in its result was masked"
	}
	return finished
}

func (a attempt) spanError() error {
	if a.result != nil && a.result.IsError {
		return errors.New("the tool returned an error")
	}
	return a.unknown
}

// context returns the one that the tool and its hooks get.
func (j *toolJob) context(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(j.tool.Timeout, defaultToolTimeout)
	ctx = context.WithValue(ctx, callKey{}, j.call)
	ctx = j.driver.withClient(ctx, j.by, j.tool.Name)
	return context.WithTimeoutCause(ctx, timeout, toolTimeoutError(timeout))
}

// toolTimeoutError is made for every attempt and seldom read, so its text is made only then.
type toolTimeoutError time.Duration

func (e toolTimeoutError) Error() string {
	return "the tool did not finish within " + time.Duration(e).String()
}

// attemptInTime runs the tool within its time limit. Go cannot stop a function that ignores its context, so the tool
// has a goroutine of its own, which can be abandoned. If it returns even later, its result still settles the call.
func (j *toolJob) attemptInTime(ctx context.Context) attempt {
	ctx, cancel := j.context(ctx)
	defer cancel()

	live := j.driver.lease.Attempt(j.call.ID)
	done := make(chan attempt)
	abandoned := make(chan struct{})
	go func() {
		a := j.invokeGuarded(process.WithWatcher(ctx, live.RunsIn))
		select {
		case done <- a:
		case <-abandoned:
			live.StopRenewing()
			j.settleLate(a)
			j.driver.abandoned.Delete(j.call.ID)
		}
	}()

	select {
	case a := <-done:
		j.end(live)
		return a
	case <-ctx.Done():
	}
	select {
	case a := <-done:
		j.end(live)
		return a
	case <-time.After(cancelGrace):
		j.driver.abandoned.Store(j.call.ID, true)
		close(abandoned)
		return attempt{unknown: context.Cause(ctx)}
	}
}

// end tells the store that the tool has returned. Without the lease that is left to the write of its outcome, or a
// person could retry the call in between.
func (j *toolJob) end(live *durable.Attempt) {
	if j.driver.lease.IsKnownToHold() {
		live.End()
	} else {
		live.StopRenewing()
	}
}

// settleLate ends an attempt that was abandoned, and records its outcome if it has one.
func (j *toolJob) settleLate(a attempt) {
	var facts []*entry
	if a.unknown == nil {
		facts = append(facts, stamped(j.factOf(a)))
	}
	j.driver.saveLate(facts, j.call.ID)
}

// invokeGuarded takes any panic for an unknown outcome. The user's code
// is not only the tool, but also the methods of its error and the reader of a result's file.
func (j *toolJob) invokeGuarded(ctx context.Context) attempt {
	var a attempt
	err := panicIn(func() { a = j.invoke(ctx) })
	if err != nil {
		return endedInDoubt(fmt.Errorf("%w: %w", ErrUnknownOutcome, err))
	}
	return a
}

// invoke runs the tool between its hooks.
func (j *toolJob) invoke(ctx context.Context) attempt {
	if refused := j.beforeTool(ctx); refused != nil {
		return *refused
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) { // another attempt might take just as long to get here
		return j.endedWith(errorResult("The call was not run: %v", context.Cause(ctx)))
	}
	// By now another process may have the run, and a person may have chosen to retry the call.
	if !j.driver.lease.Confirm(ctx) {
		return attempt{withdrawn: "the process could not be sure that it still had the run"}
	}
	if ctx.Err() != nil {
		return attempt{withdrawn: "the process was stopping"}
	}

	asked := &questions{unused: slices.Clone(j.planned.answers)}
	result, err := j.tool.Run(context.WithValue(ctx, questionsKey{}, asked), j.call)
	switch {
	case err != nil && ctx.Err() != nil: // it was cut off, perhaps halfway
		return attempt{unknown: context.Cause(ctx)}
	case errors.Is(err, ErrUnknownOutcome):
		return endedInDoubt(err)
	case err != nil && asked.unanswered() != "":
		return j.asking(ctx, asked.unanswered())
	case err != nil:
		result = Result{Output: asStored(err.Error()), IsError: true}
	}

	a := j.afterTool(ctx, result)
	a.cause = err
	a.fatal = a.fatal || errors.Is(err, ErrFatal)
	return a
}

// endedWith masks this process's secrets, which an error of a Go tool may quote. A command has masked its own.
func (j *toolJob) endedWith(result Result) attempt {
	mask := secret.Redact
	if j.planned.isStep() && !result.IsError {
		mask = withoutSecrets
	}
	given := result.Output
	result.Output = mask(given)
	return attempt{result: j.planned.answerWith(result), isMasked: result.Output != given}
}

func endedInDoubt(cause error) attempt {
	return attempt{unknown: maskedError{secret.Redact(cause.Error()), cause}}
}

// maskedError is an error whose text has had its secrets masked.
type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }
