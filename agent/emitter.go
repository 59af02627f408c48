package agent

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

const (
	// publishEvery is how long live events gather before they go to other processes.
	publishEvery = 40 * time.Millisecond
	// maxPending bounds them while the database is slow. The durable reply has all the text.
	maxPending = 1024
	// maxPiece keeps a delta, however it is escaped, within one notification.
	maxPiece = 1000
)

// emitter passes a driver's events to its caller, and the live ones of a worker's run to Runner.Events.
type emitter struct {
	db      *storage.DB
	run     string
	publish bool
	onEvent func(Event)

	mu       sync.Mutex
	sequence int
	pending  []Event
	sending  sync.WaitGroup
	busy     bool
}

func newEmitter(db *storage.DB, row *storage.Run, onEvent func(Event)) *emitter {
	return &emitter{db: db, run: row.ID, publish: row.Managed, onEvent: onEvent}
}

func (em *emitter) durable(e *entry, sequence int) {
	em.mu.Lock()
	defer em.mu.Unlock()
	if em.sequence = sequence; em.onEvent != nil {
		em.onEvent(e.event(em.run, sequence))
	}
}

// live returns the callback for one model call's stream, or nil when nobody could be listening.
func (em *emitter) live(m *member) func(agx.Event) {
	if em.onEvent == nil && !em.publish {
		return nil
	}
	type routing struct {
		arguments agx.Draft
		shown     int
	}
	routes := map[int]*routing{}
	return func(ev agx.Event) {
		if ev.Name == agx.StreamReset {
			clear(routes)
		} else if !ev.Name.IsDelta() && ev.Name != agx.StreamStarted {
			return
		}
		if em.send(m.name, ev); !m.supervises || ev.Name != agx.ToolCallDelta || ev.Part.Name != routeName {
			return
		}
		if routes[ev.ContentIndex] == nil {
			routes[ev.ContentIndex] = new(routing)
		}
		r := routes[ev.ContentIndex]
		r.arguments.Add(ev.Part.Arguments)
		if text := r.arguments.Root().Get("message_to_human").Text(); len(text) > r.shown {
			ev.Name, ev.Part, r.shown = RouteMessageDelta, agx.Part{Type: agx.PartText, Text: text[r.shown:]}, len(text)
			em.send(m.name, ev)
		}
	}
}

func (em *emitter) send(agent string, inner agx.Event) {
	em.mu.Lock()
	defer em.mu.Unlock()
	ev := Event{inner, EventInfo{Run: em.run, Sequence: em.sequence, Live: true, Agent: agent}}
	if em.onEvent != nil {
		em.onEvent(ev)
	}
	if !em.publish || len(em.pending) >= maxPending {
		return
	}
	for _, piece := range split(ev) {
		if last := len(em.pending) - 1; last < 0 || !joinDelta(&em.pending[last], piece) {
			em.pending = append(em.pending, piece)
		}
	}
	if !em.busy {
		em.busy = true
		em.sending.Go(em.flush)
	}
}

func split(ev Event) []Event {
	var pieces []Event
	for _, text := range [...]*string{&ev.Part.Text, &ev.Part.Arguments} {
		for rest := *text; len(rest) > maxPiece; *text = rest {
			end := maxPiece
			for end > maxPiece-4 && rest[end]&0xC0 == 0x80 { // not inside a character
				end--
			}
			*text, rest = rest[:end], rest[end:]
			pieces = append(pieces, ev)
		}
	}
	return append(pieces, ev)
}

func joinDelta(last *Event, next Event) bool {
	a, b := &last.Part, &next.Part
	if !next.Name.IsDelta() || last.Name != next.Name || last.MsgID != next.MsgID || last.ContentIndex != next.ContentIndex ||
		len(a.Text)+len(a.Arguments)+len(b.Text)+len(b.Arguments) > maxPiece {
		return false
	}
	a.Text, a.Arguments = a.Text+b.Text, a.Arguments+b.Arguments
	return true
}

func (em *emitter) flush() {
	for {
		em.mu.Lock()
		batch := em.pending
		em.pending, em.busy = nil, len(batch) > 0
		em.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		var news strings.Builder
		for _, ev := range batch {
			line, _ := ev.MarshalJSON() // a delta always encodes
			if news.Len()+len(line) >= storage.MaxNotification {
				em.db.Publish(ctx, topic(em.run), news.String())
				news.Reset()
			}
			news.WriteString(string(line) + "\n")
		}
		em.db.Publish(ctx, topic(em.run), news.String())
		cancel()
		time.Sleep(publishEvery)
	}
}

func (em *emitter) close() { em.sending.Wait() }
