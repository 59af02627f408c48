package agent

import (
	"fmt"
	"time"
)

const lacksAgent = "the team no longer has the agent "

// plan adds the intentions and the jobs that the state calls for. It does no I/O, and starts nothing.
//
// One decision may allow another: a tool call that is refused closes a round, and then its agent has the next turn.
// So it goes over the threads until they call for nothing more.
func (d *driver) plan() {
	if d.lease.TooNew() != nil {
		return // the state leaves out something that a newer process wrote, so nothing follows from it
	}
	if err := d.panics.first(); err != nil {
		d.endWith(failedIn(ReasonPanic, err.Error()))
	}
	for {
		before := d.batch.Len()
		d.planThreads()
		if d.batch.Len() == before {
			break
		}
	}
	if d.idle() && d.state.ended == nil {
		d.planEnd()
	}
}

func (d *driver) planThreads() {
	// Routing adds threads on the way, so this cannot range over them.
	for i := 0; i < len(d.state.threads); i++ {
		if d.ending != nil || d.leaving {
			return // what is in flight may finish, but nothing new begins
		}
		d.planThread(d.state.threads[i])
	}
}

// planThread moves an agent's open tool calls on, or else gives it its next turn.
func (d *driver) planThread(t *thread) {
	m := d.members[t.agent]
	if m == nil {
		if t.answer == nil {
			d.endWith(failedIn(ReasonSetup, lacksAgent+t.agent))
		}
		return
	}
	d.planCalls(m, t)

	if !t.hasNextTurn() || d.modelsInFlight[t.agent] {
		return
	}
	if stop := d.limitReached(t); stop != nil {
		d.endWith(stop)
		return
	}
	history := d.fullHistory(t)
	if shortened := t.nextExcerpts(history, m.window); shortened != nil {
		d.addIntention(shortened)
	}
	d.planJob(d.modelsInFlight, t.agent, d.modelWork(m, t, t.withExcerpts(history, m.readerName())))
}

func (d *driver) planCalls(m *member, t *thread) {
	routeIsOpen := false
	for _, c := range t.open {
		switch {
		case c.result != nil || c.waiting != nil || d.toolsInFlight[c.id]:
		case c.cut:
			d.closeCall(c, errorResult("The reply ended before this call was whole, so it was not run."))
		case c.withheld:
			d.closeCall(c, errorResult("The tool %q was not offered for this turn, so the call was not run.", c.part.Name))
		case c.part.Name == m.readerName() && len(t.excerpts) > 0:
			d.closeCall(c, t.readResult(d.fullHistory(t), c.arguments))
		case !m.supervises || c.part.Name != routeName:
			d.planTool(m, c)
		case !routeIsOpen: // routes go one at a time, since two may name the same agent
			d.planRoute(c)
			routeIsOpen = c.result == nil
		}
	}
}

// closeCall gives a tool call a result that the driver has made itself.
func (d *driver) closeCall(c *toolCall, result Result) {
	d.addIntention(c.finishedWith(c.answerWith(result)))
}

// planEnd ends the run if it is over. Otherwise it waits for a decision, or is handed back. Nothing is in flight.
func (d *driver) planEnd() {
	answer := d.state.lead().answer
	switch {
	case d.ending != nil && (answer == nil || d.ending.Reason == ReasonPanic):
		// A limit is no reason to withhold an answer that has come, but a panic must be seen.
		d.addIntention(d.endOrDelay())
	case answer != nil && answer.stoppedShort():
		d.addIntention(stoppedBy(ReasonIncomplete, "the answer stopped with "+answer.whyShort()))
	case answer != nil:
		d.addIntention(&entry{Type: entryEnded, Status: StatusCompleted, Message: answer.Message})
	case !d.leaving && len(d.state.waitingCalls()) == 0: // no decision could ever wake it
		d.addIntention(failedIn(ReasonSetup, "the run's journal leaves nothing to do"))
	}
}

// endOrDelay returns a new entry each time, since it is stamped, and may have to be planned again.
func (d *driver) endOrDelay() *entry {
	if d.row.Managed {
		return d.state.delayOr(d.ending, d.limits.Outage)
	}
	return new(*d.ending)
}

// endWith has the run end once nothing is in flight. The first
// reason stands, unless it may pass and this one will not. Nil changes nothing.
func (d *driver) endWith(ending *entry) {
	if d.ending == nil || (ending != nil && d.ending.mayPass && !ending.mayPass) {
		d.ending = ending
	}
}

// limitReached returns the entry that stops the run, if a limit rules out another turn for this thread.
func (d *driver) limitReached(t *thread) *entry {
	limits, s := d.limits, d.state
	spent := s.totals.USD.Add(s.totals.SimulatedUSD)
	switch {
	case t.emptyTurns >= maxEmptyTurns:
		return stoppedBy(ReasonIncomplete, t.agent+" gave no answer: its turn was empty, and so was the next")
	case s.steps+len(d.modelsInFlight) >= limits.Steps:
		return stoppedBy(ReasonSteps, fmt.Sprintf("the run has reached its step limit of %d", limits.Steps))
	case limits.Tokens > 0 && s.totals.Tokens() >= limits.Tokens:
		detail := fmt.Sprintf("the run has used %d tokens, and its limit is %d", s.totals.Tokens(), limits.Tokens)
		return stoppedBy(ReasonTokens, detail)
	case !limits.USD.IsZero() && spent.Compare(limits.USD) >= 0:
		return stoppedBy(ReasonUSD, fmt.Sprintf("the run has spent $%s, and its limit is $%s", spent, limits.USD))
	case d.isOutOfTime():
		return d.stoppedByTime()
	case t.isLooping(limits.Repeats):
		return stoppedBy(ReasonLoop, fmt.Sprintf("%s has taken the same steps %d times in a row", t.agent, limits.Repeats))
	}
	return nil
}

func (d *driver) timeLeft() time.Duration { return d.limits.Time - time.Since(d.began) }

func (d *driver) isOutOfTime() bool { return d.limits.Time > 0 && d.timeLeft() <= 0 }

func (d *driver) stoppedByTime() *entry {
	return stoppedBy(ReasonTime, fmt.Sprintf("the run has worked for its limit of %s", d.limits.Time))
}
