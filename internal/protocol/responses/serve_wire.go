package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

// observed holds what a native provider has sent, for the keys and the events that AGX does not read.
type observed struct {
	// response holds the members of its latest response that the writer does not make, and echoed their keys.
	// The second is nil if there has been none.
	response jsonx.Value
	echoed   map[string]bool
	usage    jsonx.Value
	// waiting holds the items that have begun, and that the writer has yet to open. last is the one that it did last.
	waiting []*wireItem
	last    *wireItem
	byIndex map[int]*wireItem
	// events holds those of unknown types that have yet to be passed on.
	events []jsonx.Value
}

type wireItem struct {
	// added is the item as it began, and item its latest form.
	added, item jsonx.Value
	// events holds those that AGX does not know, and that have yet to be passed on.
	events []jsonx.Value
	// delta is the latest event with a piece of its text or arguments, until its other keys have been passed on.
	delta jsonx.Value
	// section is the one of its reasoning that the latest piece was for. showsThought says that this was the content, and
	// not a summary.
	section      int
	showsThought bool
	refused      bool
}

// rewritten lists the events about an item that the writer makes itself, from AGX's.
var rewritten = []string{
	"content_part.added", "content_part.done", "output_text.done", "refusal.done", "reasoning_summary_part.added",
	"reasoning_summary_part.done", "reasoning_summary_text.done", "reasoning_text.done", "reasoning_part.added",
	"reasoning_part.done", "function_call_arguments.done", "custom_tool_call_input.delta", "custom_tool_call_input.done",
}

func (o *observed) add(wire jsonx.Value, in *inbound.Request) {
	if wire == nil {
		*o = observed{}
		return
	}
	switch name := strings.TrimPrefix(wire.Get("type").Text(), eventPrefix); name {
	case "output_text.delta", "function_call_arguments.delta":
		o.at(wire).delta = wire
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		it := o.at(wire)
		it.delta = wire
		it.section = cmp.Or(wire.Get("content_index").Count(), wire.Get("summary_index").Count())
		it.showsThought = name == "reasoning_text.delta"
	case "refusal.delta":
		it := o.at(wire)
		it.delta = wire
		it.refused = true
	case "output_item.added":
		it := o.addItem(wire.Get("item"))
		it.added = it.item
		o.index(wire, it)
	case "output_item.done":
		it := o.byIndex[wire.Get("output_index").Count()]
		if it == nil {
			it = o.addItem(nil)
			o.index(wire, it)
		}
		it.set(wire.Get("item"))
	case "created", "queued", "in_progress", "completed", "incomplete", "failed", "cancelled", "done":
		o.addResponse(wire.Get("response"), in.OperatorsKeys())
	case "":
		o.addResponse(wire, in.OperatorsKeys())
	case "error", "keepalive", "ping":
	default:
		o.addUnknown(name, wire)
	}
}

func (o *observed) index(event jsonx.Value, it *wireItem) {
	if o.byIndex == nil {
		o.byIndex = map[int]*wireItem{}
	}
	o.byIndex[event.Get("output_index").Count()] = it
}

// at returns the item that an event is about, or else one that nothing reads.
func (o *observed) at(event jsonx.Value) *wireItem {
	if it := o.byIndex[event.Get("output_index").Count()]; it != nil {
		return it
	}
	return &wireItem{}
}

func (o *observed) addItem(item jsonx.Value) *wireItem {
	it := &wireItem{}
	it.set(item)
	o.waiting = append(o.waiting, it)
	return it
}

func (it *wireItem) set(item jsonx.Value) {
	it.item = item
	it.refused = it.refused || item.Get("content").First().Get("type").Is("refusal")
}

func (o *observed) addResponse(response jsonx.Value, hiddenKeys []string) {
	var w jsonx.Writer
	o.echoed = map[string]bool{}
	for key, value := range response.Members() {
		switch {
		case key == "usage":
			o.usage = value
		case key == "output" && o.byIndex == nil:
			for _, item := range value.Items() {
				o.addItem(item)
			}
		case !slices.Contains(ownKeys, key) && !slices.Contains(hiddenKeys, key) && !o.echoed[key]:
			o.echoed[key] = true
			w.Key(key).Raw(value)
		}
	}
	o.response = w.Buf
}

func (o *observed) addUnknown(name string, event jsonx.Value) {
	switch {
	case slices.Contains(rewritten, name):
	case event.Get("output_index").Present():
		it := o.at(event)
		it.events = append(it.events, event)
	default:
		o.events = append(o.events, event)
	}
}

// take returns the item that a part was read from, or else an empty one. Items are opened in order.
func (o *observed) take(p *agx.Part) *wireItem {
	i := slices.IndexFunc(o.waiting, func(it *wireItem) bool { return it.gave(p) })
	switch {
	case i >= 0:
		o.last = o.waiting[i]
		o.waiting = o.waiting[i+1:] // those before it had no part
		return o.last
	case o.last != nil && o.last.gave(p) && p.Type == agx.PartText: // a message may have several parts
		return o.last
	}
	return &wireItem{}
}

func (it *wireItem) gave(p *agx.Part) bool {
	kind := it.item.Get("type")
	switch p.Type {
	case agx.PartText, agx.PartJSON:
		return kind.Is(messageItem)
	case agx.PartReasoning:
		return kind.Is(reasoningItem)
	case agx.PartToolCall:
		return it.item.Get("call_id").Is(p.CallID)
	}
	return kind.Is(protocol.OriginData(p).Get("type").Text())
}

// contentWith returns the piece of a message's content that has a text, or nil.
func (it *wireItem) contentWith(text string) jsonx.Value {
	for _, content := range it.item.Get("content").Items() {
		if content.Get("text").Is(text) {
			return content
		}
	}
	return nil
}

func (it *wireItem) takeDelta() jsonx.Value {
	delta := it.delta
	it.delta = nil
	return delta
}
