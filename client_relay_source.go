package agx

import (
	"cmp"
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
	// standInID is the one that it is known by in events that came with none. The reader never sees it.
	standInID string
	// mayBeFiltered says that it has passed deltas to middleware, which was free to drop them.
	mayBeFiltered bool
	// isMiddlewares says that no call is behind it: middleware has sent events under an id of its own.
	isMiddlewares bool

	// hidden says that the reader has missed some of it, so that it cannot be shown live.
	hidden bool
	// parts holds those of its done events, by index, for showing it later. One that had no such event is zero.
	parts []Part

	ended bool
	// failed says that it ended in an error, and that its reply is the partial one.
	failed bool
	reply  replyMark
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
// same one, unless it is empty, or another source has it too, as when both were answered by a cache.
func (s *source) claim(id string) string {
	s.relay.mu.Lock()
	defer s.relay.mu.Unlock()
	if id == "" {
		s.standInID = cmp.Or(s.standInID, ids.UUID())
		id = s.standInID
	}
	switch s.relay.sourceWithID(id) {
	case s:
		return id
	case nil:
	default:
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
	s.reply = markOf(res)
}

// likeness tells apart the sources whose marks match a response, as those of one dispatch all do.
// Each sign outweighs all the weaker ones together.
func (s *source) likeness(res *Response) int {
	sameContent := func(a, b Part) bool { return contentOf(&a) == contentOf(&b) }
	signs := [...]bool{
		s.reply.response == res,
		slices.EqualFunc(s.parts, res.Messages[0].Content, sameContent),
		s.reply.providersID != "" && s.reply.providersID == res.Object.ID,
		s.failed == (res.Object.Status == StatusFailed),
		s == s.relay.showing,
	}
	score := 0
	for _, holds := range signs {
		score *= 2
		if holds {
			score++
		}
	}
	return score
}

// replyMark recognises a response again after middleware has had it. The zero mark matches none.
type replyMark struct {
	// response is only compared, and never read, since middleware may be changing it.
	response    *Response
	messageID   string
	providersID string
	createdAt   int64
}

func markOf(res *Response) replyMark {
	if res == nil {
		return replyMark{}
	}
	return replyMark{
		response:    res,
		messageID:   res.messageID(),
		providersID: res.Object.ID,
		createdAt:   res.Object.CreatedAt,
	}
}

// matches reports whether a response is the marked one, or an edited copy of it.
func (m replyMark) matches(res *Response) bool {
	switch {
	case m.response == nil:
		return false
	case m.response == res:
		return true
	case res.messageID() != "":
		return res.messageID() == m.messageID
	}
	// A transcript has no message id, and a message that was rebuilt has lost its own.
	return res.Object.ID == m.providersID && res.Object.CreatedAt == m.createdAt
}

func (r *Response) messageID() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[0].ID
}
