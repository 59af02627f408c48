package inbound

import (
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
)

// Writer writes one reply in a client's protocol, whole or as events, to the [Output] that it was made with.
// It is given one block at a time: Open, any number of Delta, and Close. It is for one goroutine at a time.
type Writer interface {
	// Observe takes the body or an event of a native provider, before anything that AGX reads from it.
	// With nil, another call has begun and all that was observed is void.
	Observe(wire jsonx.Value)
	// Open begins a block for the part with an index. Only the part's type, name and call id are sure to be set.
	Open(index int, p *agx.Part)
	// Delta adds to the block's text or arguments.
	Delta(piece string)
	// Close ends the block, all of which is in the part. The seal is for reasoning.
	Close(p *agx.Part, seal Seal)
	// End finishes the reply, with no block open.
	End(res *agx.Response)
	// Fail finishes a stream that has begun with an error.
	Fail(f Failure)
	// KeepAlive writes something that resets a client's idle timer. It begins the stream if need be.
	KeepAlive()
}

// Sequence turns a reply's events into one block after another, in the order of the parts.
//
// In AGX's events the deltas of several parts may alternate, and some providers finish no part before the end.
// So text and reasoning are closed as soon as a later part has something, and any more of them is a block of its own.
// A call cannot be continued like that, and makes the later parts wait until its arguments are whole.
type Sequence struct {
	writer Writer
	api    string
	parts  map[int]*sequenced
	// unopened is the lowest index that has had no block, and resumed holds the parts that need a further one.
	unopened int
	resumed  []*sequenced
	open     *sequenced
}

type sequenced struct {
	index int
	// part is as it was last given. Once isDone is set it is final.
	part   agx.Part
	isDone bool
	// content is all the text or the arguments so far. Its blocks have had the first written bytes, and the open one
	// began at blockStart.
	content             strings.Builder
	written, blockStart int
	nesting             jsonx.Nesting
	// closed says that it has had a block, and sealed is the origin that was sealed then.
	closed    bool
	sealed    string
	isWaiting bool
}

// NewSequence returns a Sequence for a client of an API.
func NewSequence(api string, writer Writer) *Sequence {
	return &Sequence{writer: writer, api: api, parts: map[int]*sequenced{}}
}

// Add takes any event but the last.
func (s *Sequence) Add(ev *agx.Event) {
	switch {
	case ev.Name == protocol.WireEvent:
		s.writer.Observe(jsonx.Value(ev.Part.Text).OrNil())
	case ev.Name == agx.StreamReset: // what was written cannot be withdrawn, but the new reply must not be lost
		s.Flush()
		clear(s.parts)
		s.unopened = 0
	case ev.Name == protocol.OriginEvent:
		s.at(ev).part.Origin = ev.Part.Origin
		s.advance()
	case ev.Name.IsDelta():
		s.addDelta(s.at(ev), &ev.Part)
	case ev.Name.IsDone():
		s.addDone(s.at(ev), ev.Part)
	}
}

// AddRest takes a reply whose parts may not all have had their events.
func (s *Sequence) AddRest(res *agx.Response) {
	index := 0
	for _, m := range res.Messages {
		for _, p := range m.Content {
			s.addDone(s.at(&agx.Event{ContentIndex: index, Part: p}), p)
			index++
		}
	}
}

func (s *Sequence) at(ev *agx.Event) *sequenced {
	p := s.parts[ev.ContentIndex]
	if p == nil {
		p = &sequenced{index: ev.ContentIndex, part: agx.Part{Type: ev.Part.Type}}
		s.parts[p.index] = p
	}
	return p
}

func contentOf(p *agx.Part) *string {
	if p.Type == agx.PartToolCall {
		return &p.Arguments
	}
	return &p.Text
}

