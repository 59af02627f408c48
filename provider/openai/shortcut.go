package openai

import "github.com/agx-framework/agx/internal/jsonx"

// Shortcut reads a delta event in one pass. Anything unusual goes to Event.
func (d *decoder) Shortcut(data []byte) bool {
	var (
		c                  channel
		outputIndex, index int
		piece              []byte
		seen               jsonx.Seen
	)
	s := jsonx.Scan(data)
	for key := range s.Keys() {
		switch string(key) {
		case "type":
			const prefix = "response."
			if kind := s.Word(); len(kind) > len(prefix) && string(kind[:len(prefix)]) == prefix {
				c = deltaChannel(kind[len(prefix):])
			}
			if c == 0 {
				return false
			}
			seen.Once(&s, 0)
		case "output_index":
			outputIndex = s.Index()
			seen.Once(&s, 1)
		case "content_index", "summary_index":
			index = s.Index()
			seen.Once(&s, 2)
		case "delta":
			piece = s.Text(&d.scratch)
			seen.Once(&s, 3)
		default:
			s.Skip()
		}
	}
	if c == 0 || !s.Done() {
		return false
	}
	d.readDelta(c, outputIndex, index, piece)
	return true
}
