package gateway

import (
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
)

// teller makes one text of what a team says to its user, with a paragraph for each turn. What agents tell each other,
// their reasoning and their tools' work are the operator's, and are left out.
type teller struct {
	out *reply
	// streams says that the client gets the turns as they come. Otherwise it gets only the last.
	streams bool
	said    strings.Builder
	// draft is the turn that is being made, and shown how much of it the client has. A draft may begin again, but
	// nothing that the client has can be withdrawn.
	draft strings.Builder
	shown string
	// last is the latest turn that was told whole.
	last string
}

func (t *teller) hear(ev *agent.Event) {
	if ev.Name == agent.MessageRefused { // nothing else would tell the user that no agent has read it
		t.tellWhole("It was not delivered: " + ev.Detail)
	}
	if !t.streams || ev.Inner || ev.Parent != "" {
		return
	}
	switch ev.Name {
	case agx.StreamStarted, agx.StreamReset, agent.RunResumed:
		t.draft.Reset()
	case agx.TextDelta, agx.JSONDelta, agent.RouteMessageDelta:
		t.draft.WriteString(ev.Part.Text)
		t.show(t.draft.String())
	case agent.ModelReplied:
		if ev.Response != nil {
			t.tellWhole(ev.Response.Text())
		}
	case agent.RouteStarted:
		if ev.Route != nil {
			t.tellWhole(ev.Route.MessageToHuman)
		}
	}
}

// show sends what the client lacks of the turn so far.
func (t *teller) show(turn string) {
	if strings.HasPrefix(t.shown, turn) {
		return
	}
	rest, continues := strings.CutPrefix(turn, t.shown)
	if (t.shown == "" || !continues) && t.said.Len() > 0 {
		rest = "\n\n" + rest
	}
	t.shown = turn
	t.said.WriteString(rest)
	if t.streams {
		t.out.add(&agx.Event{Name: agx.TextDelta, Part: agx.Part{Type: agx.PartText, Text: rest}})
	}
}

// tellWhole ends a turn, which may have no words.
func (t *teller) tellWhole(turn string) {
	if turn == "" {
		return
	}
	t.show(turn)
	t.draft.Reset()
	t.shown = ""
	t.last = turn
}

// tellLast is tellWhole for a turn that the client may just have had.
func (t *teller) tellLast(turn string) {
	if turn != t.last {
		t.tellWhole(turn)
	}
}
