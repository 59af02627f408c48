package agent

import "time"

const lacksAgent = "the team no longer has the agent "

// plan adds the intentions and the jobs that the state calls for. It does no I/O, and starts nothing.
//
// One decision may allow another: a tool call that is refused closes a round, and then its agent has the next turn.
// So it goes over the threads until they call for nothing more.
func (d *driver) plan() {
	d.now = d.clock.Now()
	d.wakeAt = time.Time{}
	if d.lease.TooNew() != nil {
		return // the state leaves out something that a newer process wrote, so nothing follows from it
	}
	d.key.Store(new(d.state.key))
	if err := d.panics.first(); err != nil {
		d.endWith(failedIn(ReasonPanic, err.Error()))
	}
	if fatal := d.state.fatal; fatal != nil {
		d.endWith(failedIn(ReasonTool, fatal.Tool+": "+fatal.Result.Output))
	}
	if d.state.isInterrupted() && d.interrupt != nil {
		d.interrupt()
	}

	for {
		before := d.batch.Len()
		d.wakeAt = time.Time{}
		d.planThreads()
		if d.batch.Len() == before {
			d.planSettingAside()
		}
		if d.batch.Len() == before {
			break
		}
	}
	if d.idle() && !d.isWindingUp() {
		d.planWithdrawals()
	}
	d.releaseFinished()
	d.stopRetired()
	if d.idle() && d.state.ended == nil {
		d.planEnd()
	}
}

// isWindingUp reports whether nothing new may begin. What is in flight may finish.
func (d *driver) isWindingUp() bool { return d.ending != nil || d.leaving }

func (d *driver) planThreads() {
	// While a message waits for the guards, nothing else begins, so that no tool can run ahead of them.
	if m := d.state.unchecked(); m != nil && !d.isWindingUp() {
		d.planChore(chore{choreGuard, m.id}, func() work { return d.mailGuardWork(m) })
		return
	}
	if c := d.state.uncheckedAnswer(); c != nil && !d.isWindingUp() {
		d.planChore(chore{choreGuard, c.firstID}, func() work { return d.answerGuardWork(c) })
		return
	}
	// Routing adds threads on the way, so this cannot range over them.
	for i := 0; i < len(d.state.threads) && !d.isWindingUp(); i++ {
		t := d.state.threads[i]
		if t.crew.isOver() || d.isLeftBehind(t.crew) {
			continue
		}
		d.planRoster(t.crew)
		switch {
		case d.rosters[t.crew.id()] == nil:
		case t.isWorkflow():
			d.planWorkflow(t)
		default:
			d.planThread(t)
		}
	}
}

// memberFor returns a crew's agent. If the team no longer has it, it has the run end, and returns nil.
func (d *driver) memberFor(c *crew, agent string) *member {
	m := d.rosters[c.id()].members[agent]
	if m == nil {
		d.endWith(failedIn(ReasonSetup, lacksAgent+agent))
	}
	return m
}

// planThread moves an agent's open tool calls on, and then gives it its next turn, if it has one.
func (d *driver) planThread(t *thread) {
	d.planCalls(t)
	if d.modelsInFlight[t.id()] {
		return
	}
	if t == d.state.lead() && len(t.open) == 0 {
		d.planReading()
	}
	if t.hasNextTurn() && !d.isWindingUp() {
		d.planTurn(t)
	}
}

func (d *driver) planTurn(t *thread) {
	if d.state.beginsWithStranger(t, d.team) {
		handedOff := t.newEntry(entryHandedOff)
		handedOff.To = d.team.nameOf(d.team.first())
		handedOff.Detail = lacksAgent + t.agent
		d.addIntention(handedOff)
	}
	m := d.memberFor(t.crew, t.agent)
	if m == nil {
		return
	}
	if halted := d.haltFor(t); halted != nil {
		d.addIntention(halted)
		return
	}
	if stop := d.limitReached(t); stop != nil {
		d.endWith(stop)
		return
	}

	history := d.fullHistory(m, t)
	if shortened := t.nextExcerpts(history, m.window); shortened != nil {
		d.addIntention(shortened)
	}
	planJob(d, d.modelsInFlight, t.id(), d.modelWork(m, t, t.withExcerpts(history, m.readerName())))
}

