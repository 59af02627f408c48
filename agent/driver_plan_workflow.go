package agent

import (
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/secret"
)

// A workflow's function takes the place of a model: it says which calls come next, and when the thread is done. It runs
// ahead of the commit, on results that the batch has only applied. That is safe because it acts on nothing itself, and
// it lets one commit end a step and start the next. If the batch is dropped, so is the execution.

// patience is how long the driver waits for a function to come to its next step, before it commits without that.
const patience = 5 * time.Millisecond

// execution is a workflow's function as it runs in this process.
type execution struct {
	*flow.Execution
	// pending holds the steps that it is blocked on, in the order that it came to them.
	pending []*flow.Step
	// end is nil until it is over.
	end *flow.End
}

// planWorkflow gives a workflow the results that have come, and plans the steps that it then asks for.
func (d *driver) planWorkflow(t *thread) {
	if t.answer != nil {
		return
	}
	d.planExecution(t, d.executionOf(t))
	if d.ending != nil {
		d.ending.isOfWorkflow = true
		d.stopExecutions()
	}
}

func (d *driver) planExecution(t *thread, x *execution) {
	if x.end == nil {
		d.advanceExecution(t, x)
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

func (d *driver) executionOf(t *thread) *execution {
	if x := d.executions[t.crew.id()]; x != nil {
		return x
	}
	start := flow.Start{
		Run:      d.runID,
		Owner:    d.owner,
		Prefix:   t.crew.idPrefix(),
		Values:   d.valuesOf(t.crew.id()),
		Outcomes: make(map[string]flow.Outcome, len(t.steps)),
	}
	if len(t.messages) > 0 { // an imported journal may be anything
		start.Message = t.messages[0]
	}
	for path, c := range t.steps {
		if !c.isOpen() {
			start.Outcomes[path] = c.outcome()
		}
	}

	x := &execution{Execution: flow.Execute(d.rosters[t.crew.id()].team.program(), start)}
	d.executions[t.crew.id()] = x
	return x
}

func (d *driver) advanceExecution(t *thread, x *execution) {
	stillPending := x.pending[:0]
	for _, step := range x.pending {
		if c := t.steps[step.Path]; c != nil && !c.isOpen() {
			x.Settle(step.Path, c.outcome())
		} else {
			stillPending = append(stillPending, step)
		}
	}

	watching := chore{choreWorkflow, t.crew.id()}
	wait := patience
	if d.choresInFlight[watching] {
		wait = 0
	}
	progress := x.Progress(wait)
	x.pending = slices.Concat(stillPending, progress.Asked)
	x.end = progress.End
	if !progress.Quiet {
		d.planChore(watching, func() work { return d.watchWork(x) })
	}
}

// watchWork has the driver plan again when a function has got on.
func (d *driver) watchWork(x *execution) work {
	return func() report {
		x.AwaitNews(d.modelCtx)
		return report{}
	}
}

// forgetExecutions is for a state that has been computed anew. A function may have failed on a wait's limit, for one,
// while its answer was on the way.
func (d *driver) forgetExecutions() {
	d.stopExecutions()
	if d.ending != nil && d.ending.isOfWorkflow {
		d.ending = nil
	}
}

func (d *driver) stopExecutions() {
	for _, x := range d.executions {
		x.Stop()
	}
	clear(d.executions)
}

// planReturn ends a workflow whose function is over.
func (d *driver) planReturn(t *thread, end *flow.End) {
	switch {
	case end.Panic != nil:
		slog.Error("agent: recovered from a panic", "panic", end.Panic.Value, "stack", end.Panic.Stack)
		firstLine, _, _ := strings.Cut(end.Panic.Value, "\n")
		d.endWith(failedIn(ReasonPanic, t.agent+": "+panicError{firstLine}.Error()))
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
		returned.Detail = secret.Redact(textOf(end.Err))
	} else {
		returned.Message = resultMessage(end.Result)
	}
	d.addIntention(returned)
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
