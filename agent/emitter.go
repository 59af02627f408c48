package agent

import (
	"context"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// emitter passes a driver's events to its caller's OnEvent, one at a time. For a managed run, whose readers
// are elsewhere, it also publishes the live ones. They read the durable ones from the journal.
type emitter struct {
	runID  string
	panics *panics
	// publisher is nil unless the run is managed.
	publisher *publisher

	mu sync.Mutex
	// onEvent is nil if there is none, or once it has panicked.
	onEvent func(Event)
	// sequence is the number of the last durable event.
	sequence int
}

func newEmitter(db *storage.DB, row *storage.Run, onEvent func(Event), panics *panics) *emitter {
	em := &emitter{runID: row.ID, panics: panics, onEvent: onEvent}
	if row.Managed {
		em.publisher = newPublisher(db, row.ID)
	}
	return em
}

// close waits until the live events have been published.
func (em *emitter) close() {
	if em.publisher != nil {
		em.publisher.close()
	}
}

// deliver calls OnEvent. The caller holds the lock.
func (em *emitter) deliver(ev Event) {
	if em.onEvent == nil {
		return
	}
	returned := em.panics.guard("OnEvent", func() { em.onEvent(ev) })
	if !returned {
		em.onEvent = nil
	}
}

func (em *emitter) sendDurable(e *entry, sequence int) {
	em.mu.Lock()
	defer em.mu.Unlock()
	em.sequence = sequence
	if em.onEvent != nil {
		em.deliver(e.event(em.runID, sequence))
	}
}

// catchUp delivers the last events of a run that was ended outside the driver's loop. It ends even
// if the run has been resumed meanwhile, since it stops at the first ending.
func (em *emitter) catchUp(ctx context.Context, runner *Runner) {
	em.mu.Lock()
	defer em.mu.Unlock()
	if em.onEvent == nil {
		return
	}
	for ev, err := range runner.Events(ctx, em.runID, em.sequence) {
		if err != nil {
			return
		}
		em.deliver(ev)
		if ev.Name == RunEnded {
			return
		}
	}
}

// liveTurn sends the live events of one turn of an agent's.
type liveTurn struct {
	emitter    *emitter
	about      EventInfo
	supervises bool
	// isHeard says that someone could be listening.
	isHeard bool
	shown   draft
	notes   routeNotes
}

func (em *emitter) beginTurn(id threadID, supervises, isToUser bool) *liveTurn {
	em.mu.Lock()
	defer em.mu.Unlock()
	return &liveTurn{
		emitter:    em,
		about:      EventInfo{Run: em.runID, Live: true, Agent: id.agent, Parent: id.parent, Inner: !isToUser},
		supervises: supervises,
		isHeard:    em.onEvent != nil || em.publisher != nil,
	}
}

// callback returns the one for the turn's stream. It is nil when nobody could be listening, so that the reply is not
// streamed.
func (t *liveTurn) callback() func(agx.Event) {
	if !t.isHeard {
		return nil
	}
	t.notes = routeNotes{}
	return t.relay
}

func (t *liveTurn) relay(ev agx.Event) {
	if ev.Name == agx.StreamReset {
		clear(t.notes)
	}
	if ev.Name.IsDelta() || ev.Name == agx.StreamStarted || ev.Name == agx.StreamReset {
		t.send(ev)
	}
	if !t.supervises || ev.Name != agx.ToolCallDelta || ev.Part.Name != routeName {
		return
	}
	if text := t.notes.add(ev); text != "" {
		ev.Name = RouteMessageDelta
		ev.Part = agx.Part{Type: agx.PartText, Text: text}
		t.send(ev)
	}
}

func (t *liveTurn) send(inner agx.Event) {
	em := t.emitter
	em.mu.Lock()
	defer em.mu.Unlock()
	t.shown.add(inner)
	ev := Event{Event: inner, EventInfo: t.about}
	ev.Sequence = em.sequence
	em.deliver(ev)
	if em.publisher != nil {
		em.publisher.add(ev)
	}
}

// finish makes the deltas add up to the reply, which is nil if there is none. It comes before that is committed, after
// which they are stale.
func (t *liveTurn) finish(reply *agx.Message) {
	if !t.isHeard {
		return
	}
	for _, ev := range t.shown.rest(reply) {
		t.send(ev)
	}
	if p := t.emitter.publisher; p != nil {
		p.endTurn(t.about.threadID())
	}
}

// routeNotes picks message_to_human out of the arguments of a supervisor's routes, as they arrive.
// Its key is the index of the route's part.
type routeNotes map[int]*routeNote

type routeNote struct {
	arguments agx.Draft
	// shown is how many bytes of the message have been sent.
	shown int
}

// add reads a delta of the arguments, and returns what it adds to the message.
func (notes routeNotes) add(delta agx.Event) string {
	note := notes[delta.ContentIndex]
	if note == nil {
		note = new(routeNote)
		notes[delta.ContentIndex] = note
	}
	note.arguments.Add(delta.Part.Arguments)
	text := note.arguments.Root().Get("message_to_human").Text()
	if len(text) <= note.shown {
		return ""
	}
	added := text[note.shown:]
	note.shown = len(text)
	return added
}
