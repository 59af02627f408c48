package agent

import (
	"context"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// followedTurn is what a follower has been shown of a thread's present turn.
type followedTurn struct {
	shown draft
	about EventInfo
	// draft is the id of the publisher's, and next the index of the line that is to come.
	draft string
	next  int
	// needsReset says that the reader may hold text of the turn from an earlier stream.
	needsReset bool
	// lastReply is the number of the entry that ended the turn before. A live event from before it is stale.
	lastReply int
}

func (f *follower) turnOf(id threadID) *followedTurn {
	if f.turns[id] == nil {
		about := EventInfo{Run: f.id, Live: true, Agent: id.agent, Parent: id.parent}
		f.turns[id] = &followedTurn{about: about, needsReset: f.isBack}
	}
	return f.turns[id]
}

// relayLive yields the live events in a notification, one on each line, each after the durable ones before it.
func (f *follower) relayLive(ctx context.Context, notification string) {
	for text := range strings.Lines(notification) {
		line := jsonx.Value(strings.TrimSpace(text))
		var ev Event
		if err := ev.UnmarshalJSON(line.Without(keyDraft, keyIndex)); err != nil {
			continue // live events are only for display
		}
		if ev.Sequence > f.after {
			f.catchUp(ctx)
		}
		t := f.turnOf(ev.threadID())
		if ev.Sequence >= max(t.lastReply, f.resumed) {
			f.relayLine(t, ev, line.Get(keyDraft).Text(), line.Get(keyIndex).Count())
		}
	}
}

// relayLine yields an event only if it is the next of its draft.
func (f *follower) relayLine(t *followedTurn, ev Event, draft string, index int) {
	switch {
	case draft == "": // an older version numbers none
	case draft != t.draft && index == 0:
		if ev.Name != agx.StreamReset {
			f.sendRest(t, nil) // the reset may have been missed
		}
		t.draft = draft
		t.next = 1
		f.asksLeft = 0
	case draft == t.draft && index == t.next:
		t.next++
	default:
		f.isBehind = f.isBehind || draft != t.draft || index > t.next
		return
	}
	t.about.Inner = ev.Inner
	f.sendLive(t, ev.Event)
}

// askIfBehind has the run's publisher send the text so far again.
func (f *follower) askIfBehind(ctx context.Context) {
	if f.isBehind && time.Since(f.asked) >= replayEvery {
		f.isBehind = false
		f.asked = time.Now()
		f.runner.db().Publish(ctx, replayTopic(f.id), "")
	}
}

// finishDrafts comes before an entry is yielded. It completes the text of a reply, whose last deltas may still be on
// their way, and withdraws text that will have no reply.
func (f *follower) finishDrafts(e *entry) {
	switch {
	case e.Type == entryModelReplied || (e.Type == entryModelFailed && !e.Late):
		t := f.turnOf(e.threadID())
		wasStreamed := f.isLive && f.row.Managed && !e.Inner
		if t.shown.isOpen || wasStreamed {
			f.sendRest(t, e.Message)
		}
		*t = followedTurn{about: t.about, lastReply: f.after + 1}
	case e.Type == entryResumed || e.Type == entryEnded:
		for _, t := range f.turns {
			f.sendRest(t, nil)
		}
		clear(f.turns)
		f.isBack = false
		f.resumed = f.after + 1
	}
}

func (f *follower) sendRest(t *followedTurn, reply *agx.Message) {
	for _, inner := range t.shown.rest(reply) {
		f.sendLive(t, inner)
	}
}

func (f *follower) sendLive(t *followedTurn, inner agx.Event) {
	ev := Event{EventInfo: t.about}
	ev.Sequence = f.after
	if t.needsReset {
		t.needsReset = false
		ev.Event = agx.Event{Name: agx.StreamReset, MsgID: inner.MsgID, Role: agx.RoleAssistant}
		f.send(ev)
	}
	t.shown.add(inner)
	ev.Event = inner
	f.send(ev)
}
