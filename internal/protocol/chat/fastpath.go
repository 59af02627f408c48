package chat

import "github.com/agx-framework/agx/internal/jsonx"

// The keys that the fast path reads, as jsonx.Seen numbers them.
const (
	choicesKey = iota
	deltaKey
	contentKey
	reasoningKey
	reasoningContentKey
	toolCallsKey
)

// piece is what a plain chunk adds to a reply.
type piece struct {
	// key is the delta's key that it came under, if found is set.
	key   uint
	found bool
	text  []byte
	// call is the call whose arguments it continues.
	call *call
}

// TryFastPath reads, in one pass, a chunk that only adds one piece of text, reasoning or arguments to a reply
// that has begun. On anything else it fails the scan: a finish reason, usage, an error, a new call or a second piece.
func (d *decoder) TryFastPath(data []byte) bool {
	res := &d.reply.Response
	if res.Object.ID == "" || res.Object.Model == "" || res.Object.CreatedAt == 0 {
		return false // this chunk may have them, and they would be skipped
	}
	var p piece
	s := jsonx.Scan(data)
	d.scanChunk(&s, &p)
	if !s.Done() || !p.found {
		return false
	}

	switch p.key {
	case contentKey:
		d.appendText(p.text)
	case reasoningKey:
		d.appendReasoning(fieldReasoning, p.text)
	case reasoningContentKey:
		d.appendReasoning(fieldReasoningContent, p.text)
	case toolCallsKey:
		d.calls.last = p.call
		d.reply.Append(p.call.part, p.text)
	}
	return true
}

func (d *decoder) scanChunk(s *jsonx.Scanner, p *piece) {
	var seen jsonx.Seen
	for key := range s.Keys() {
		switch string(key) {
		case "choices":
			seen.Once(s, choicesKey)
			s.Expect('[')
			d.scanChoice(s, p)
			s.Expect(']')
		case "object":
			if kind := s.Word(); string(kind) == "error" {
				s.Fail()
			}
		case "service_tier":
			if tier := s.Skip(); tier.Present() && d.reply.Response.Usage.ServiceTier == "" {
				s.Fail()
			}
		case "usage", "error", "x_groq":
			expectNull(s)
		case "citations":
			s.Fail()
		default:
			s.Skip()
		}
	}
}

func (d *decoder) scanChoice(s *jsonx.Scanner, p *piece) {
	var seen jsonx.Seen
	for key := range s.Keys() {
		switch string(key) {
		case "delta":
			seen.Once(s, deltaKey)
			d.scanDelta(s, p)
		case "index":
			if index := s.Index(); index != 0 {
				s.Fail()
			}
		case "finish_reason", "error":
			expectNull(s)
		default:
			s.Skip()
		}
	}
}

func (d *decoder) scanDelta(s *jsonx.Scanner, p *piece) {
	var seen jsonx.Seen
	for name := range s.Keys() {
		switch string(name) {
		case "content":
			d.scanPiece(s, &seen, contentKey, p)
		case "reasoning":
			d.scanPiece(s, &seen, reasoningKey, p)
		case "reasoning_content":
			d.scanPiece(s, &seen, reasoningContentKey, p)
		case "tool_calls":
			d.scanPiece(s, &seen, toolCallsKey, p)
		case "role":
			s.Skip()
		default:
			expectNull(s)
		}
	}
}

// scanPiece reads the value of one of a delta's keys. Servers send the ones that they have no use for as null or "".
func (d *decoder) scanPiece(s *jsonx.Scanner, seen *jsonx.Seen, key uint, p *piece) {
	seen.Once(s, key)
	isEmpty := s.Null() || s.Literal(`""`)
	if isEmpty {
		return
	}
	if p.found {
		s.Fail()
	}
	p.found = true
	p.key = key
	if key != toolCallsKey {
		p.text = s.Text(&d.scratch)
		return
	}

	s.ExpectLiteral(`[{"index":`)
	p.call = d.calls.byIndex[s.Index()]
	if p.call == nil {
		s.Fail()
	}
	s.ExpectLiteral(`,"function":{"arguments":`)
	p.text = s.Text(&d.scratch)
	s.ExpectLiteral(`}}]`)
}

func expectNull(s *jsonx.Scanner) {
	if isNull := s.Null(); !isNull {
		s.Fail()
	}
}