func (s *Sequence) addDelta(p *sequenced, delta *agx.Part) {
	if p.isDone {
		return
	}
	piece := *contentOf(delta)
	p.content.WriteString(piece)
	if delta.Type == agx.PartToolCall {
		p.part.Name = delta.Name
		p.part.CallID = delta.CallID
		p.nesting.Read(piece)
	}
	s.resumeIfClosed(p)
	s.advance()
}

func (s *Sequence) addDone(p *sequenced, whole agx.Part) {
	if p.isDone {
		return
	}
	p.part = whole
	p.isDone = true
	final := *contentOf(&whole)
	switch given := p.content.String()[:p.written]; {
	case strings.HasPrefix(final, given):
		p.content.Reset()
		p.content.WriteString(final)
	case strings.TrimSpace(given) == final: // checking JSON has trimmed it, but a block must be what its deltas add up to
		*contentOf(&p.part) = p.content.String()
	}
	s.resumeIfClosed(p)
	s.advance()
}

func (s *Sequence) resumeIfClosed(p *sequenced) {
	if !p.closed || p.isWaiting || p == s.open || p.part.Type == agx.PartToolCall {
		return
	}
	hasNewOrigin := p.part.Type == agx.PartReasoning && string(protocol.OriginData(&p.part)) != p.sealed
	if p.content.Len() > p.written || hasNewOrigin {
		p.isWaiting = true
		s.resumed = append(s.resumed, p)
	}
}

// advance writes all that need not wait.
func (s *Sequence) advance() {
	for {
		if p := s.open; p != nil {
			s.writeRest(p)
			isCutShort := p.part.Type == agx.PartToolCall && !p.nesting.Closed()
			if !p.isDone && (isCutShort || s.next() == nil) {
				return
			}
			s.close()
		}
		p := s.next()
		if p == nil || (p.part.Type == agx.PartToolCall && p.part.Name == "" && !p.isDone) {
			return
		}
		s.begin(p)
	}
}

func (s *Sequence) next() *sequenced {
	if len(s.resumed) > 0 {
		return s.resumed[0]
	}
	return s.parts[s.unopened]
}

func (s *Sequence) begin(p *sequenced) {
	if p.isWaiting {
		p.isWaiting = false
		s.resumed = s.resumed[1:]
	} else {
		s.unopened = p.index + 1
	}
	isEmptyText := (p.part.Type == agx.PartText || p.part.Type == agx.PartJSON) && p.content.Len() == p.written
	isFollower := s.api == Responses && p.part.Origin != nil && p.part.Origin.API == Responses && !p.closed
	if isEmptyText && !isFollower { // clients send an empty block back, which only reasoning that led to it can need
		p.closed = true
		return
	}
	s.open = p
	p.blockStart = p.written
	s.writer.Open(p.index, &p.part)
}

func (s *Sequence) writeRest(p *sequenced) {
	if rest := p.content.String()[p.written:]; rest != "" {
		p.written += len(rest)
		s.writer.Delta(rest)
	}
}

func (s *Sequence) close() {
	p := s.open
	s.open = nil

	block := p.part
	if !p.isDone || p.closed {
		*contentOf(&block) = p.content.String()
	}
	var seal Seal
	if block.Type == agx.PartReasoning {
		whole := block
		seal = sealOf(&whole, s.api, p.closed)
		p.sealed = string(protocol.OriginData(&block))
	}
	if p.closed {
		block.Text = block.Text[p.blockStart:]
	}
	p.closed = true
	s.writer.Close(&block, seal)
}

// Flush writes and closes all that is left, whatever it was waiting for.
func (s *Sequence) Flush() {
	last := -1
	for index := range s.parts {
		last = max(last, index)
	}
	for s.open != nil || len(s.resumed) > 0 || s.unopened <= last {
		switch p := s.next(); {
		case s.open != nil:
			s.writeRest(s.open)
			s.close()
		case p == nil: // middleware has kept it back
			s.unopened++
		default:
			s.begin(p)
		}
	}
}
