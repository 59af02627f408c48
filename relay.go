package agx

// relay passes a provider's events to a stream's reader, and knows what the reader has seen.
type relay struct {
	emit    Emit
	msgID   string
	started bool
	left    bool
	// progress holds, for each part of the current call, how much of it was delivered.
	progress []progress
}

type progress uint8

const (
	nothingSent progress = iota
	deltasSent
	doneSent
)

// maxParts bounds the index in a provider's event.
const maxParts = 1 << 20

// mayRestart reports whether another call can be made with no text delivered twice.
func (r *relay) mayRestart(req *Request) bool {
	return !r.left && (len(r.progress) == 0 || req.RetryMidStream)
}

// restart withdraws what an earlier call delivered.
func (r *relay) restart() {
	if len(r.progress) > 0 {
		r.progress = r.progress[:0]
		r.send(&Event{Name: StreamReset})
	}
}

func (r *relay) send(ev *Event) {
	if !r.started && ev.Name != StreamStarted {
		r.send(&Event{Name: StreamStarted, Role: ev.Role})
	}
	r.started, ev.MsgID = true, r.msgID
	r.left = r.left || !r.emit(*ev)
}

func (r *relay) forward(p *plan, ev *Event) {
	reached := nothingSent
	switch name := ev.Name; {
	case name.IsDelta():
		if reached = deltasSent; name == TextDelta && p.request.Type == TypeJSON {
			ev.Name, ev.Part.Type = JSONDelta, PartJSON
		}
	case name == StreamStarted && r.started, name == StreamCompleted, name == StreamError:
		return
	case name.IsDone():
		if ev.Part.isText() && p.request.Type == TypeJSON { // not whole until it is validated
			return
		}
		reached = doneSent
		p.restoreCall(&ev.Part)
	}
	if i := ev.ContentIndex; reached != nothingSent && i >= 0 && i < maxParts {
		for len(r.progress) <= i {
			r.progress = append(r.progress, nothingSent)
		}
		r.progress[i] = reached
	}
	r.send(ev)
}

// deliverRest sends the events that the provider left out, as it does for a reply that came whole.
func (r *relay) deliverRest(p *plan, res *Response) {
	if r.emit == nil || len(res.Messages) == 0 {
		return
	}
	m := res.Messages[0]
	for i, part := range m.Content {
		sent := nothingSent
		if i < len(r.progress) {
			sent = r.progress[i]
		}
		prefix := "stream." + EventName(part.Type)
		if sent == nothingSent && (part.Text != "" || part.Type == PartToolCall) {
			piece := Part{Type: part.Type, Text: part.Text, Name: part.Name, CallID: part.CallID, Arguments: part.Arguments}
			r.forward(p, &Event{Name: prefix + ".delta", ContentIndex: i, Role: m.Role, Part: piece})
		}
		if sent != doneSent {
			r.send(&Event{Name: prefix + ".done", ContentIndex: i, Role: m.Role, Part: part})
		}
	}
}