func (d *driver) planCalls(t *thread) {
	routeIsOpen := false
	for _, c := range t.openCalls() {
		if !c.isOpen() || c.waiting != nil || d.toolsInFlight[c.id] || d.choresInFlight[c.hookChore()] {
			continue
		}
		m := d.memberFor(t.crew, c.agent)
		switch {
		case m == nil:
			return
		case c.cut:
			d.closeCall(c, errorResult("The reply ended before this call was whole, so it was not run."))
		case d.state.interrupts(t) && !c.hasBegun():
			d.closeCall(c, notRunForMessage)
		case c.withheld && m.offers(c.part.Name):
			d.closeCall(c, errorResult("The tool %q was not offered for this turn, so the call was not run.", c.part.Name))
		case c.crew != nil:
			d.planTeamResult(c)
		case c.part.Name == m.readerName() && len(t.excerpts) > 0:
			d.closeCall(c, t.readResult(d.fullHistory(m, t), c.arguments))
		case m.handoffTo(c.part.Name) != "":
			d.planHandoff(m, c)
		case !m.supervises || c.part.Name != routeName:
			d.planTool(m, c)
		case c.isAside():
			d.planRoute(m, c)
		case !routeIsOpen: // a reply's routes go one at a time, since two may name the same agent
			d.planRoute(m, c)
			routeIsOpen = c.isOpen()
		}
	}
}

// closeCall gives a tool call a result that the driver has made itself.
func (d *driver) closeCall(c *toolCall, result Result) {
	d.addIntention(c.finishedWith(c.answerWith(result)))
}

// planEnd ends the run if it is over. Otherwise it waits for a decision, or is handed back. Nothing is in flight.
func (d *driver) planEnd() {
	s := d.state
	answer := s.lead().answer
	switch {
	case d.ending != nil && (!s.isFinished() || d.ending.Reason == ReasonPanic):
		// A limit is no reason to withhold an answer that has come, but a panic must be seen.
		d.addIntention(d.endOrDelay())
	case s.isFinished() && answer.stoppedShort():
		d.addIntention(stoppedBy(ReasonIncomplete, "the answer stopped with "+answer.whyShort()))
	case s.isFinished():
		d.addIntention(&entry{Type: entryEnded, Status: StatusCompleted, Message: answer.Message})
	case d.leaving || len(s.waitingCalls()) > 0 || !d.wakeAt.IsZero():
	case s.refusal != nil && len(s.lead().messages) == 0:
		d.addIntention(stoppedBy(ReasonGuard, s.refusal.Detail))
	default: // no decision could ever wake it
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
// reason stands, unless it may pass or be taken back, and this one will not. Nil changes nothing.
func (d *driver) endWith(ending *entry) {
	if d.ending == nil || (ending != nil && (d.ending.mayPass || d.ending.isOfWorkflow) && !ending.mayPass) {
		d.ending = ending
	}
}

// limitReached returns the entry that stops the run, if a limit rules out another turn for this thread.
func (d *driver) limitReached(t *thread) *entry {
	if t.emptyTurns >= maxEmptyTurns {
		return stoppedBy(ReasonIncomplete, t.agent+" gave no answer: its turn was empty, and so was the next")
	}
	if stop := t.stoppedByPauses(); stop != nil {
		return stop
	}
	return d.limits.reachedBy("the run", d.progressOfRun(), t)
}

func (d *driver) progressOfRun() progress {
	steps := d.state.steps - d.state.stepsBefore + len(d.modelsInFlight)
	return progress{steps: steps, totals: d.state.totals, worked: time.Since(d.began)}
}

// progressOf takes the crew of a called team.
func (d *driver) progressOf(c *crew) progress {
	return progress{steps: c.steps, totals: c.totals, worked: time.Since(d.began) - c.began}
}

func (d *driver) timeLeft() time.Duration { return d.limits.Time - time.Since(d.began) }

func (d *driver) isOutOfTime() bool { return d.limits.Time > 0 && d.timeLeft() <= 0 }

func (d *driver) stoppedByTime() *entry { return d.limits.outOfTime("the run") }
