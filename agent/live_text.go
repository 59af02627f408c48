package agent

import (
	"strings"

	"github.com/agx-framework/agx"
)

// draft is what a reader has been shown of one reply. The deltas of text since the last reset always add up to the
// reply's, though it was held back, a hook changed it, or some were lost on the way.
type draft struct {
	isOpen bool
	msgID  string
	text   strings.Builder
}

func (d *draft) add(ev agx.Event) {
	d.isOpen = true
	d.msgID = ev.MsgID
	switch ev.Name {
	case agx.StreamReset:
		d.text.Reset()
	case agx.TextDelta, agx.JSONDelta:
		d.text.WriteString(ev.Part.Text)
	}
}

var deltaOf = map[agx.PartType]agx.EventName{agx.PartText: agx.TextDelta, agx.PartJSON: agx.JSONDelta}

// rest returns the events that turn the draft into a reply, or that withdraw it if that is nil.
func (d *draft) rest(reply *agx.Message) (events []agx.Event) {
	shown := d.text.String()
	if shown != "" && (reply == nil || !strings.HasPrefix(reply.Text(), shown)) {
		events = append(events, agx.Event{Name: agx.StreamReset, MsgID: d.msgID, Role: agx.RoleAssistant})
		shown = ""
	}
	if reply == nil {
		return events
	}
	if !d.isOpen && reply.Text() != "" {
		events = append(events, agx.Event{Name: agx.StreamStarted, MsgID: reply.ID, Role: reply.Role})
	}

	skip := len(shown)
	for i, part := range reply.Content {
		name := deltaOf[part.Type]
		if name == "" {
			continue
		}
		text := part.Text[min(skip, len(part.Text)):]
		skip -= len(part.Text) - len(text)
		if text != "" {
			delta := agx.Event{Name: name, MsgID: reply.ID, Role: reply.Role, ContentIndex: i}
			delta.Part = agx.Part{Type: part.Type, Text: text}
			events = append(events, delta)
		}
	}
	return events
}
