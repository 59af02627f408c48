package agx

import (
	"slices"
	"strings"
	"sync"
)

// relay stands before an Emit, and keeps the stream that reaches it well formed: it starts once, it shows one reply
// at a time, and it ends up showing the reply that is returned.
//
// That takes care, because the events may come from several sources (client_relay_source.go). A retry follows a call
// that broke off halfway. Middleware may call next twice, even at once, or not at all. When a new source begins, the
// relay withdraws the old parts with StreamReset. When two run at once, the first to show a part keeps the reader,
// and the other is hidden. At the end, settle sends whatever the reader lacks of the reply that is returned.
//
// A dispatch has a relay for its calls to providers, and each request middleware has one for its calls of next.
// A nil relay stands for a request that is not streamed, and does nothing. A relay is safe for concurrent use.
type relay struct {
	mu     sync.Mutex
	screen screen

	sources []*source
	// showing is the source whose parts the reader has. It is nil if there are none, or only middleware's own.
	showing *source
	// round counts the restarts. A call from an earlier round has been given up on.
	round int
}

func newRelay(emit Emit) *relay {
	if emit == nil {
		return nil
	}
	return &relay{screen: screen{emit: emit}}
}

// begin adds a source. The caller must call its end method. Calling hangUp must make it end soon.
func (r *relay) begin(round int, hangUp func()) *source {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &source{relay: r, hangUp: hangUp, hidden: round != r.round}
	if r.screen.closed && len(r.sources) > 0 { // the reader left while this one was being started beside another
		hangUp()
	}
	r.sources = append(r.sources, s)
	return s
}

// asEmit returns the Emit for request middleware. Whatever that does to an event, its id tells which reply it is of.
func (r *relay) asEmit() Emit {
	if r == nil {
		return nil
	}
	return func(ev Event) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		from := r.sourceOfEvent(&ev)
		if from != nil && ev.MsgID == from.standInID {
			ev.MsgID = ""
		}
		return r.send(from, &ev)
	}
}

// sourceOfEvent returns nil for an event with no id. That is middleware speaking for itself, and joins what is shown.
func (r *relay) sourceOfEvent(ev *Event) *source {
	if ev.MsgID == "" {
		return nil
	}
	s := r.sourceWithID(ev.MsgID)
	if s == nil { // as when a cache replays the events of an earlier reply
		s = &source{relay: r, eventIDs: []string{ev.MsgID}, isMiddlewares: true, ended: true}
		r.sources = append(r.sources, s)
	}
	return s
}

func (r *relay) sourceWithID(id string) *source {
	for _, s := range r.sources {
		if slices.Contains(s.eventIDs, id) {
			return s
		}
	}
	return nil
}

// send passes on an event, and reports whether the reader is still there. The caller holds the lock.
func (r *relay) send(from *source, ev *Event) bool {
	switch {
	case ev.Name == StreamCompleted || ev.Name == StreamError: // only the Client ends a stream
	case ev.Name == StreamStarted:
		r.screen.start(ev)
	case !strings.HasPrefix(string(ev.Name), "stream."):
		r.screen.passOn(ev)
	case from == nil:
		r.screen.show(ev)
	default:
		from.remember(ev)
		r.turnTo(from, ev.MsgID)
		if r.showing == from {
			r.screen.show(ev)
		}
	}
	r.hangUpIfReaderLeft(from)
	return !r.screen.closed
}

// turnTo gives a source the reader, unless another still has it. A source that misses one event is hidden for good.
func (r *relay) turnTo(s *source, msgID string) {
	previous := r.showing
	if s == previous || s.hidden {
		return
	}
	if previous != nil && r.screen.hasParts() {
		if !previous.ended {
			s.hidden = true
			return
		}
		previous.hidden = true
		r.screen.withdraw(msgID)
	}
	r.showing = s
}

// hangUpIfReaderLeft ends the sources that run beside one that has just sent. That one
// learns from its Emit that the reader has left, but another may be silent for minutes.
func (r *relay) hangUpIfReaderLeft(sender *source) {
	if !r.screen.closed || sender == nil {
		return
	}
	for _, s := range r.sources {
		if s != sender && !s.ended {
			s.hangUp()
		}
	}
}

// settle sends what the reader lacks of the response that middleware has returned, and closes the relay.
//
// A reply that came from a source is shown as that source sent it, and never from the response. So an edit
// is not streamed again, and what middleware has filtered out of the events stays out.
func (r *relay) settle(res *Response) {
	if r == nil || len(res.Messages) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.screen.close()

	reply := res.Messages[0]
	chosen := r.sourceOfResponse(res)
	cameWhole := chosen != nil && !chosen.failed
	if r.screen.spells(&reply) || (cameWhole && chosen == r.showing) {
		return
	}
	if r.showing != nil && r.showing != chosen && !r.showing.isMiddlewares {
		r.screen.withdraw(reply.ID)
	}
	switch {
	case cameWhole:
		reply.Content = chosen.parts
	case chosen != nil && chosen.mayBeFiltered && !chosen.hidden: // a partial reply, whose open parts need finishing
		reply.Content = r.screen.onlyBegun(reply.Content)
	}
	r.screen.showRest(reply.ID, &reply)
}

// sourceOfResponse returns nil for a response that middleware made itself, or whose events it held back.
func (r *relay) sourceOfResponse(res *Response) *source {
	var best *source
	for _, s := range r.sources {
		if s.reply.matches(res) && (best == nil || s.likeness(res) > best.likeness(res)) {
			best = s
		}
	}
	return best
}

// ownEventsID returns the id on the events that middleware has sent by itself, and whether the reader has only those.
func (r *relay) ownEventsID() (id string, shown bool) {
	if r == nil {
		return "", false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.showing == nil {
		return "", r.screen.hasParts()
	}
	return r.showing.eventIDs[0], r.showing.isMiddlewares
}

// mayRestart reports whether another call can be made for a request, with no text shown twice to a
// reader who does not expect it.
func (r *relay) mayRestart(req *Request) bool {
	if r == nil {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.screen.closed && (!r.screen.hasParts() || req.RetryMidStream)
}

// restart withdraws the calls so far, before a retry, a fallback or a corrective turn. It returns the new round.
func (r *relay) restart(msgID string) int {
	if r == nil {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.screen.withdraw(msgID)
	for _, s := range r.sources {
		s.hidden = true // middleware may have left it running
	}
	r.sources = nil
	r.showing = nil
	r.round++
	return r.round
}

func (r *relay) readerGone() bool {
	if r == nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.screen.closed
}

// close drops all later events, such as those of a call that middleware did not wait for.
func (r *relay) close() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.screen.close()
}
