package agent

import (
	"context"

	"github.com/agx-framework/agx"
)

// Hooks let a program guard and watch its runs. Each may be nil, and may be called from several goroutines at once.
// They belong to a Runner and are not stored, so give the same ones to every process that works on the runs.
//
// A panic in a hook never ends the process, and is logged with its stack to slog's default logger. In a hook that
// returns an error, it counts as that error. In any other it fails the run with ReasonPanic, unless it comes too
// late for that: once the run has ended, or in ending the run's own span.
type Hooks struct {
	// BeforeModel is called before each step: a turn, a summary or a transcript. It may change the request's settings,
	// and replace its lists, but not write to them. An error stops the run with ReasonGuard.
	BeforeModel func(context.Context, Step, *agx.Request) error
	// AfterModel may change the reply before it is stored, though its live events have already gone out.
	// An error stops the run with ReasonGuard, and the reply is paid for but not used.
	AfterModel func(context.Context, Step, *agx.Response) error
	// BeforeTool is called just before a tool runs. If the call needs approval, it is also called before a person is
	// asked, with Call.BeforeApproval. Its error goes to the model in place of the result, and the tool does not run.
	// Neither it nor AfterTool is called for a workflow's step, which no model chose.
	BeforeTool func(context.Context, Call) error
	// AfterTool may change the result. Its error goes to the model in place of it.
	AfterTool func(context.Context, Call, *Result) error
	// OnWait is called when a call starts to wait, once that is durable. The run does nothing new until it returns.
	// A crash can come between the two, so Runner.List is the record of what waits.
	OnWait func(context.Context, Waiting)
	// Trace is called when work on a run, or on one of its tools, begins. That work gets the context that it returns,
	// and then calls end, once. Package telemetry supplies it.
	Trace func(context.Context, Span) (_ context.Context, end func(error))
}

// Step says which run and agent a hook, a guard or Agent.ForRun is called for.
type Step struct {
	// Run is the run's id, and Agent the agent's name. In a called team that is a path, as in billing/audit/checker.
	Run, Agent string
	// Owner is the run's, as given to Runner.As, and Conversation is its conversation's id.
	Owner, Conversation string
	// Values are the run's own, from Input.Values. They must not be changed.
	Values map[string]string
}

func (d *driver) stepOf(id threadID) Step {
	values := d.valuesOf(id.parent)
	return Step{Run: d.runID, Agent: id.agent, Owner: d.owner, Conversation: d.conversation, Values: values}
}

// Span is a stretch of work by one process: on a run until it ends or waits, or on one attempt at a tool call.
type Span struct {
	// Run and Conversation are ids, and Team is the team's name.
	Run, Team, Conversation string
	// Workflow says that the run's team is one.
	Workflow bool
	// Call is nil for the work on a run.
	Call *Call
	// StepKind is as in [EventInfo], if the call is a workflow's step. The call's Agent is then that workflow.
	StepKind string
}

// trace calls Hooks.Trace for a tool call or a step, or with nil for the run.
func (d *driver) trace(ctx context.Context, j *toolJob) (context.Context, func(error)) {
	ignore := func(error) {}
	hook := d.runner.hooks.Trace
	if hook == nil {
		return ctx, ignore
	}
	span := Span{Run: d.runID, Team: d.team.name(), Conversation: d.conversation, Workflow: d.team.isWorkflow()}
	if j != nil {
		span.Call = &j.call
		span.StepKind = string(j.planned.kind)
	}
	var traced context.Context
	var end func(error)
	d.panics.guard("Trace", func() { traced, end = hook(ctx, span) })
	if traced == nil || end == nil {
		return ctx, ignore
	}
	return traced, func(err error) { d.panics.guard("Trace", func() { end(err) }) }
}
