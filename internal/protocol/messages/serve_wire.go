package messages

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

// observed holds what a native provider has sent, for the keys and the events that AGX does not read.
type observed struct {
	// message is the whole or the opening one. delta and besideDelta are from message_delta, and stop is message_stop.
	message, delta, besideDelta, stop, usage jsonx.Value
	// waiting holds the blocks that have begun, and that the writer has yet to open.
	waiting []*wireBlock
	byIndex map[int]*wireBlock
	// events holds those of unknown types that have yet to be passed on.
	events []jsonx.Value
}

type wireBlock struct {
	kind  agx.PartType
	start jsonx.Value
	// events holds its deltas that AGX has no event for, and that have yet to be passed on.
	events      []jsonx.Value
	wasStreamed bool
	// delta is the latest of the other deltas, until its unknown keys have been passed on.
	delta jsonx.Value
}

// takeDelta returns the event that a delta of some type was read from, or nil.
func (b *wireBlock) takeDelta(kind string) jsonx.Value {
	event := b.delta
	b.delta = nil
	if !event.Get("delta").Get("type").Is(kind) {
		return nil
	}
	return event
}

func (o *observed) add(wire jsonx.Value) {
	if wire == nil {
		*o = observed{}
		return
	}
	switch kind := wire.Get("type").Text(); kind {
	case "content_block_delta":
		o.addDelta(wire)
	case "content_block_start":
		b := o.addBlock(wire.Get("content_block"))
		b.wasStreamed = true
		if o.byIndex == nil {
			o.byIndex = map[int]*wireBlock{}
		}
		o.byIndex[wire.Get("index").Count()] = b
	case "message_start":
		o.addMessage(wire.Get("message"))
	case "message_delta":
		o.delta = inbound.Keep(o.delta, wire.Get("delta"))
		o.besideDelta = inbound.Keep(o.besideDelta, wire, "type", "delta", "usage")
		o.usage = inbound.Keep(o.usage, wire.Get("usage"))
	case "message_stop":
		o.stop = wire
	case "content_block_stop", "ping", "error":
	default:
		if wire.Get("content").Kind() == '[' && (kind == "message" || kind == "") {
			o.addMessage(wire)
		} else if kind != "" {
			o.addUnknown(wire)
		}
	}
}

func (o *observed) addMessage(message jsonx.Value) {
	o.message = message.Without("content")
	o.usage = message.Get("usage")
	for _, block := range message.Get("content").Items() {
		if !block.Get("type").Is("text") || !block.Get("text").Is("") { // an empty one is no part
			o.addBlock(block)
		}
	}
}

func (o *observed) addBlock(start jsonx.Value) *wireBlock {
	b := &wireBlock{kind: agx.PartProvider, start: start}
	switch start.Get("type").Text() {
	case "text":
		b.kind = agx.PartText
	case "thinking", "redacted_thinking":
		b.kind = agx.PartReasoning
	case "tool_use":
		b.kind = agx.PartToolCall
	}
	o.waiting = append(o.waiting, b)
	return b
}

// readDeltas are the types that AGX reads in the blocks that it knows.
var readDeltas = []string{"text_delta", "thinking_delta", "input_json_delta", "signature_delta", "citations_delta"}

func (o *observed) addDelta(event jsonx.Value) {
	b := o.byIndex[event.Get("index").Count()]
	if b == nil {
		return
	}
	if b.kind == agx.PartProvider || !slices.ContainsFunc(readDeltas, event.Get("delta").Get("type").Is) {
		b.events = append(b.events, event)
	} else {
		b.delta = event
	}
}

func (o *observed) addUnknown(event jsonx.Value) {
	if b := o.byIndex[event.Get("index").Count()]; b != nil && event.Get("index").Present() {
		b.events = append(b.events, event)
		return
	}
	o.events = append(o.events, event)
}

// take returns the block that a part was read from, or else an empty one. Blocks of a kind are opened in order.
func (o *observed) take(p *agx.Part) *wireBlock {
	kind := p.Type
	if kind == agx.PartJSON {
		kind = agx.PartText
	}
	i := slices.IndexFunc(o.waiting, func(b *wireBlock) bool { return b.kind == kind })
	if i < 0 {
		return &wireBlock{}
	}
	b := o.waiting[i]
	o.waiting = o.waiting[i+1:] // those before it had no part
	return b
}
