package agent

import (
	"errors"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/secret"
)

// planWorkflow gives a workflow the results that have come, and plans the steps that it then asks for.
func (d *driver) planWorkflow(t *thread) {
	if t.answer != nil {
		return
	}
	d.planExecution(t, d.executionOf(t))
	if d.ending != nil {
		d.ending.isOfWorkflow = true
		d.retireAll()
	}
}

func (d *driver) planExecution(t *thread, x *execution) {
	hasOutcome := func(step *flow.Step) bool { return t.steps[step.Path] != nil && !t.steps[step.Path].isOpen() }
	for x.end == nil {
		d.advanceExecution(t, x)
		if !slices.ContainsFunc(x.pending, hasOutcome) { // one may have ended before the function came to it
			break
		}
	}
	if x.end != nil {
		d.planReturn(t, x.end)
		return
	}

	for _, step := range x.pending {
		if d.isWindingUp() || x.end != nil {
			return
		}
		d.planStep(t, step)
	}
}

// planReturn ends a workflow whose function is over.
func (d *driver) planReturn(t *thread, end *flow.End) {
	switch {
	case end.Panic != nil:
		err := logPanic(end.Panic.Value, end.Panic.Stack)
		d.endWith(failedIn(ReasonPanic, t.agent+": "+err.Error()))
		return
	case end.Misfit != nil && isBadAnswer(t.steps[end.Misfit.Path], end.Misfit):
		d.planReopening(t.steps[end.Misfit.Path], end.Fault)
		return
	case end.Fault != nil:
		d.endWith(stoppedBy(ReasonStep, secret.Redact(end.Fault.Error())))
		return
	case end.Err != nil && t == d.state.lead():
		// Its open steps stay so, since mended code may go on with them.
		d.endWith(failedIn(ReasonWorkflow, textOf(end.Err)))
		return
	case d.hasJobWithin(t.crew):
		return // it is planned when that reports
	}

	// What is still open was left behind by an error, or is no longer in the code.
	for _, c := range slices.Backward(d.state.openCalls()) {
		if c.thread.crew.isWithin(t.crew) {
			d.addIntention(c.givenUp())
		}
	}
	returned := t.newEntry(entryReturned)
	returned.Inner = t != d.state.lead()
	if end.Err != nil {
		returned.Incomplete = true
		returned.describeError(end.Err)
	} else {
		returned.Message = resultMessage(end.Result)
	}
	d.addIntention(returned)
}

// isBadAnswer reports whether a result that does not fit was never right, although it passed its schema, as a number
// that is too large does. If the schema has changed, or a step has followed it, it is the code that no longer fits.
func isBadAnswer(c *toolCall, step *flow.Step) bool {
	if !c.thread.newAnswers[c.path] || step.Schema == nil {
		return false
	}
	return sameJSON(c.lastWait.Schema, step.Schema())
}

// planReopening has a step wait again, and its function run again.
func (d *driver) planReopening(c *toolCall, fault error) {
	again := c.waitingFor(c.lastWait.WaitsFor, "an answer was taken back: "+secret.Redact(textOf(fault)))
	again.Schema = c.lastWait.Schema
	again.WakeAt = c.lastWait.WakeAt
	again.Reopens = true
	d.addIntention(again)
	d.retire(c.thread.crew.id())
}

// describeError keeps what a workflow's caller can tell of its error. The error's methods are the user's code.
func (e *entry) describeError(err error) {
	e.Detail = secret.Redact(textOf(err))
	_ = panicIn(func() {
		if errors.Is(err, flow.ErrExpired) {
			e.Reason = ReasonExpired
		}
		if failure, isTyped := errors.AsType[*agx.Error](err); isTyped {
			e.Error = asStoredError(failure)
		}
	})
}

func resultMessage(result agx.Part) *agx.Message {
	if result.Type == agx.PartJSON {
		result.Text = withoutSecrets(result.Text)
	} else {
		result.Text = asStored(secret.Redact(result.Text))
	}
	return &agx.Message{Role: agx.RoleAssistant, Content: []agx.Part{result}}
}

// textOf guards against an error's own method, which is the user's code.
func textOf(err error) (text string) {
	if panicked := panicIn(func() { text = err.Error() }); panicked != nil {
		return panicked.Error()
	}
	return asStored(text)
}

// hasJobWithin reports whether anything is in flight for a workflow's steps, or for the teams of those.
func (d *driver) hasJobWithin(c *crew) bool {
	prefix := c.idPrefix()
	for call := range d.toolsInFlight {
		if strings.HasPrefix(call, prefix) {
			return true
		}
	}
	for thread := range d.modelsInFlight {
		if strings.HasPrefix(thread.parent, prefix) {
			return true
		}
	}
	for chore := range d.choresInFlight {
		if strings.HasPrefix(chore.about, prefix) {
			return true
		}
	}
	return false
}

// isLeftBehind reports whether a crew works for a workflow whose function is over. It is to start nothing more.
func (d *driver) isLeftBehind(c *crew) bool {
	for outer := c.outer(); outer != nil; outer = outer.outer() {
		if x := d.executions[outer.id()]; x != nil && x.end != nil {
			return true
		}
	}
	return false
}

// isWanted reports whether the code that is running still has a call. It may have been changed since the call began.
func (d *driver) isWanted(c *toolCall) bool {
	crew := c.thread.crew.id()
	if !c.isStep() {
		return d.rosters[crew] != nil
	}
	return d.executions[crew] != nil && d.executions[crew].Reached(c.path)
}
