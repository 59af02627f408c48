package agent

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	// publishEvery is how long live events gather before they go out together.
	publishEvery   = 40 * time.Millisecond
	publishTimeout = 2 * time.Second
	// replayEvery bounds how often the text so far is sent again, however many followers ask.
	replayEvery = 100 * time.Millisecond
	// maxPiece is the bytes of text that keep a delta, however it is escaped, within one notification.
	maxPiece = 1000
)

// replayTopic is notified by a follower that has joined late, or has missed a live event.
func replayTopic(runID string) string { return "replay:" + runID }

// publisher sends a run's live events to its followers in any process, as notifications with an event on each line.
// It never holds up the stream that they come from: a goroutine does the sending, for as long as there is any.
//
// A notification may be lost, and a follower may join at any time. So the events of each draft are numbered, and are
// kept until its turn ends. A follower that finds one missing asks, and all of them are sent again.
type publisher struct {
	db    *storage.DB
	runID string

	// inOrder is held while sending, and guards drafts.
	inOrder sync.Mutex
	drafts  map[threadID]*sentDraft

	mu      sync.Mutex
	pending []Event
	// sending says that the goroutine is running.
	sending    bool
	goroutines sync.WaitGroup
	closed     chan struct{}
}

// sentDraft holds the lines of a reply since its stream last started or was reset.
type sentDraft struct {
	id    string
	lines []jsonx.Value
}

// The keys that a line has beside those of its event.
const (
	keyDraft = "draft"
	keyIndex = "draft_index"
)

func newPublisher(db *storage.DB, runID string) *publisher {
	p := &publisher{db: db, runID: runID, drafts: map[threadID]*sentDraft{}, closed: make(chan struct{})}
	requests, unsubscribe := db.Subscribe(replayTopic(runID), 1)
	p.goroutines.Go(func() {
		defer unsubscribe()
		p.serveReplays(requests)
	})
	return p
}

func (p *publisher) serveReplays(requests <-chan string) {
	for {
		select {
		case <-p.closed:
			return
		case <-requests:
			p.replay()
		}
		select {
		case <-p.closed:
		case <-time.After(replayEvery):
		}
	}
}

func (p *publisher) replay() {
	p.inOrder.Lock()
	defer p.inOrder.Unlock()
	for _, d := range p.drafts {
		p.send(d.lines)
	}
}

func (p *publisher) add(ev Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, piece := range splitDelta(ev) {
		if n := len(p.pending); n > 0 && mayJoin(&p.pending[n-1], &piece) {
			p.pending[n-1].Part.Text += piece.Part.Text
			p.pending[n-1].Part.Arguments += piece.Part.Arguments
		} else {
			p.pending = append(p.pending, piece)
		}
	}
	if !p.sending {
		p.sending = true
		p.goroutines.Go(p.sendAll)
	}
}

// endTurn returns once a thread's events have been sent, and forgets them.
func (p *publisher) endTurn(id threadID) {
	p.flush()
	p.inOrder.Lock()
	defer p.inOrder.Unlock()
	delete(p.drafts, id)
}

// close returns once all the events have been sent.
func (p *publisher) close() {
	close(p.closed)
	p.goroutines.Wait()
}

func (p *publisher) sendAll() {
	for p.goesOn() {
		p.flush()
		time.Sleep(publishEvery)
	}
}

// goesOn reports whether any events are pending. If none are, it notes that the goroutine is about to end.
func (p *publisher) goesOn() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sending = len(p.pending) > 0
	return p.sending
}

// flush returns once all the events so far have been sent.
func (p *publisher) flush() {
	p.inOrder.Lock()
	defer p.inOrder.Unlock()

	p.mu.Lock()
	batch := p.pending
	p.pending = nil
	p.mu.Unlock()

	lines := make([]jsonx.Value, len(batch))
	for i, ev := range batch {
		lines[i] = p.number(ev)
	}
	if len(lines) > 0 {
		p.send(lines)
	}
}

// number returns an event's line, and keeps it with its draft.
func (p *publisher) number(ev Event) jsonx.Value {
	id := ev.threadID()
	d := p.drafts[id]
	if d == nil || ev.Name == agx.StreamStarted || ev.Name == agx.StreamReset {
		d = &sentDraft{id: ids.UUID()}
		p.drafts[id] = d
	}
	text, _ := ev.MarshalJSON() // a delta always encodes
	line := jsonx.Value(text).With(keyDraft, jsonx.Quote(d.id)).With(keyIndex, jsonx.Value(strconv.Itoa(len(d.lines))))
	d.lines = append(d.lines, line)
	return line
}

func (p *publisher) send(lines []jsonx.Value) {
	ctx, cancel := context.WithTimeout(context.Background(), publishTimeout)
	defer cancel()
	topic := durable.Topic(p.runID)
	var notification strings.Builder
	for _, line := range lines {
		if notification.Len()+len(line) >= storage.MaxNotification {
			p.db.Publish(ctx, topic, notification.String())
			notification.Reset()
		}
		notification.Write(line)
		notification.WriteByte('\n')
	}
	p.db.Publish(ctx, topic, notification.String())
}

// splitDelta returns an event as several, if its text or its arguments are longer than maxPiece.
func splitDelta(ev Event) []Event {
	var pieces []Event
	for len(ev.Part.Text) > maxPiece {
		piece := ev
		piece.Part.Text, ev.Part.Text = cutPiece(ev.Part.Text)
		pieces = append(pieces, piece)
	}
	for len(ev.Part.Arguments) > maxPiece {
		piece := ev
		piece.Part.Arguments, ev.Part.Arguments = cutPiece(ev.Part.Arguments)
		pieces = append(pieces, piece)
	}
	return append(pieces, ev)
}

func cutPiece(text string) (piece, rest string) {
	piece = textx.Head(text, maxPiece)
	return piece, text[len(piece):]
}

func mayJoin(last, next *Event) bool {
	samePart := last.Name == next.Name && last.MsgID == next.MsgID && last.ContentIndex == next.ContentIndex
	size := len(last.Part.Text) + len(last.Part.Arguments) + len(next.Part.Text) + len(next.Part.Arguments)
	sameThread := last.Agent == next.Agent && last.Parent == next.Parent
	return sameThread && samePart && next.Name.IsDelta() && size <= maxPiece
}
