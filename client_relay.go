package agx

import (
	"slices"
	"strings"
	"sync"
)

// maxParts bounds the index in an event, and so the memory that one wrong index can take.
const maxParts = 1 << 20

// relay stands before an Emit, and keeps the stream that reaches it well formed: it starts once, it shows one reply
// at a time, and it ends up showing the reply that is returned.
//
// That takes care, because the events may come from several calls. A retry follows a call that broke off halfway.
// Middleware may call next twice, even at once, or not at all. So the relay remembers what the reader has been
// shown, and from which source. When a new source begins, it withdraws the old parts with StreamReset. When two
// run at once, the first to show a part keeps the reader, and the other's events are withheld. At the end,
// settle compares what was shown with what is returned, and sends whatever is needed to make them agree.
//
// A dispatch has a relay for its calls to providers, and each request middleware has one for its calls of next.
// A nil relay stands for a request that is not streamed, and does nothing. A relay is safe for concurrent use.
type relay struct {
	mu      sync.Mutex
	emit    Emit
	started bool
	// closed says that the reader has left, or that whoever was given the relay has returned.
	closed bool

	// source is where the parts that are shown came from, and msgID is the id that their events carried.
	source string
	msgID  string
	shown  []shownPart
	// withheld holds the sources that have had an event dropped, and so can never be shown live.
	withheld map[string]bool

	// calls counts the calls that could have sent events, and inFlight those that still can.
	calls    int
	inFlight int
}

// shownPart is how much the reader has of one part.
type shownPart struct {
	hasDelta bool
	isDone   bool
	// text and arguments are the done event's.
	text      string
	arguments string
}

func newRelay(emit Emit) *relay {
	if emit == nil {
		return nil
	}
	return &relay{emit: emit}
}

// asEmit returns the Emit for request middleware. There each reply has an id of its own, which serves as its source.
func (r *relay) asEmit() Emit {
	if r == nil {
		return nil
	}
	return func(ev Event) bool { return r.send(ev.MsgID, &ev) }
}

// beginCall notes that a call begins, and returns its number. The caller must call endCall.
func (r *relay) beginCall() int {
	if r == nil {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls++
	r.inFlight++
	return r.calls
}

func (r *relay) endCall() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inFlight--
}

// send passes on an event from a source, and reports whether the reader is still there.
// An empty source is middleware speaking for itself, whose events join whatever is being shown.
func (r *relay) send(source string, ev *Event) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case ev.Name == StreamCompleted || ev.Name == StreamError: // only the Client ends a stream
	case ev.Name == StreamStarted:
		r.start(ev)
	case !strings.HasPrefix(string(ev.Name), "stream."): // a program's own event, which is no part of any reply
		r.write(ev)
	case source != "" && source != r.source && !r.maySwitchTo(source):
		r.withhold(source)
	default:
		r.switchTo(source, ev.MsgID)
		r.show(ev)
	}
	return !r.closed
}

// maySwitchTo reports whether a source other than the present one can have the reader.
func (r *relay) maySwitchTo(source string) bool {
	mayStillBeStreaming := r.source != "" && len(r.shown) > 0 && r.inFlight > 1
	return !mayStillBeStreaming && !r.withheld[source]
}

func (r *relay) withhold(source string) {
	if r.withheld == nil {
		r.withheld = map[string]bool{}
	}
	r.withheld[source] = true
}

// switchTo makes a source the present one, and withdraws what another had shown.
func (r *relay) switchTo(source, msgID string) {
	if source == "" || source == r.source {
		return
	}
	if r.source != "" {
		r.withdraw(msgID)
	}
	r.source = source
	r.msgID = msgID
}

