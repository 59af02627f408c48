package agent

import (
	"bytes"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// The inbox holds what has come for the lead between its steps. Anyone may append a message to the journal, and only
// the driver's entry then moves it into the thread. So a message is read once, and at a place that every process
// agrees on. The driver ends a run only if nobody has appended since it planned that, and so misses none.
//
// No provider takes a message while a tool call lacks its result. So if the lead reads one while a call waits, the call
// is set aside: the thread gets a result which says that it is not done, and the real one comes through the inbox too.

// maxUnread bounds the inbox.
const maxUnread = 100

// mail is a message of the user's, or the result of a call that was set aside.
type mail struct {
	// id is that of the entry that sent the message.
	id      string
	message agx.Message
	// call is nil unless it is a result.
	call       *toolCall
	interrupts bool
	// passed says that the input guards have let it through.
	passed bool
}

func (s *state) applyToInbox(e *entry) {
	if e.Type == entryMessageSent {
		if e.Message != nil {
			s.inbox = append(s.inbox, &mail{id: e.ID, message: *e.Message, interrupts: e.Interrupt})
		}
		return
	}
	if c := s.calls[e.Call]; c != nil && e.Type == entryMessagePassed {
		c.answerIsUnchecked = false
		return
	}

	i := slices.IndexFunc(s.inbox, func(m *mail) bool { return m.isNamedBy(e, s) })
	if i < 0 {
		return
	}
	s.failingSince = time.Time{}
	switch e.Type {
	case entryMessagePassed:
		s.inbox[i].passed = true
	case entryMessageRefused:
		s.inbox = slices.Delete(s.inbox, i, i+1)
		s.refusal = e
	default:
		s.read(i)
	}
}

func (m *mail) isNamedBy(e *entry, s *state) bool {
	if m.call != nil {
		return m.call == s.calls[e.Call]
	}
	return m.id == e.Of
}

// read moves mail from the inbox to the lead's thread.
func (s *state) read(index int) {
	m := s.inbox[index]
	s.inbox = slices.Delete(s.inbox, index, index+1)

	lead := s.lead()
	if len(lead.open) > 0 {
		lead.closeRound()
	}
	if m.call != nil {
		lead.messages = append(lead.messages, m.message)
		lead.answer = nil
		return
	}
	if len(lead.aside) > 0 {
		s.stepsBefore = s.steps
	}
	s.hear(m.message)
}

// readAtEnd is for a run that has ended, so that its conversation lacks nothing. It leaves what no guard has checked.
// While the run could be resumed, it also leaves the results for other agents, who are owed the user.
func (s *state) readAtEnd(mayResume bool) {
	isDue := func(m *mail) bool { return s.isReadable(m) && (!mayResume || m.isFor(s.lead())) }
	for {
		i := slices.IndexFunc(s.inbox, isDue)
		if i < 0 {
			return
		}
		s.read(i)
	}
}

func (m *mail) isFor(lead *thread) bool { return m.call == nil || m.call.agent == lead.agent }

func (s *state) isReadable(m *mail) bool { return m.call != nil || m.passed || !s.guarded }

// nextMail returns the first that is for the agent who has the user, or nil.
func (s *state) nextMail() *mail {
	for _, m := range s.inbox {
		if m.isFor(s.lead()) {
			return m
		}
	}
	return nil
}

// unchecked returns the first message that waits for the input guards, or nil.
func (s *state) unchecked() *mail {
	for _, m := range s.inbox {
		if !s.isReadable(m) {
			return m
		}
	}
	return nil
}

// uncheckedAnswer returns the first call whose answer waits for the input guards, or nil.
func (s *state) uncheckedAnswer() *toolCall {
	if !s.guarded {
		return nil
	}
	for _, c := range s.openCalls() {
		if c.answerIsUnchecked {
			return c
		}
	}
	return nil
}

// isInterrupted reports whether the lead has yet to read a message that interrupts.
func (s *state) isInterrupted() bool {
	return slices.ContainsFunc(s.inbox, func(m *mail) bool { return m.interrupts && s.isReadable(m) })
}

// interrupts is isInterrupted for one thread. A workflow finishes as a tool does, and so do its teams.
func (s *state) interrupts(t *thread) bool { return s.isInterrupted() && !t.crew.isInWorkflow() }

// unread returns the user's messages in the inbox.
func (s *state) unread() (messages []agx.Message) {
	for _, m := range s.inbox {
		if m.call == nil {
			messages = append(messages, m.message)
		}
	}
	return messages
}

// awaitsResultOf reports whether a thread has made the same call before, and has yet to read its result.
func (s *state) awaitsResultOf(t *thread, call agx.Part) bool {
	plain := func(arguments string) jsonx.Value { return jsonx.Sorted(jsonx.PlainIntegers(jsonx.Value(arguments))) }
	isSame := func(c *toolCall) bool {
		if c == nil || c.thread != t || c.part.Name != call.Name {
			return false
		}
		return bytes.Equal(plain(c.part.Arguments), plain(call.Arguments))
	}
	isItsResult := func(m *mail) bool { return isSame(m.call) }
	return slices.ContainsFunc(t.aside, isSame) || slices.ContainsFunc(s.inbox, isItsResult)
}

// notDoneYet stands in the thread for the result of a call that is set aside.
func (c *toolCall) notDoneYet() agx.Part {
	how := "is not done yet"
	if c.waiting != nil && c.waiting.WaitsFor == WaitApproval {
		how = "waits for a person's approval, and has not run yet"
	}
	const rest = ". Its result will come in a later message. Do not make the call again, and answer the user meanwhile."
	return *c.answerWith(Result{Output: "This call " + how + rest})
}

// deliverLate puts the result of a call that was set aside in the inbox.
func (s *state) deliverLate(c *toolCall) {
	c.thread.aside = slices.DeleteFunc(c.thread.aside, func(other *toolCall) bool { return other == c })

	result := *c.result
	outcome := "is done"
	if result.IsError {
		outcome = "has ended with an error"
	}
	result.Output = "[Your earlier call of " + c.part.Name + " (" + c.part.CallID + ") " + outcome + ".]\n" + result.Output
	message := agx.Message{Role: agx.RoleTool, Content: []agx.Part{result}, Agent: c.agent}
	s.inbox = append(s.inbox, &mail{message: message, call: c})
	if s.ended != nil {
		s.readAtEnd(!s.endedAs(StatusCancelled))
	}
}

// isLateResult reports whether a message is one that deliverLate made.
func isLateResult(m agx.Message) bool { return m.Role == agx.RoleTool && m.Agent != "" }
