package claude

import (
	"github.com/agx-framework/agx/internal/jsonx"
)

// Shortcut reads a delta in the exact spelling that Anthropic's servers use,
// which is nearly every event of a stream. Any other goes to Event.
func (d *decoder) Shortcut(data []byte) bool {
	s := jsonx.Scan(data)
	if !s.Literal(`{"type":"content_block_delta","index":`) {
		return false
	}
	b := d.blocks[s.Index()]
	if b == nil || !s.Literal(`,"delta":{"type":"`) ||
		!s.Literal(`text_delta","text":`) && !s.Literal(`input_json_delta","partial_json":`) && !s.Literal(`thinking_delta","thinking":`) {
		return false
	}
	piece := s.Text(&d.scratch)
	// The servers pad an event with spaces before its last brace.
	if s.Peek(); !s.Literal("}") || s.Peek() != '}' || !s.Literal("}") || !s.Done() {
		return false
	}
	d.append(b, piece)
	return true
}