// show passes on an event of the present source, and remembers what it adds.
func (r *relay) show(ev *Event) {
	if ev.Name == StreamReset {
		r.withdraw(ev.MsgID)
		return
	}
	if !r.started {
		r.start(&Event{Name: StreamStarted, MsgID: ev.MsgID, Role: ev.Role})
	}
	switch {
	case ev.ContentIndex < 0 || ev.ContentIndex >= maxParts:
	case ev.Name.IsDelta():
		r.partAt(ev.ContentIndex).hasDelta = true
	case ev.Name.IsDone():
		*r.partAt(ev.ContentIndex) = shownPart{isDone: true, text: ev.Part.Text, arguments: ev.Part.Arguments}
	}
	r.write(ev)
}

func (r *relay) partAt(index int) *shownPart {
	for len(r.shown) <= index {
		r.shown = append(r.shown, shownPart{})
	}
	return &r.shown[index]
}

func (r *relay) start(ev *Event) {
	if !r.started {
		r.started = true
		r.msgID = ev.MsgID
		r.write(ev)
	}
}

// withdraw tells the reader to discard the parts that it has, if it has any.
func (r *relay) withdraw(msgID string) {
	if len(r.shown) > 0 {
		r.shown = r.shown[:0]
		r.write(&Event{Name: StreamReset, MsgID: msgID})
	}
}

func (r *relay) write(ev *Event) {
	if !r.closed {
		r.closed = !r.emit(*ev)
	}
}

// complete sends the events that a source left out of its reply. For a reply that came whole, that is all of them.
func (r *relay) complete(source, msgID string, res *Response) {
	if r == nil || len(res.Messages) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if source == r.source || r.maySwitchTo(source) {
		r.switchTo(source, msgID)
		r.showRest(msgID, &res.Messages[0])
	}
}

// settle makes the stream agree with the response that middleware has returned.
func (r *relay) settle(res *Response) {
	if r == nil || len(res.Messages) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	reply := &res.Messages[0]
	switch {
	case r.calls == 0 || len(r.shown) == 0:
		// The middleware answered by itself, perhaps with some events of its own, or it held all of them back.
	case r.calls == 1 && reply.ID == r.msgID:
		// This is the one reply that there was. If the middleware filtered its events, that must not be undone.
		return
	case r.shows(reply):
		return
	default:
		r.withdraw(reply.ID)
	}
	r.showRest(reply.ID, reply)
}

// shows reports whether the reader has exactly this message's parts, whole.
func (r *relay) shows(m *Message) bool {
	return slices.EqualFunc(r.shown, m.Content, func(shown shownPart, part Part) bool {
		return shown.isDone && shown.text == part.Text && shown.arguments == part.Arguments
	})
}

// showRest sends a delta for each part that has had none, and a done event for each that is not done.
func (r *relay) showRest(msgID string, m *Message) {
	for i, part := range m.Content {
		var shown shownPart
		if i < len(r.shown) {
			shown = r.shown[i]
		}
		if shown.isDone {
			continue
		}
		ev := Event{ContentIndex: i, MsgID: msgID, Role: m.Role}
		if !shown.hasDelta && (part.Text != "" || part.Type == PartToolCall) {
			ev.Name = part.Type.deltaEvent()
			ev.Part = Part{Type: part.Type, Text: part.Text, Name: part.Name, CallID: part.CallID, Arguments: part.Arguments}
			r.show(&ev)
		}
		ev.Name = part.Type.doneEvent()
		ev.Part = part
		r.show(&ev)
	}
}

// mayRestart reports whether another call can be made for a request, with no text shown twice to a
// reader who does not expect it.
func (r *relay) mayRestart(req *Request) bool {
	if r == nil {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.closed && (len(r.shown) == 0 || req.RetryMidStream)
}

// restart withdraws and forgets the calls so far, before a retry, a fallback or a corrective turn.
func (r *relay) restart() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.withdraw(r.msgID)
	r.source = ""
	r.withheld = nil
	r.calls = 0
}

func (r *relay) readerGone() bool {
	if r == nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.closed
}

// close drops all later events, such as those of a call that middleware did not wait for.
func (r *relay) close() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
}
