package agent

import "slices"

var notRunForMessage = errorResult("The call was not run, because the user has sent a message. Read that first.")

// planReading has the lead read its inbox, between two of its steps. The result of another agent's call stays there
// until the present one has answered, and that agent then gets the user back, to tell them.
func (d *driver) planReading() {
	s := d.state
	lead := s.lead()
	for len(s.inbox) > 0 {
		next := s.nextMail()
		switch {
		case next != nil:
			d.addIntention(next.readBy(lead))
		case lead.answer == nil:
			return
		default:
			call := s.inbox[0].call
			handedBack := lead.newEntry(entryHandedOff)
			handedBack.To = call.agent
			handedBack.Detail = "its call of " + call.part.Name + " has a result"
			d.addIntention(handedBack)
		}
	}
}

func (m *mail) readBy(lead *thread) *entry {
	if m.call != nil {
		return m.call.newEntry(entryResultRead)
	}
	read := lead.newEntry(entryMessageRead)
	read.Of = m.id
	return read
}

// planSettingAside is for a run that can do nothing more, so that all of the lead's open calls hang on a person. If it
// has mail even so, it reads that, which sets them aside.
func (d *driver) planSettingAside() {
	lead := d.state.lead()
	next := d.state.nextMail()
	if next == nil || len(lead.open) == 0 || !d.idle() || d.isWindingUp() {
		return
	}
	// What only queues behind them, such as a hand-off, might be out of date by its turn.
	for _, c := range slices.Clone(lead.open) {
		if c.isOpen() && !c.hasBegun() {
			d.closeCall(c, notRunForMessage)
		}
	}
	d.addIntention(next.readBy(lead))
}
