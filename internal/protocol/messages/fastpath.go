package messages

import "github.com/agx-framework/agx/internal/jsonx"

// TryFastPath reads a delta in the exact spelling that Anthropic's servers use, which is nearly every event:
//
//	{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Hello"}    }
func (d *decoder) TryFastPath(data []byte) bool {
	s := jsonx.Scan(data)
	s.ExpectLiteral(`{"type":"content_block_delta","index":`)
	index := s.Index()
	s.ExpectLiteral(`,"delta":{"type":"`)
	switch {
	case s.Literal(`text_delta","text":`):
	case s.Literal(`input_json_delta","partial_json":`):
	case s.Literal(`thinking_delta","thinking":`):
	default:
		return false
	}
	piece := s.Text(&d.scratch)
	s.Expect('}')
	s.Expect('}')

	b := d.byIndex[index]
	if !s.Done() || b == nil {
		return false
	}
	d.appendTo(b, piece)
	return true
}
