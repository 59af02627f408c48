package openaichat

import "github.com/agx-framework/agx/internal/jsonx"

// piece is what a plain chunk adds to a reply.
type piece struct {
	text  []byte
	field string // "content", "reasoning", "reasoning_content" or "arguments"
	call  *call
}

// Shortcut reads, in one pass, a chunk that only adds one piece of text,
// reasoning or arguments to a reply that has begun. Any other goes to Event.
func (d *decoder) Shortcut(data []byte) bool {
	res := &d.reply.Response
	if res.Object.ID == "" || res.Object.Model == "" || res.Object.CreatedAt == 0 {
		return false
	}
	var p piece
	var seen jsonx.Seen
	s := jsonx.Scan(data)
	for key := range s.Keys() {
		switch string(key) {
		case "choices":
			seen.Once(&s, 0)
			for i := range s.Elements() {
				if d.scanChoice(&s, &p); i > 0 {
					return false
				}
			}
		case "object":
			if string(s.Word()) == "error" {
				return false
			}
		case "service_tier":
			if s.Skip().Present() && res.Usage.ServiceTier == "" {
				return false
			}
		case "usage", "error", "x_groq", "citations":
			if !s.Null() || string(key) == "citations" {
				return false
			}
		default:
			s.Skip()
		}
	}
	if !s.Done() || p.field == "" {
		return false
	}
	switch p.field {
	case "content":
		d.appendText(p.text)
	case "arguments":
		d.calls.last = p.call
		d.reply.Append(p.call.part, p.text)
	default:
		d.reasoning.append(d.reply, p.field, p.text)
	}
	return true
}

func (d *decoder) scanChoice(s *jsonx.Scanner, p *piece) {
	var seen jsonx.Seen
	for key := range s.Keys() {
		switch string(key) {
		case "delta":
			seen.Once(s, 0)
			d.scanDelta(s, p)
		case "index":
			if s.Index() != 0 {
				s.Fail()
			}
		case "finish_reason", "error":
			if !s.Null() {
				s.Fail()
			}
		default:
			s.Skip()
		}
	}
}

func (d *decoder) scanDelta(s *jsonx.Scanner, p *piece) {
	var seen jsonx.Seen
	for key := range s.Keys() {
		field, number := "", uint(0)
		switch string(key) {
		case "content":
			field, number = "content", 1
		case "reasoning":
			field, number = "reasoning", 2
		case "reasoning_content":
			field, number = "reasoning_content", 3
		case "tool_calls":
			field, number = "arguments", 4
		case "role":
			s.Skip()
			continue
		}
		if field != "" {
			seen.Once(s, number)
		}
		switch {
		case s.Null() || (field != "" && s.Literal(`""`)):
		case field == "" || p.field != "":
			s.Fail()
		case field == "arguments":
			p.field = field
			d.scanArguments(s, p)
		default:
			p.field, p.text = field, s.Text(&d.scratch)
		}
	}
}

func (d *decoder) scanArguments(s *jsonx.Scanner, p *piece) {
	if !s.Literal(`[{"index":`) {
		s.Fail()
	}
	if p.call = d.calls.byIndex[s.Index()]; p.call == nil || !s.Literal(`,"function":{"arguments":`) {
		s.Fail()
	}
	if p.text = s.Text(&d.scratch); !s.Literal(`}}]`) {
		s.Fail()
	}
}
