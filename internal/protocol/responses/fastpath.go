package responses

import (
	"bytes"

	"github.com/agx-framework/agx/internal/jsonx"
)

// The keys of a delta event, as jsonx.Seen numbers them.
const (
	typeKey = iota
	outputIndexKey
	sectionKey
	deltaKey
)

// TryFastPath reads a delta event in one pass, with its keys in any order.
func (d *decoder) TryFastPath(data []byte) bool {
	var event delta
	var seen jsonx.Seen
	s := jsonx.Scan(data)
	for key := range s.Keys() {
		switch string(key) {
		case "type":
			name, hasPrefix := bytes.CutPrefix(s.Word(), []byte(eventPrefix))
			event.kind = deltaKindOf(name)
			if !hasPrefix || event.kind == noDelta {
				return false
			}
			seen.Once(&s, typeKey)
		case "output_index":
			event.outputIndex = s.Index()
			seen.Once(&s, outputIndexKey)
		case "content_index", "summary_index":
			event.section = s.Index()
			seen.Once(&s, sectionKey)
		case "delta":
			event.piece = s.Text(&d.scratch)
			seen.Once(&s, deltaKey)
		default:
			s.Skip()
		}
	}
	if event.kind == noDelta || !s.Done() {
		return false
	}
	d.readDelta(event)
	return true
}
