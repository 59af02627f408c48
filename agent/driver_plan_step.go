package agent

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx/internal/flow"
)

// planStep decides what comes next for a step that its workflow is blocked on.
func (d *driver) planStep(t *thread, step *flow.Step) {
	c := t.steps[step.Path]
	switch {
	case c == nil:
		d.planNewStep(t, step)
	case c.kind != step.Kind:
		d.endWith(stoppedBy(ReasonStep, flow.StepFault(c.firstID, flow.KindChanged(c.kind, step.Kind)).Error()))
	case c.isOpen() && !d.toolsInFlight[c.id]:
		d.planByKind(c, step)
	}

	planned := t.steps[step.Path]
	if planned != nil && d.isAhead(planned.wakeAt) {
		d.wakeAt = earlier(d.wakeAt, planned.wakeAt)
	}
}

func (d *driver) planNewStep(t *thread, step *flow.Step) {
	if isWork(step.Kind) && len(d.toolsInFlight) >= d.limits.Parallel {
		return // it is planned when another reports
	}
	c := d.state.newStep(t, step.Path, step.Kind)
	c.items = step.Items
	c.follows = d.executions[t.crew.id()].answersRead(t)
	if step.Shown != nil {
		c.arguments = []byte(withoutSecrets(string(step.Shown)))
	}

	stop, reachedBy := d.limitBefore(c)
	switch {
	case d.choresInFlight[c.hookChore()]: // its team's guards are at work
	case stop != nil:
		d.planLimit(t, stop, reachedBy)
	default:
		d.planByKind(c, step)
	}
}

func (d *driver) planByKind(c *toolCall, step *flow.Step) {
	switch c.kind {
	case flow.KindSleep:
		d.planSleep(c, step)
	case flow.KindWait:
		d.planWait(c, step)
	case flow.KindTeam, flow.KindWorkflow:
		d.planTask(c, step.Task)
	default:
		d.planStepAttempt(c, step)
	}
}

// isWork reports whether a step of this kind has a job of its own, as a tool's call does.
func isWork(kind flow.Kind) bool { return kind == flow.KindFunction || kind.AsksModel() }

// limitBefore returns the entry for a limit that rules out starting a step, and the crew that has reached it.
// A step that asks no model is not held to the limits on spending, and one that was counted not to that on steps.
func (d *driver) limitBefore(c *toolCall) (*entry, *crew) {
	check := func(who string, outer *crew, limits Limits, soFar progress) *entry {
		if !c.kind.AsksModel() {
			limits = Limits{Steps: limits.Steps, Time: limits.Time}
		}
		if c.attempts > 0 || !c.countsFor(outer) {
			limits.Steps = 0
		}
		return limits.reachedBy(who, soFar, c.thread)
	}

	own := d.state.own
	if stop := check("the run", own, d.limits, d.progressOfRun()); stop != nil {
		return stop, own
	}
	for outer := c.thread.crew; outer != own; outer = outer.outer() {
		if stop := check("the team", outer, d.rosters[outer.id()].limits, d.progressOf(outer)); stop != nil {
			return stop, outer
		}
	}
	return nil, nil
}

// planLimit stops the run at a limit of its own. At a called team's, only the step's workflow fails.
func (d *driver) planLimit(t *thread, stop *entry, reachedBy *crew) {
	if reachedBy == d.state.own {
		d.endWith(stop)
		return
	}
	x := d.executions[t.crew.id()]
	x.Abandon()
	x.end = &flow.End{Err: errors.New(stop.Detail)}
	d.planReturn(t, x.end)
}

// planStepAttempt starts a function or a request, unless it must wait for a person or for its time.
func (d *driver) planStepAttempt(c *toolCall, step *flow.Step) {
	wasCut := c.started && c.kind == flow.KindFunction
	stop, reachedBy := d.limitBefore(c)
	switch {
	case c.waiting != nil:
	case wasCut && !step.Repeatable:
		d.addIntention(c.waitingForOutcome(step, "the process ended while the step was running"))
	case wasCut && !step.Resumable && c.repeats+1 >= maxAttempts: // it may be what kills the process
		d.addIntention(c.waitingForOutcome(step, fmt.Sprintf("the step was interrupted %d times", maxAttempts)))
	case d.isAhead(c.wakeAt) || len(d.toolsInFlight) >= d.limits.Parallel:
	case stop != nil:
		d.planLimit(c.thread, stop, reachedBy)
	case c.kind.AsksModel() && d.runner.client == nil:
		d.endWith(failedIn(ReasonSetup, flow.StepFault(c.firstID, errNoClient).Error()))
	default:
		started := c.newEntry(entryToolStarted)
		started.Arguments = c.arguments
		d.addIntention(started)
		d.started = append(d.started, c.firstID)
		planJob(d, d.toolsInFlight, c.id, d.stepWork(d.state.calls[c.id], step))
	}
}

var errNoClient = errors.New("it needs a model, and the runner has no client")

func (c *toolCall) waitingForOutcome(step *flow.Step, why string) *entry {
	waiting := c.waitingFor(WaitOutcome, why)
	waiting.Schema = step.Schema()
	return waiting
}

func (d *driver) planSleep(c *toolCall, step *flow.Step) {
	switch {
	case c.wakeAt.IsZero():
		set := c.newEntry(entryTimerSet)
		set.WakeAt = d.timeOf(cmp.Or(step.Until, d.now.Add(step.For)))
		d.addIntention(set)
	case !d.isAhead(c.wakeAt):
		d.closeCall(c, Result{})
	}
}

func (d *driver) planWait(c *toolCall, step *flow.Step) {
	switch {
	case c.waiting == nil:
		d.beginWait(c, step)
	case !c.wakeAt.IsZero() && !d.isAhead(c.wakeAt):
		expired := c.finishedWith(c.answerWith(errorResult("nobody answered by %s", c.wakeAt.Format(time.RFC3339))))
		expired.Reason = ReasonExpired
		d.addIntention(expired)
	}
}

// beginWait uses the first early signal that fits. One that does not must not keep the run from getting a better one.
func (d *driver) beginWait(c *toolCall, step *flow.Step) {
	waiting := c.waitingFor(WaitResult, "")
	waiting.Schema = step.Schema()
	if isOfType(waiting.Schema, "boolean") {
		waiting.WaitsFor = WaitApproval
	}

	early := d.state.signals[c.firstID]
	for i, signal := range early {
		value, err := checkValue(waiting.Schema, signal.Text)
		if err == nil {
			err = checkResult(step, value)
		}
		if err != nil {
			waiting.Detail = "a signal came before this wait, and does not fit it: " + err.Error()
			continue
		}
		finished := c.finishedWith(c.answerWith(Result{Output: value}))
		if len(early) > 1 {
			finished.Detail = fmt.Sprintf("it took signal %d of the %d that had come", i+1, len(early))
		}
		d.addIntention(finished)
		return
	}

	switch {
	case c.lastWait != nil: // it was withdrawn for a while
		waiting.WakeAt = c.lastWait.WakeAt
	case step.For > 0:
		waiting.WakeAt = d.timeOf(d.now.Add(step.For))
	}
	d.addIntention(waiting)
}

// planWithdrawals is for a driver that has nothing more to do. A wait that the code has not come to by then was
// removed, or now comes later. Until the code does, it must not take an answer that would have no effect. The same
// holds for an approval within a step's team.
func (d *driver) planWithdrawals() {
	for _, c := range d.state.waitingCalls() {
		if c.canAskAgain() && !d.isWanted(c) {
			d.addIntention(c.withdrawn("the workflow's code no longer waits here"))
		}
	}
}
