package agent

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	// publishEvery is how long live events gather before they go out together.
	publishEvery   = 40 * time.Millisecond
	publishTimeout = 2 * time.Second
	// maxPending bounds them while the database is slow. The durable reply has all the text.
	maxPending = 1024
	// maxPiece is the bytes of text that keep a delta, however it is escaped, within one notification.
	maxPiece = 1000
)

// publisher sends a run's live events to its followers in any process, as notifications with an event on each line.
// It never holds up the stream that they come from: a goroutine does the sending, for as long as there is any.
type publisher struct {
	db    *storage.DB
	runID string

	// inOrder is held while sending.
	inOrder sync.Mutex

	mu      sync.Mutex
	pending []Event
	// sending says that the goroutine is running.
	sending   bool
	goroutine sync.WaitGroup
}

func (p *publisher) add(ev Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.pending) >= maxPending {
		return
	}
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
		p.goroutine.Go(p.sendAll)
	}
}

func (p *publisher) wait() { p.goroutine.Wait() }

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
	if len(batch) > 0 {
		p.send(batch)
	}
}

func (p *publisher) send(batch []Event) {
	ctx, cancel := context.WithTimeout(context.Background(), publishTimeout)
	defer cancel()
	topic := durable.Topic(p.runID)
	var notification strings.Builder
	for _, ev := range batch {
		line, _ := ev.MarshalJSON() // a delta always encodes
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
	return samePart && next.Name.IsDelta() && size <= maxPiece
}
