package agent

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/agx-framework/agx"
)

// maxAttempts bounds how often a repeatable tool is started, in case it is what kills the process.
const maxAttempts = 3

// plan adds the entries and the jobs that the state calls for, until it calls for no more.
func (d *driver) plan() {
	for before := -1; before != len(d.batch); {
		before = len(d.batch)
		for i := 0; i < len(d.state.threads) && d.ending == nil && !d.leaving; i++ {
			d.planThread(d.state.threads[i])
		}
	}
	if !d.idle() || d.state.ended != nil {
		return
	}
	switch answer := d.state.lead().answer; {
	case answer != nil && answer.stoppedShort():
		d.add(&entry{Type: entryEnded, Status: StatusStopped, Reason: ReasonIncomplete, Detail: "the answer stopped with " + string(answer.StopReason)})
	case answer != nil:
		d.add(&entry{Type: entryEnded, Status: StatusCompleted, Message: answer.Message})
	case d.ending != nil:
		ended := *d.ending
		ended.Type = entryEnded
		d.add(&ended)
	case !d.leaving && len(d.state.waitingCalls()) == 0: // no decision could ever wake it
		d.add(&entry{Type: entryEnded, Status: StatusFailed, Reason: ReasonSetup, Detail: "the run's journal leaves nothing to do"})
	}
}

func (d *driver) planThread(t *thread) {
	m := d.members[t.agent]
	if m == nil {
		if t.answer == nil {
			d.ending = &entry{Status: StatusFailed, Reason: ReasonSetup, Detail: "the team no longer has the agent " + t.agent}
		}
		return
	}
	routing := false
	for _, c := range t.open {
		switch {
		case c.result != nil || c.waiting != nil || d.acting[c.id]:
		case c.cut:
			d.finish(c, failure("The reply ended before this call was whole, so it was not run."))
		case m.supervises && c.part.Name == routeName:
			if !routing { // one at a time, since two may name the same agent
				d.planRoute(c)
			}
			routing = routing || c.result == nil
		default:
			d.planTool(m, c)
		}
	}
	if len(t.open) == 0 && len(t.messages) > 0 && t.answer == nil && !d.asking[t.agent] && d.withinLimits(t) {
		d.launch(d.asking, t.agent, d.modelJob(m, t))
	}
}

func (d *driver) withinLimits(t *thread) bool {
	l, s := d.limits, d.state
	switch spent := s.totals.USD.Add(s.totals.SimulatedUSD); {
	case s.steps+len(d.asking) >= l.Steps:
		d.stop(ReasonSteps, "the run has taken its limit of %d steps", l.Steps)
	case l.Tokens > 0 && s.totals.Tokens() >= l.Tokens:
		d.stop(ReasonTokens, "the run has used %d tokens, and its limit is %d", s.totals.Tokens(), l.Tokens)
	case !l.USD.IsZero() && spent.Compare(l.USD) >= 0:
		d.stop(ReasonUSD, "the run has spent $%s, and its limit is $%s", spent, l.USD)
	case d.outOfTime():
		d.stopForTime()
	case t.loops(l.Repeats):
		d.stop(ReasonLoop, "%s has taken the same steps %d times in a row", t.agent, l.Repeats)
	}
	return d.ending == nil
}

func (d *driver) outOfTime() bool { return d.limits.Time > 0 && time.Since(d.began) >= d.limits.Time }

func (d *driver) stopForTime() {
	d.stop(ReasonTime, "the run has worked for its limit of %s", d.limits.Time)
}

func (c *call) entry(kind entryType) *entry {
	return &entry{Type: kind, Agent: c.thread.agent, Call: c.id, Tool: c.part.Name}
}

func (c *call) finished(result *agx.Part) *entry {
	e := c.entry(entryToolFinished)
	e.Result, e.attempt, result.CallID = result, c.attempts, c.part.CallID
	return e
}

func (c *call) waits(reason WaitReason, detail string, parameters json.RawMessage) *entry {
	e := c.entry(entryWaiting)
	e.WaitsFor, e.Detail, e.Arguments, e.Parameters = reason, detail, c.arguments, parameters
	return e
}

func (d *driver) finish(c *call, result *agx.Part) { d.add(c.finished(result)) }

func (d *driver) planTool(m *member, c *call) {
	tool := m.tools[c.part.Name]
	switch {
	case c.begun && (tool == nil || !tool.Repeatable):
		// Told of this, the model would call the tool again.
		d.add(c.waits(WaitOutcome, "the process ended while the tool was running", nil))
		return
	case c.begun && c.attempts >= maxAttempts:
		d.finish(c, failure("The tool was interrupted %d times, and may or may not have run.", c.attempts))
		return
	case tool == nil:
		d.finish(c, failure("There is no tool named %q. The tools are: %s.", c.part.Name, strings.Join(m.toolNames(), ", ")))
		return
	}
	if len(d.acting) >= d.limits.Parallel && (c.approved || !tool.Approval) {
		return
	}
	switch err := checkArguments(tool.Parameters, c.arguments); {
	case err != nil:
		d.finish(c, failure("The arguments are invalid: %v", err))
	case tool.Approval && !c.approved:
		d.add(c.waits(WaitApproval, "", tool.Parameters))
	case tool.Run == nil:
		d.add(c.waits(WaitResult, "", nil))
	default:
		started := c.entry(entryToolStarted)
		started.Arguments, started.External = c.arguments, tool.External
		d.add(started)
		d.launch(d.acting, c.id, d.toolJob(tool, *c))
	}
}
