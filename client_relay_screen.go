package agx

import "slices"

// maxParts bounds the index in an event, and so the memory that one wrong index can take.
const maxParts = 1 << 20

// screen sends events to a stream's reader, and remembers what that reader would now have on its screen.
// It belongs to a relay, whose lock guards it.
type screen struct {
	emit    Emit
	started bool
	// closed says that the reader has left, or that whoever was given the relay has returned.
	closed bool
	parts  []shownPart
}

// shownPart is how much the reader has of one part.
type shownPart struct {
	hasDelta bool
	isDone   bool
	// content is the done event's.
	content visibleContent
}

// visibleContent is what a reader sees of a part, in a form that can be compared.
type visibleContent struct {
	kind                                      PartType
	text, name, callID, arguments, attachment string
}

func contentOf(p *Part) visibleContent {
	return visibleContent{
		kind:       p.Type,
		text:       p.Text,
		name:       p.Name,
		callID:     p.CallID,
		arguments:  p.Arguments,
		attachment: p.address(),
	}
}

func (s *screen) hasParts() bool { return len(s.parts) > 0 }

func (s *screen) close() { s.closed = true }

func (s *screen) write(ev *Event) {
	if !s.closed {
		s.closed = !s.emit(*ev)
	}
}

// start sends StreamStarted for the reply that an event is of, unless it has been sent.
func (s *screen) start(ev *Event) {
	if s.started {
		return
	}
	s.started = true
	if ev.Name != StreamStarted {
		ev = &Event{Name: StreamStarted, MsgID: ev.MsgID, Role: ev.Role}
	}
	s.write(ev)
}

// passOn sends an event that a program has defined, which is no part of any reply. One
// from middleware may come before the reply has an id, and so before the stream can start.
func (s *screen) passOn(ev *Event) {
	if ev.MsgID != "" {
		s.start(ev)
	}
	s.write(ev)
}

// show sends an event of a reply, and remembers what it adds.
func (s *screen) show(ev *Event) {
	if ev.Name == StreamReset {
		s.withdraw(ev.MsgID)
		return
	}
	s.start(ev)
	switch {
	case !ev.hasUsableIndex():
	case ev.Name.IsDelta():
		s.partAt(ev.ContentIndex).hasDelta = true
	case ev.Name.IsDone():
		*s.partAt(ev.ContentIndex) = shownPart{isDone: true, content: contentOf(&ev.Part)}
	}
	s.write(ev)
}

func (ev *Event) hasUsableIndex() bool { return 0 <= ev.ContentIndex && ev.ContentIndex < maxParts }

func (s *screen) partAt(index int) *shownPart {
	for len(s.parts) <= index {
		s.parts = append(s.parts, shownPart{})
	}
	return &s.parts[index]
}

// withdraw tells the reader to discard the parts that it has, if it has any.
func (s *screen) withdraw(msgID string) {
	if s.hasParts() {
		s.parts = s.parts[:0]
		s.write(&Event{Name: StreamReset, MsgID: msgID})
	}
}

// spells reports whether the reader has exactly this message's parts, whole.
func (s *screen) spells(m *Message) bool {
	return slices.EqualFunc(s.parts, m.Content, func(shown shownPart, part Part) bool {
		return shown.isDone && shown.content == contentOf(&part)
	})
}

// onlyBegun returns the parts that the reader has had a delta of, with zero in place of the others.
func (s *screen) onlyBegun(parts []Part) []Part {
	begun := make([]Part, min(len(parts), len(s.parts)))
	for i := range begun {
		if s.parts[i].hasDelta {
			begun[i] = parts[i]
		}
	}
	return begun
}

// showRest sends a delta for each part that has had none, and a done event for each that is not done.
// It skips a part that is zero.
func (s *screen) showRest(msgID string, m *Message) {
	for i, part := range m.Content {
		var shown shownPart
		if i < len(s.parts) {
			shown = s.parts[i]
		}
		if shown.isDone || part.Type == "" {
			continue
		}
		ev := Event{ContentIndex: i, MsgID: msgID, Role: m.Role}
		if !shown.hasDelta && (part.Text != "" || part.Type == PartToolCall) {
			ev.Name = part.Type.deltaEvent()
			ev.Part = Part{Type: part.Type, Text: part.Text, Name: part.Name, CallID: part.CallID, Arguments: part.Arguments}
			s.show(&ev)
		}
		ev.Name = part.Type.doneEvent()
		ev.Part = part
		s.show(&ev)
	}
}
