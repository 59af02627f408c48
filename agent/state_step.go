package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
)

// A workflow has one thread, whose calls are its steps. No reply opens them, so a step is opened by its first entry.
// From there on it is a tool call, with the same attempts, waits, decisions and late results.

// stepState is what a step has beyond a tool call. It is zero for any other call.
type stepState struct {
	// path is its name in its workflow.
	path string
	kind flow.Kind
	// items is as in flow.Step.
	items string
	// wakeAt is when its sleep ends, its wait reaches its limit, or its next attempt may start.
	wakeAt time.Time
	// failures counts the attempts after which a retry was planned.
	failures int
	// repeats counts the attempts that were started because the one before was cut.
	repeats int
	// failedInDoubt says that one of the attempts that count as failures may have taken effect.
	failedInDoubt bool
	// follows is for its first entry, and is not kept after that.
	follows []string
	// lastWait is the last entry with which it waited.
	lastWait *entry
}

func (c *toolCall) isStep() bool { return c.kind != "" }

func (t *thread) isWorkflow() bool { return t.steps != nil }

// beginAs takes the entry that gave the thread to its team.
func (t *thread) beginAs(e *entry) {
	if e.Workflow {
		t.steps = map[string]*toolCall{}
		t.newAnswers = map[string]bool{}
	}
}

// checkKind refuses a team that has taken the name of a workflow, and the reverse.
func (t *thread) checkKind(team *Team) error {
	if t.isWorkflow() == team.isWorkflow() {
		return nil
	}
	return errs.Invalid("team", "%s has changed between a workflow and a team of agents", team.name())
}

// isInWorkflow reports whether the crew is a workflow, or works for one.
func (c *crew) isInWorkflow() bool {
	for ; c != nil; c = c.outer() {
		if c.lead != nil && c.lead.isWorkflow() {
			return true
		}
	}
	return false
}

// idPrefix begins the ids of the calls within a workflow. A step's id then follows from the code, and no model's choice
// of an id can take it first.
func (c *crew) idPrefix() string {
	if c.call == nil || !c.isInWorkflow() {
		return ""
	}
	return c.id() + "/"
}

// newStep returns a step that has no entry yet, and so is not part of the state.
func (s *state) newStep(t *thread, path string, kind flow.Kind) *toolCall {
	id := s.freeID(t.crew.idPrefix() + path)
	return &toolCall{
		id:        id,
		firstID:   id,
		thread:    t,
		agent:     t.agent,
		part:      agx.Part{Name: flow.Label(path)},
		arguments: json.RawMessage("{}"),
		stepState: stepState{path: path, kind: kind},
	}
}

// openStep adds the step that an entry is about, if this is its first.
func (s *state) openStep(e *entry) {
	t := s.crewOf(e.Parent).lead
	if t == nil || !t.isWorkflow() || t.steps[e.Step] != nil {
		return
	}
	c := s.newStep(t, e.Step, e.Kind)
	c.items = e.Items
	c.id = e.Call
	c.firstID = e.Call
	if e.Arguments != nil {
		c.arguments = e.Arguments
	}
	s.calls[c.id] = c
	t.steps[c.path] = c
	t.open = append(t.open, c)
	s.countWorkflowStep(c)

	for _, path := range e.Follows {
		delete(t.newAnswers, path)
	}
	if e.CopiedFrom != "" { // the step that first followed an answer may be one that the fork has not kept
		clear(t.newAnswers)
	}
}

func (s *state) countWorkflowStep(c *toolCall) {
	if c.countsFor(s.own) {
		s.steps++
	}
	for outer := c.thread.crew; outer != s.own; outer = outer.outer() {
		if c.countsFor(outer) {
			outer.steps++
		}
	}
}

// countsFor reports whether a step counts among those of a crew that it is within. The limit of a team of agents is on
// turns, and to them the workflow is one tool.
func (c *toolCall) countsFor(outer *crew) bool { return c.kind.AsksModel() || outer.lead.isWorkflow() }

// applyToStep comes before what an entry does to any call.
func (s *state) applyToStep(c *toolCall, e *entry) {
	c.wakeAt = e.WakeAt
	switch {
	case e.Type == entryToolStarted && c.started:
		c.repeats++
	case e.Type == entryWaiting:
		c.lastWait = e
	case e.Type == entryDecided:
		c.repeats = 0
	case e.Type == entrySignalled:
		c.decided = e
	case e.Type == entryTimerSet && c.started:
		c.started = false
		c.waiting = nil
		c.failures++
		c.failedInDoubt = c.failedInDoubt || e.InDoubt
	}
	if c.kind == flow.KindWait && !e.GivenUp {
		delete(s.signals, c.firstID) // it was used, or did not fit
	}
}

// canAskAgain reports whether a call waits within a workflow, and has done nothing that asking again would repeat.
func (c *toolCall) canAskAgain() bool {
	if c.waiting == nil {
		return false
	}
	return c.kind == flow.KindWait || (c.waiting.WaitsFor == WaitApproval && c.thread.crew.isInWorkflow())
}

// wasAnswered reports whether a step's result came from a person or from a signal, while it waited.
func (c *toolCall) wasAnswered() bool {
	isFromOutside := c.result != nil && (c.closedBy.Type == entryDecided || c.closedBy.Type == entrySignalled)
	return isFromOutside && c.lastWait != nil
}

// reopen takes an answer back.
func (c *toolCall) reopen() {
	if !c.wasAnswered() {
		return
	}
	delete(c.thread.newAnswers, c.path)
	c.result = nil
	c.closedBy = nil
	c.started = c.lastWait.WaitsFor == WaitOutcome
	c.thread.open = append(c.thread.open, c)
}

func (s *state) closeStep(c *toolCall) {
	if c.wasAnswered() && !c.result.IsError {
		c.thread.newAnswers[c.path] = true
	}
	c.thread.open = slices.DeleteFunc(c.thread.open, func(other *toolCall) bool { return other == c })
}

// dropThreadsOf forgets the threads of a crew that is over, or a map over many teams would slow down as it went.
func (s *state) dropThreadsOf(over *crew) {
	s.threads = slices.DeleteFunc(s.threads, func(t *thread) bool { return t.crew == over && len(t.openCalls()) == 0 })
}

func (s *state) applySignal(e *entry) {
	if e.Result != nil {
		s.applyToCall(e)
		return
	}
	s.signals[e.Call] = append(s.signals[e.Call], e)
}

func (s *state) applyReturn(e *entry) {
	t := s.thread(e)
	t.answer = e
	if e.Message != nil {
		t.messages = append(t.messages, *e.Message)
	}
}

// outcome takes a step that has its result.
func (c *toolCall) outcome() flow.Outcome {
	return flow.Outcome{
		Kind:    c.kind,
		Output:  c.result.Output,
		Failed:  c.result.IsError,
		Error:   c.closedBy.Error,
		Expired: c.closedBy.Reason == ReasonExpired,
	}
}

// hasWorkflow reports whether the run is a workflow's, or has one at work for a call.
func (s *state) hasWorkflow() bool { return slices.ContainsFunc(s.threads, (*thread).isWorkflow) }

// wakeAt returns the first time at which a step can go on by itself, or zero.
func (s *state) wakeAt() (first time.Time) {
	for _, c := range s.openCalls() {
		first = earlier(first, c.wakeAt)
	}
	return first
}

// earlier takes zero for never.
func earlier(a, b time.Time) time.Time {
	if !b.IsZero() && b.Before(a) {
		return b
	}
	return cmp.Or(a, b)
}
