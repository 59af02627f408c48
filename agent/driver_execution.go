package agent

import (
	"slices"
	"time"

	"github.com/agx-framework/agx/internal/flow"
)

// A workflow's function takes the place of a model: it says which calls come next, and when the thread is done. It runs
// ahead of the commit, on results that the batch has only applied. That is safe because it acts on nothing itself, and
// it lets one commit end a step and start the next. If such a result is dropped, so is the execution.

// patience is how long the driver waits for a function to come to its next step, before it commits without that.
const patience = 5 * time.Millisecond

// execution is a workflow's function as it runs in this process.
type execution struct {
	*flow.Execution
	// pending holds the steps that it is blocked on, in the order that it came to them.
	pending []*flow.Step
	// unconfirmed holds the entries that it has gone by, and that may not be durable yet.
	unconfirmed []*entry
	// end is nil until it is over.
	end *flow.End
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
		Items:    flow.Items{},
	}
	if len(t.messages) > 0 { // an imported journal may be anything
		start.Message = t.messages[0]
	}
	for path, c := range t.steps {
		start.Items.Add(path, c.items)
		if !c.isOpen() {
			start.Outcomes[path] = c.outcome()
		}
	}

	x := &execution{Execution: flow.Execute(d.rosters[t.crew.id()].team.program(), start)}
	for _, e := range d.batch.Entries() {
		if e.Result != nil && e.Parent == t.crew.id() {
			x.unconfirmed = append(x.unconfirmed, e)
		}
	}
	d.executions[t.crew.id()] = x
	return x
}

func (d *driver) advanceExecution(t *thread, x *execution) {
	stillPending := x.pending[:0]
	for _, step := range x.pending {
		c := t.steps[step.Path]
		if c == nil || c.isOpen() {
			stillPending = append(stillPending, step)
			continue
		}
		x.unconfirmed = append(x.unconfirmed, c.closedBy)
		x.Settle(step.Path, c.outcome())
	}

	watching := chore{choreWorkflow, t.crew.id()}
	wait := patience
	if d.choresInFlight[watching] {
		wait = 0
	}
	progress := x.Progress(wait)
	x.pending = append(stillPending, progress.Asked...)
	x.end = progress.End
	if !progress.Quiet {
		d.planChore(watching, func() work { return d.watchWork(x) })
	}
}

// answersRead returns those of a thread's new answers that the function has gone on from.
func (x *execution) answersRead(t *thread) (paths []string) {
	for path := range t.newAnswers {
		if x.HasRead(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// watchWork has the driver plan again when a function has got on.
func (d *driver) watchWork(x *execution) work {
	return func() report {
		x.AwaitNews(d.modelCtx)
		return report{}
	}
}

// confirmExecutions is for a batch that has been committed.
func (d *driver) confirmExecutions() {
	for _, x := range d.executions {
		x.unconfirmed = nil
	}
}

// reviseExecutions is for a state that has been computed anew. A function may have gone on from a wait's limit
// while its answer was on the way. It may even have failed the run for that.
func (d *driver) reviseExecutions() {
	isDropped := func(e *entry) bool {
		c := d.state.calls[e.Call]
		return c == nil || c.isOpen() || c.closedBy.ID != e.ID
	}
	for id, x := range d.executions {
		if slices.ContainsFunc(x.unconfirmed, isDropped) {
			d.retire(id)
		}
	}
	for key := range d.budgets.Range { // a crew has its budget before its roster
		id := key.(string)
		if d.state.crewOf(id).id() != id { // its start was dropped, and the step may now name another team
			d.dismiss(id)
		}
	}
	d.confirmExecutions()
	if d.ending != nil && d.ending.isOfWorkflow {
		d.ending = nil
	}
}

// retire gives up a crew's execution, if it has one. Its goroutines stay where they are for now, since their deferred
// calls may release what a running step uses.
func (d *driver) retire(crew string) {
	if x := d.executions[crew]; x != nil {
		x.Abandon()
		d.retired = append(d.retired, x)
		delete(d.executions, crew)
	}
}

func (d *driver) retireAll() {
	for crew := range d.executions {
		d.retire(crew)
	}
}

// stopRetired lets go of those that were given up and have no step running.
func (d *driver) stopRetired() {
	var kept []*execution
	for _, x := range d.retired {
		isRunning := func(step *flow.Step) bool {
			c := d.state.calls[x.Start().Prefix+step.Path]
			return c != nil && d.toolsInFlight[c.id]
		}
		if slices.ContainsFunc(x.pending, isRunning) {
			kept = append(kept, x)
		} else {
			x.Stop()
		}
	}
	d.retired = kept
}
