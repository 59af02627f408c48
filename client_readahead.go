package agx

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
)

// A stream is normally read in step with its reader: the provider's connection waits while the loop's body runs.
// Under Throttle.Concurrent that would be a trap. A body that made a call of its own would wait for a place that
// its own stream holds, and that stream could not end before the body did. So such a provider's streams are read to
// their end on another goroutine, which frees the place whatever the reader is doing.

const (
	// joinAfter is the number of waiting events from which deltas are joined, up to maxJoined
	// bytes each. A slow reader's backlog then takes little more memory than the reply's text.
	joinAfter = 256
	maxJoined = 4096
)

// receiver reads a provider's reply, and passes its events to an Emit.
type receiver func(context.Context, Emit) (*Response, *Error)

// readAhead runs receive on a new goroutine, and passes its events to emit on this one. It returns once both
// have finished. A panic in receive is raised again here, as an error that also holds the stack where it began.
func readAhead(ctx context.Context, emit Emit, receive receiver) (*Response, *Error) {
	ctx, cancel := context.WithCancel(ctx)
	events := &backlog{changed: make(chan struct{}, 1)}

	var res *Response
	err := &Error{Kind: KindInternal, Message: "the provider ended its goroutine"}
	var panicked error
	go func() {
		defer close(events.changed)
		defer func() {
			if value := recover(); value != nil {
				panicked = fmt.Errorf("%v\n\n%s", value, debug.Stack())
			}
		}()
		res, err = receive(ctx, events.add)
	}()

	stopAndWait := func() {
		events.abandon()
		cancel()
		for open := true; open; {
			_, open = <-events.changed
		}
	}
	defer stopAndWait() // in case the reader's own code panics
	events.deliver(emit)
	stopAndWait()

	if panicked != nil {
		panic(panicked)
	}
	return res, err
}

// backlog holds the events that have arrived and that the reader has yet to see.
type backlog struct {
	// changed has an element when there may be events to take. It is closed when no more will come.
	changed chan struct{}

	mu        sync.Mutex
	events    []Event
	abandoned bool
}

// add is an Emit that never waits.
func (b *backlog) add(ev Event) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.abandoned {
		return false
	}
	if n := len(b.events); n >= joinAfter && mayJoin(&b.events[n-1], &ev) {
		last := &b.events[n-1].Part
		last.Text += ev.Part.Text
		last.Arguments += ev.Part.Arguments
	} else {
		b.events = append(b.events, ev)
	}
	select {
	case b.changed <- struct{}{}:
	default: // the reader has yet to see an earlier signal, and will then take this event too
	}
	return true
}

func mayJoin(last, next *Event) bool {
	samePart := last.Name == next.Name && last.MsgID == next.MsgID && last.ContentIndex == next.ContentIndex &&
		last.Part.Name == next.Part.Name
	return samePart && next.Name.IsDelta() && len(last.Part.Text)+len(last.Part.Arguments) < maxJoined
}

// deliver passes on the events until no more will come, or the reader leaves.
func (b *backlog) deliver(emit Emit) {
	for range b.changed {
		for _, ev := range b.take() {
			if !emit(ev) {
				return
			}
		}
	}
}

func (b *backlog) take() []Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	events := b.events
	b.events = nil
	return events
}

func (b *backlog) abandon() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.abandoned = true
}
