package agent

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/jsonx"
)

// A team that is called as a tool becomes a crew in the same run. The call runs no tool: its crew's threads are planned
// like any other, and its result is their lead's answer.

// taskParameters is the schema of a team's tool that has none of its own.
const taskParameters = `{"type":"object","properties":{"task":{"type":"string",` +
	`"description":"What the team is to do, with all the facts that it needs"}},"required":["task"]}`

// planTeamStart gives a team its task, once the hook and the team's guards have let the call through.
func (d *driver) planTeamStart(tool *Tool, c *toolCall) {
	if d.teamsAtWork(c.thread) >= d.limits.Parallel {
		return // it is planned when another has answered
	}

	started := c.teamStarted(tool.Team)
	started.Text = string(c.arguments)
	task := jsonx.Value(c.arguments).Get("task").Text()
	if tool.takesTask() && (task != "" || tool.Team.isWorkflow()) {
		started.Text = task
	}
	if tool.Team.isWorkflow() {
		input, err := tool.Team.firstMessage(started.Text, nil)
		if err != nil {
			d.closeCall(c, errorResult("The arguments are invalid: %s", agx.AsError(err).Message))
			return
		}
		started.Text = ""
		started.Message = input
		started.Inner = true
	}
	d.planChore(c.hookChore(), func() work { return d.newToolJob(tool, *c).screenFor(started) })
}

// teamsAtWork counts those that a thread has called. It leaves out a workflow's children, which may only sleep.
func (d *driver) teamsAtWork(t *thread) (count int) {
	for _, c := range t.open {
		if c.isOpen() && c.kind != flow.KindWorkflow && (c.crew != nil || d.choresInFlight[c.hookChore()]) {
			count++
		}
	}
	return count
}

// planRoster has the crew of a team's tool made ready in this process. A step's is left to its workflow, which alone
// knows the team.
func (d *driver) planRoster(c *crew) {
	if d.rosters[c.id()] != nil || c.call == nil || c.call.isStep() {
		return
	}
	if tool := d.teamToolOf(c.call); tool != nil {
		d.planCrew(c, tool.Team, tool.Team.Limits)
	}
}

// planCrew makes a called team ready, under limits of its own.
func (d *driver) planCrew(c *crew, team *Team, limits Limits) {
	if err := c.lead.checkKind(team); err != nil {
		d.endWith(failedIn(ReasonSetup, agx.AsError(err).Message))
		return
	}
	own := &budget{who: "the team", limits: limits, outer: d.budgetOf(c.outer().id()), spent: c.totals}
	d.budgets.LoadOrStore(c.id(), own)
	values := d.valuesOf(c.outer().id())
	if len(c.values) > 0 {
		values = flow.Overlay(values, c.values)
	}
	d.crewValues.Store(c.id(), values)

	if team.isWorkflow() { // it has nothing to open
		d.rosters[c.id()] = &roster{team: team, limits: limits}
		return
	}
	d.planChore(chore{choreRoster, c.id()}, func() work { return d.rosterWork(c, team, limits) })
}

// valuesOf takes a crew's id. Any goroutine may call it.
func (d *driver) valuesOf(crew string) map[string]string {
	if values, found := d.crewValues.Load(crew); found {
		return values.(map[string]string)
	}
	return d.values
}

// releaseFinished lets go of the crews that are over.
func (d *driver) releaseFinished() {
	for id := range d.rosters {
		if d.state.crewOf(id).isOver() {
			d.dismiss(id)
		}
	}
}

// dismiss lets go of all that this process has for a crew.
func (d *driver) dismiss(crew string) {
	if ready := d.rosters[crew]; ready != nil {
		ready.release()
	}
	delete(d.rosters, crew)
	d.budgets.Delete(crew)
	d.crewValues.Delete(crew)
	d.retire(crew)
}

// teamToolOf returns the tool of a call that has started a team. It returns nil while the caller's own crew is not
// ready, and has the run end if the tool is gone.
func (d *driver) teamToolOf(c *toolCall) *Tool {
	if d.rosters[c.thread.crew.id()] == nil {
		return nil
	}
	m := d.memberFor(c.thread.crew, c.agent)
	if m == nil {
		return nil
	}
	tool := m.toolFor(c)
	if tool == nil || tool.Team == nil {
		d.endWith(failedIn(ReasonSetup, c.agent+" no longer has the team "+c.part.Name))
		return nil
	}
	return tool
}

// planTeamResult closes a call once its team has answered.
func (d *driver) planTeamResult(c *toolCall) {
	answer := c.crew.lead.answer
	if answer == nil {
		return
	}
	tool := d.teamToolOf(c)
	if tool == nil {
		return
	}

	result := Result{Output: answer.words()}
	switch {
	case answer.stoppedShort() && c.crew.lead.isWorkflow():
		result = errorResult("The workflow failed: %s", answer.Detail)
	case answer.stoppedShort():
		result = errorResult("The team did not finish: %s.\n%s", answer.Detail, answer.words())
	}
	d.planChore(c.hookChore(), func() work { return d.newToolJob(tool, *c).finishWith(result) })
}

// haltFor returns the entry that takes the place of a thread's next turn, if the user has interrupted its work or a
// called team that it is within has reached a limit of its own. Whoever gave it its task is told, and the run goes on.
func (d *driver) haltFor(t *thread) *entry {
	var stop *entry
	if t != d.state.lead() && d.state.interrupts(t) {
		stop = stoppedBy(ReasonInterrupted, "the user interrupted it")
	}
	for c := t.crew; stop == nil && c != d.state.own; c = c.outer() {
		stop = d.rosters[c.id()].limits.reachedBy("the team", d.progressOf(c), t)
	}
	if stop == nil {
		return nil
	}

	halted := t.newEntry(entryHalted)
	halted.Incomplete = true
	halted.Reason = stop.Reason
	halted.Detail = stop.Detail
	return halted
}

// words returns the text of an answer, which an agent that was halted does not have.
func (e *entry) words() string {
	if e.Message == nil {
		return ""
	}
	if e.isJSON() {
		return e.Message.Text()
	}
	return e.saidBefore + e.Message.Text()
}

// isJSON takes an entry that has a message.
func (e *entry) isJSON() bool {
	return slices.ContainsFunc(e.Message.Content, func(p agx.Part) bool { return p.Type == agx.PartJSON })
}
