package responses

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/protocol"
)

// delta is an event that adds a piece to an item.
type delta struct {
	kind        deltaKind
	outputIndex int
	// section is the content_index within a message, or the summary_index within reasoning.
	section int
	piece   []byte
}

type deltaKind uint8

const (
	noDelta deltaKind = iota
	textDelta
	refusalDelta
	reasoningDelta
	argumentsDelta
)

// deltaKindOf takes an event's name without its prefix.
func deltaKindOf(name []byte) deltaKind {
	switch string(name) {
	case "output_text.delta":
		return textDelta
	case "refusal.delta":
		return refusalDelta
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		return reasoningDelta
	case "function_call_arguments.delta":
		return argumentsDelta
	}
	return noDelta
}

// itemKind returns the type of item that such a delta belongs to.
func (k deltaKind) itemKind() string {
	switch k {
	case reasoningDelta:
		return reasoningItem
	case argumentsDelta:
		return callItem
	}
	return messageItem
}

func (d *decoder) readDelta(delta delta) {
	it := d.deltaItem(delta.outputIndex, delta.kind.itemKind())
	if it.finished || len(delta.piece) == 0 {
		return
	}
	switch delta.kind {
	case refusalDelta:
		d.refused = true
		d.reply.Append(d.textPart(it, delta.section), delta.piece)
	case textDelta:
		d.reply.Append(d.textPart(it, delta.section), delta.piece)
	case reasoningDelta:
		if delta.section != it.section && !it.parts[0].Empty() {
			d.reply.Append(it.parts[0], []byte(sectionBreak))
		}
		it.section = delta.section
		d.reply.Append(it.parts[0], delta.piece)
	case argumentsDelta:
		d.reply.Append(it.parts[0], delta.piece)
	}
}

// textPart returns the part for one piece of a message's content, which it opens the first time.
// It takes the content_index as a label, since not every server counts from 0 in each message.
func (d *decoder) textPart(message *item, label int) *protocol.Part {
	if i := slices.Index(message.labels, label); i >= 0 {
		return message.parts[i]
	}
	part := d.reply.Open(agx.PartText)
	message.labels = append(message.labels, label)
	message.parts = append(message.parts, part)
	return part
}
