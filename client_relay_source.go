package agx

import (
	"slices"

	"github.com/agx-framework/agx/internal/ids"
)

// source is one reply that a relay may show: that of a call to a provider, or of a call of next with an Emit.
// The relay's lock guards it. The methods that take the lock themselves are for whoever makes that call.
type source struct {
	relay  *relay
	hangUp func()
	// eventIDs holds the message ids that its events have carried, and that no other source's have.
	eventIDs []string
	// isMiddlewares says that no call is behind it: middleware has sent events under an id of its own.
	isMiddlewares bool

	// hidden says that the reader has missed some of it, so that it cannot be shown live.
	hidden bool
	// parts holds those of its done events, by index, for showing it later. One that had no such event is zero.
	parts []Part

	ended bool
	// failed says that it ended in an error, and that response is the partial one.
	failed bool
	// response is only compared, and never read, since middleware may be changing it. The next two are copied from it.
	response *Response
	replyID  string
	object   ResponseObject
}

// remember keeps what is needed of an event to show the source later.
func (s *source) remember(ev *Event) {
	if ev.Name == StreamReset {
		s.parts = nil
	}
	if !ev.Name.IsDone() || !ev.hasUsableIndex() {
		return
	}
	for len(s.parts) <= ev.ContentIndex {
		s.parts = append(s.parts, Part{})
	}
	s.parts[ev.ContentIndex] = ev.Part
}

// emit is the Emit for a provider's events.
func (s *source) emit(ev Event) bool {
	s.relay.mu.Lock()
	defer s.relay.mu.Unlock()
	return s.relay.send(s, &ev)
}

// complete sends the events that a provider left out of its reply. For a reply that came whole, that is all of them.
func (s *source) complete(msgID string, res *Response) {
	if len(res.Messages) == 0 {
		return
	}
	r := s.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	s.parts = append(s.parts[:0], res.Messages[0].Content...)
	r.turnTo(s, msgID)
	if r.showing == s {
		r.screen.showRest(msgID, &res.Messages[0])
	}
}

// claim returns the id for this source's events to carry in place of the one that they have. That is the
// same one, unless another source has it too, as when both were answered by a cache.
func (s *source) claim(id string) string {
	s.relay.mu.Lock()
	defer s.relay.mu.Unlock()
	if other := s.relay.sourceWithID(id); other != nil && other != s {
		id = ids.UUID()
	}
	s.eventIDs = append(s.eventIDs, id)
	return id
}

// end notes the outcome, so that the response can be recognised if middleware returns it.
func (s *source) end(res *Response, err *Error) {
	s.relay.mu.Lock()
	defer s.relay.mu.Unlock()
	s.ended = true
	if err != nil {
		s.failed = true
		res = err.Partial
	}
	if res != nil {
		s.response = res
		s.replyID = res.messageID()
		s.object = res.Object
	}
}

// mayHaveGiven reports whether a response is this source's, or an edited copy of it.
func (s *source) mayHaveGiven(res *Response) bool {
	switch {
	case s.response == res:
		return true
	case s.response == nil || s.failed != (res.Object.Status == StatusFailed):
		return false
	case res.messageID() != "":
		return res.messageID() == s.replyID
	}
	return res.Object == s.object // a transcript has no id, and a message that was rebuilt has lost its own
}

// surelyGave tells apart the sources that may have given a response. The calls of one dispatch all have the same id.
func (s *source) surelyGave(res *Response) bool {
	if s.response == res {
		return true
	}
	return slices.EqualFunc(s.parts, res.Messages[0].Content, func(sent, part Part) bool {
		return sent.Text == part.Text && sent.Arguments == part.Arguments
	})
}

func (r *Response) messageID() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[0].ID
}
