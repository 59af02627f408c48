package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/textx"
)

// Reply assembles a response from its pieces, and yields them as events when the reply is streamed.
type Reply struct {
	Request  *agx.Request
	Response agx.Response
	// Role is the role of the reply's message. Empty means the assistant.
	Role     agx.Role
	Segments []agx.Segment
	// Settled says that the content is complete, though usage may still follow.
	Settled bool

	origin    agx.Origin
	parts     []*Part
	first     Part // most replies have few parts, and so need no allocation for them
	room      [2]*Part
	callIDs   map[string]bool
	yield     func(agx.Event, error) bool
	streaming bool
	closed    bool
	left      bool
}

// Part is a part that is being assembled.
type Part struct {
	agx.Part
	index int
	done  bool
	// The text grows in chunks that never move, so a delta is a slice of one and costs no allocation.
	full    []string
	current strings.Builder
}

// NewReply returns an empty Reply to a request for the model.
func NewReply(req *agx.Request, model *agx.ModelInfo, yield func(agx.Event, error) bool) *Reply {
	return &Reply{Request: req, Response: agx.Response{Type: req.Type}, yield: yield, origin: agx.Origin{API: model.Dialect.API, Host: model.Dialect.Host, Model: model.Name}}
}

// Origin marks data as this model's.
func (r *Reply) Origin(data []byte) *agx.Origin {
	origin := r.origin
	origin.Data = json.RawMessage(slices.Clone(data))
	return &origin
}

// Start notes that the reply is a stream.
func (r *Reply) Start() {
	if r.streaming = r.Request.Stream; r.streaming {
		r.emit(agx.Event{Name: agx.StreamStarted, Role: r.Role})
	}
}

func (r *Reply) emit(ev agx.Event) { r.left = r.left || !r.yield(ev, nil) }

// Open begins a part.
func (r *Reply) Open(kind agx.PartType) *Part {
	p := &r.first
	if len(r.parts) == 0 {
		r.parts = r.room[:0]
	} else {
		p = new(Part)
	}
	p.Type, p.index, r.parts = kind, len(r.parts), append(r.parts, p)
	return p
}

// OpenCall begins a tool call. It makes an id where the server gave none, or one that it had already used.
func (r *Reply) OpenCall(id, name string) *Part {
	if id == "" || r.callIDs[id] {
		id = ids.Call(ids.UUID())
	}
	if r.callIDs == nil {
		r.callIDs = map[string]bool{}
	}
	r.callIDs[id] = true
	p := r.Open(agx.PartToolCall)
	p.CallID, p.Name = id, name
	return p
}

// Append adds a piece to a part's text or arguments.
func (r *Reply) Append(p *Part, piece []byte) {
	if len(piece) == 0 || p.done {
		return
	}
	if p.current.Cap()-p.current.Len() < len(piece) {
		size := min(4*p.current.Cap(), 32<<10)
		if p.current.Len() > 0 {
			p.full = append(p.full, p.current.String())
		}
		p.current.Reset()
		p.current.Grow(max(size, len(piece)))
	}
	p.current.Write(piece)
	if !r.streaming || r.left {
		return
	}
	ev := agx.Event{Name: agx.TextDelta, ContentIndex: p.index, Role: r.Role}
	ev.Part.Type, ev.Part.Text = p.Type, p.current.String()[p.current.Len()-len(piece):]
	switch p.Type {
	case agx.PartReasoning:
		ev.Name = agx.ReasoningDelta
	case agx.PartToolCall:
		ev.Name, ev.Part.Name, ev.Part.CallID, ev.Part.Arguments, ev.Part.Text = agx.ToolCallDelta, p.Name, p.CallID, ev.Part.Text, ""
	case agx.PartProvider:
		return
	}
	r.left = !r.yield(ev, nil)
}

// Empty reports whether nothing was appended to the part.
func (p *Part) Empty() bool { return p.current.Len() == 0 && len(p.full) == 0 }

// Joined returns all that was appended to the part.
func (p *Part) Joined() string {
	if len(p.full) == 1 && p.current.Len() == 0 {
		return p.full[0]
	}
	if len(p.full) > 0 {
		whole := strings.Join(append(p.full, p.current.String()), "")
		p.full = append(p.full[:0], whole)
		p.current.Reset()
		return whole
	}
	return p.current.String()
}

// Set gives a part its whole text or arguments, as the provider states them at the end.
func (r *Reply) Set(p *Part, whole []byte) {
	if len(whole) == 0 || p.done {
		return
	}
	sofar := p.Joined()
	if len(whole) >= len(sofar) && string(whole[:len(sofar)]) == sofar {
		r.Append(p, whole[len(sofar):])
		return
	}
	p.full = nil
	p.current.Reset()
	p.current.Write(whole)
}

func (p *Part) fill() {
	switch p.Type {
	case agx.PartToolCall:
		p.Arguments = p.Joined()
	case agx.PartText, agx.PartReasoning:
		p.Text = p.Joined()
	}
}

// Finish ends a part. A call with no arguments at all has an empty object.
func (r *Reply) Finish(p *Part) {
	if p == nil || p.done {
		return
	}
	if p.Type == agx.PartToolCall && textx.Blank(p.Joined()) && r.Response.Object.StopReason != agx.StopLength {
		r.Set(p, []byte("{}"))
	}
	p.fill()
	if p.done = true; r.streaming {
		r.emit(agx.Event{Name: "stream." + agx.EventName(p.Type) + ".done", ContentIndex: p.index, Role: r.Role, Part: p.Part})
	}
}

// ReportUsage yields the running totals.
func (r *Reply) ReportUsage() {
	if r.streaming {
		r.emit(agx.Event{Name: agx.StreamUsage, Response: &agx.Response{Usage: r.Response.Usage}})
	}
}

// Close ends the reply. Whether the model called tools goes by its parts, since servers misreport that.
func (r *Reply) Close(reason agx.StopReason) {
	o := &r.Response.Object
	o.Status, o.StopReason, r.closed = agx.StatusCompleted, reason, true
	if reason == agx.StopLength || reason == agx.StopContentFilter || reason == agx.StopPause {
		o.Status = agx.StatusIncomplete
	}
	for _, p := range r.parts {
		if r.Finish(p); p.Type == agx.PartToolCall && reason == agx.StopEnd {
			o.StopReason = agx.StopToolCalls
		}
	}
}

func (r *Reply) response() *agx.Response {
	content := make([]agx.Part, len(r.parts))
	for i, p := range r.parts {
		if !p.done {
			p.fill()
		}
		content[i] = p.Part
	}
	r.Response.Messages = []agx.Message{{Role: r.Role, Content: content, Segments: r.Segments}}
	return &r.Response
}

func (r *Reply) yieldResponse() { r.emit(agx.Event{Name: agx.StreamCompleted, Response: r.response()}) }

func (r *Reply) yieldError(err *agx.Error) {
	if r.streaming || len(r.parts) > 0 || r.Response.Object.ID != "" || r.Response.Usage != (agx.Usage{}) {
		err.Partial = r.response()
	}
	if !r.left {
		r.yield(agx.Event{Name: agx.StreamError, Response: err.Partial, Error: err}, err)
	}
}
