package openaichat

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/wire"
)

// thought holds the fields in which servers send reasoning.
type thought struct{ reasoningContent, reasoning, details, extra jsonx.Value }

// reasoning assembles the reasoning part, and remembers how to send it back.
type reasoning struct {
	part    *wire.Part
	field   string
	details []*detail
	extra   jsonx.Value
}

// detail is an entry of OpenRouter's reasoning_details, whose text is streamed in pieces.
type detail struct {
	fields jsonx.Value
	key    string // "text" or "summary"
	text   []byte
}

func (r *reasoning) open(reply *wire.Reply) {
	if r.part == nil {
		r.part = reply.Open(agx.PartReasoning)
	}
}

func (r *reasoning) append(reply *wire.Reply, field string, piece []byte) {
	if len(piece) == 0 {
		return
	}
	if r.open(reply); r.field == "" {
		r.field = field
	}
	reply.Append(r.part, piece)
}

func (r *reasoning) read(reply *wire.Reply, t thought) {
	field, piece := "reasoning_content", t.reasoningContent.Bytes()
	if len(piece) == 0 {
		field, piece = "reasoning", t.reasoning.Bytes()
	}
	r.append(reply, field, piece)
	for _, entry := range t.details.Items() {
		r.open(reply)
		if text := r.addDetail(entry); r.field == "" { // the details are all that this server sends
			reply.Append(r.part, text)
		}
	}
	if t.extra.Present() {
		r.open(reply)
		r.extra = jsonx.Compact(t.extra)
	}
}

func (r *reasoning) addDetail(entry jsonx.Value) []byte {
	key := ""
	if kind := entry.Get("type"); kind.Is("reasoning.text") {
		key = "text"
	} else if kind.Is("reasoning.summary") {
		key = "summary"
	}
	text := entry.Get(key).Bytes()
	if n := len(r.details); n > 0 && key != "" {
		last := r.details[n-1]
		if last.key == key && last.fields.Get("index").Count() == entry.Get("index").Count() && last.fields.Get("signature").Text() == "" {
			if last.text = append(last.text, text...); entry.Get("signature").Text() != "" {
				last.fields = last.fields.With("signature", entry.Get("signature"))
			}
			return text
		}
	}
	r.details = append(r.details, &detail{jsonx.Compact(entry), key, append([]byte(nil), text...)})
	return text
}

func (r *reasoning) close(reply *wire.Reply) {
	if r.part == nil {
		return
	}
	var w jsonx.Writer
	if w.Open('{').Optional("field", r.field); r.details != nil {
		w.Key("reasoning_details").Open('[')
		for _, d := range r.details {
			if len(d.text) > 0 {
				d.fields = d.fields.With(d.key, jsonx.Quote(string(d.text)))
			}
			w.Raw(d.fields)
		}
		w.Close(']')
	}
	if r.extra != nil {
		w.Key("extra_content").Raw(r.extra)
	}
	r.part.Origin = reply.Origin(w.Close('}').Buf)
}
