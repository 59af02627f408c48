package chat

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
)

// The protocol has no place for reasoning, so each server has made its own, and wants it back in the same one.
// The part's origin records which, as {"field","reasoning_details","extra_content"}. These are the values of "field".
const (
	fieldReasoningContent = "reasoning_content"
	fieldReasoning        = "reasoning"
	fieldContent          = "content"
)

// reasoningFields holds the keys of one message or delta in which reasoning may come.
type reasoningFields struct {
	reasoningContent jsonx.Value
	reasoning        jsonx.Value
	// details is OpenRouter's list, and extraContent Gemini's signature.
	details      jsonx.Value
	extraContent jsonx.Value
}

// reasoning is the reasoning part that is being assembled, with what is needed to send it back.
type reasoning struct {
	part *protocol.Part
	// field is where its words first came. It is empty if they came only in the details.
	field        string
	details      []*detail
	extraContent jsonx.Value
}

// detail is an entry of reasoning_details. A stream sends one as many entries, each with a piece of its text.
type detail struct {
	fields jsonx.Value
	// textKey is the key for its text: "text" or "summary", or "" if it is encrypted.
	textKey string
	text    []byte
}

func (d *decoder) readReasoning(fields reasoningFields) {
	// A server that has both fields repeats the same words in them.
	if piece := fields.reasoningContent.Bytes(); len(piece) > 0 {
		d.appendReasoning(fieldReasoningContent, piece)
	} else {
		d.appendReasoning(fieldReasoning, fields.reasoning.Bytes())
	}

	for _, entry := range fields.details.Items() {
		part := d.reasoningPart()
		piece := d.reasoning.addDetail(entry)
		if d.reasoning.field == "" { // otherwise these repeat the field's words
			d.reply.Append(part, piece)
		}
	}
	if fields.extraContent.Present() {
		d.reasoningPart()
		d.reasoning.extraContent = jsonx.Compact(fields.extraContent)
	}
}

// reasoningPart returns the part, which it opens the first time.
func (d *decoder) reasoningPart() *protocol.Part {
	if d.reasoning.part == nil {
		d.reasoning.part = d.reply.Open(agx.PartReasoning)
	}
	return d.reasoning.part
}

func (d *decoder) appendReasoning(field string, piece []byte) {
	if len(piece) == 0 {
		return
	}
	if d.reasoning.field == "" {
		d.reasoning.field = field
	}
	d.reply.Append(d.reasoningPart(), piece)
}

// addDetail joins an entry to the detail that it continues, or begins a new one. It returns the entry's text.
func (r *reasoning) addDetail(entry jsonx.Value) []byte {
	var textKey string
	switch entry.Get("type").Text() {
	case "reasoning.text":
		textKey = "text"
	case "reasoning.summary":
		textKey = "summary"
	}
	piece := entry.Get(textKey).Bytes()

	if n := len(r.details); n > 0 && r.details[n-1].isContinuedBy(entry, textKey) {
		last := r.details[n-1]
		last.text = append(last.text, piece...)
		if signature := entry.Get("signature"); signature.Text() != "" {
			last.fields = last.fields.With("signature", signature)
		}
		return piece
	}
	r.details = append(r.details, &detail{fields: jsonx.Compact(entry), textKey: textKey, text: slices.Clone(piece)})
	return piece
}

// isContinuedBy reports whether an entry has more of the same text. A signature comes last, and so ends a detail.
func (d *detail) isContinuedBy(entry jsonx.Value, textKey string) bool {
	sameText := textKey != "" && textKey == d.textKey && d.fields.Get("index").Count() == entry.Get("index").Count()
	return sameText && d.fields.Get("signature").Text() == ""
}

// leaveReasoning is for when another part begins. The gateway must then close the reasoning's block, with its origin.
func (d *decoder) leaveReasoning() {
	if d.reasoning.part != nil && d.reply.Tap != nil {
		d.endReasoning()
		d.reply.ShowOrigin(d.reasoning.part)
	}
}

// endReasoning gives the reasoning part, if there is one, its origin.
func (d *decoder) endReasoning() {
	r := &d.reasoning
	if r.part == nil {
		return
	}
	var w jsonx.Writer
	w.Open('{')
	w.Optional("field", r.field)
	if r.details != nil {
		w.Key("reasoning_details").Open('[')
		for _, detail := range r.details {
			w.Raw(detail.joined())
		}
		w.Close(']')
	}
	if r.extraContent != nil {
		w.Key("extra_content").Raw(r.extraContent)
	}
	r.part.Origin = d.reply.Origin(w.Close('}').Buf)
}

// joined returns the detail as a whole reply would have had it.
func (d *detail) joined() jsonx.Value {
	if len(d.text) == 0 {
		return d.fields
	}
	return d.fields.With(d.textKey, jsonx.Quote(string(d.text)))
}
