package protocol

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// The events that only a stream with a [Tap] has. They travel among the others, and so stay in order with them.
const (
	// WireEvent has one of the provider's own events in Part.Text. With none, it marks the start of a call.
	WireEvent agx.EventName = "stream.wire"
	// PauseEvent says that the next event may be a while in coming. Those between two can be sent on in one write.
	PauseEvent agx.EventName = "stream.pause"
	// OriginEvent has the origin so far of reasoning that the provider has moved on from, but may yet add to.
	OriginEvent agx.EventName = "stream.reasoning.origin"
)

// Tap lets the gateway listen in on a reply. Its functions are nil unless the provider speaks the client's protocol.
type Tap struct {
	// Keep gets the body, or each event, of a reply that is not streamed to its reader. The data is only lent.
	Keep func(data jsonx.Value)
	// Flatten returns AGX's name for one of the client's tools, and reports whether the client has declared it.
	Flatten func(namespace, name string) (flat string, declared bool)
}

// IsNative reports whether the reply is for a gateway's client that speaks the provider's protocol.
func (r *Reply) IsNative() bool { return r.Tap != nil && r.Tap.Keep != nil }

// tapWire shows a body or an event to the gateway, before it is decoded.
func (r *Reply) tapWire(data []byte) {
	switch {
	case !r.IsNative() || jsonx.Value(data).Kind() != '{':
	case r.Request.Stream:
		r.emit(agx.Event{Name: WireEvent, Part: agx.Part{Text: string(data)}})
	default:
		r.Tap.Keep(data)
	}
}

// ShowOrigin tells the gateway of a part's origin, ahead of the part's end.
func (r *Reply) ShowOrigin(p *Part) {
	if r.Tap != nil && r.streaming {
		r.emit(agx.Event{Name: OriginEvent, ContentIndex: p.index, Part: agx.Part{Type: p.Type, Origin: p.Origin}})
	}
}

// ShowPause tells the gateway that all which has arrived has been read.
func (r *Reply) ShowPause() {
	if r.Tap != nil && r.streaming {
		r.emit(agx.Event{Name: PauseEvent})
	}
}
