package agent

import (
	"strings"

	"github.com/agx-framework/agx"
)

// liveText holds what a follower has been shown of each agent's present turn. A follower may read a reply from the
// journal while its last deltas are still on their way, and it then makes them up from the reply.
type liveText map[string]*liveTurn

type liveTurn struct {
	// last is the turn's latest event, and parts maps a part's index to its text so far.
	last  Event
	parts map[int]*strings.Builder
}

func (shown liveText) add(ev Event) {
	turn := shown[ev.Agent]
	if turn == nil || ev.Name == agx.StreamReset || ev.MsgID != turn.last.MsgID {
		turn = &liveTurn{parts: map[int]*strings.Builder{}}
		shown[ev.Agent] = turn
	}
	turn.last = ev
	if ev.Name != agx.TextDelta && ev.Name != agx.JSONDelta {
		return
	}
	if turn.parts[ev.ContentIndex] == nil {
		turn.parts[ev.ContentIndex] = new(strings.Builder)
	}
	turn.parts[ev.ContentIndex].WriteString(ev.Part.Text)
}

var deltaOf = map[agx.PartType]agx.EventName{agx.PartText: agx.TextDelta, agx.PartJSON: agx.JSONDelta}

// finish ends an agent's turn, and returns the deltas that complete the text of its reply, which may be nil.
func (shown liveText) finish(agent string, reply *agx.Message) []Event {
	turn := shown[agent]
	delete(shown, agent)
	if turn == nil || reply == nil || reply.ID != turn.last.MsgID {
		return nil
	}

	var deltas []Event
	for i, part := range reply.Content {
		soFar := ""
		if text := turn.parts[i]; text != nil {
			soFar = text.String()
		}
		rest, continues := strings.CutPrefix(part.Text, soFar)
		if name := deltaOf[part.Type]; name != "" && continues && rest != "" {
			delta := agx.Event{Name: name, MsgID: reply.ID, Role: reply.Role, ContentIndex: i}
			delta.Part = agx.Part{Type: part.Type, Text: rest}
			deltas = append(deltas, Event{Event: delta, EventInfo: turn.last.EventInfo})
		}
	}
	return deltas
}
