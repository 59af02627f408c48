package httpapi

import (
	"context"
	"errors"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"time"
)

// maxKeptBuffer bounds the buffer that a stream keeps between events. One large event must not make each of thousands
// of streams hold that much to its end.
const maxKeptBuffer = 4096

// Stream writes server-sent events. It is safe for concurrent use.
//
// It flushes each event at once, and queues none. So a slow reader slows only its own source, and takes no memory,
// and one that has stalled is dropped when a write passes its deadline.
//
// The status is sent with the first bytes and no sooner. Until then a request that fails can still be answered with an
// ordinary error: see Withdraw.
//
// A proxy closes a connection that is silent for long, so a timer sends comments as heartbeats. It runs on a goroutine
// of its own, which exists only during a heartbeat. Hence the mutex, and hence Close: a ResponseWriter must not be
// used once its handler has returned.
type Stream struct {
	exchange *Exchange
	opts     StreamOptions

	mu     sync.Mutex
	timer  *time.Timer
	buffer []byte
	begun  bool
	// closed says that nothing more may be written, because the handler is done or a write has failed.
	closed bool
}

// StreamOptions changes a stream's heartbeats. Both functions may be nil. They are called on the timer's goroutine,
// with no lock held, so they may use the stream. Close does not wait for them, but they can write nothing after it.
type StreamOptions struct {
	// BeforeHeartbeat is called before each.
	BeforeHeartbeat func()
	// Heartbeat is called in place of sending a comment.
	Heartbeat func()
}

// OpenStream starts the heartbeats, and sends nothing yet. The caller must close the stream before it returns.
func (x *Exchange) OpenStream(opts StreamOptions) *Stream {
	s := &Stream{exchange: x, opts: opts}
	s.mu.Lock() // the timer may fire before it is stored
	defer s.mu.Unlock()
	s.timer = s.AfterFunc(x.Front.Heartbeat, "sending a heartbeat", s.heartbeat)
	return s
}

// UntilDrain returns the context of a stream that may last for days, and so must end when the server drains. The
// caller must cancel it.
func (x *Exchange) UntilDrain() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(x.Ctx)
	stopWatching := context.AfterFunc(x.Front.draining, cancel)
	return ctx, func() {
		stopWatching()
		cancel()
	}
}

// AfterFunc is [time.AfterFunc] for a function that writes to the stream. If that panics, the stream is closed, and
// the log says what it was doing.
func (s *Stream) AfterFunc(wait time.Duration, doing string, write func()) *time.Timer {
	return time.AfterFunc(wait, func() {
		// Nothing else recovers on this goroutine, so a panic in a middleware's ResponseWriter would end the process.
		defer func() {
			if value := recover(); value != nil {
				s.Close()
				s.exchange.LogError(doing, &panicError{value: value, stack: string(debug.Stack())})
			}
		}()
		write()
	})
}

// heartbeat sends one, and sets the timer for the next.
func (s *Stream) heartbeat() {
	if s.opts.BeforeHeartbeat != nil {
		s.opts.BeforeHeartbeat()
	}
	if s.opts.Heartbeat != nil {
		s.opts.Heartbeat()
	} else {
		s.SendComment()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.timer.Reset(s.exchange.Front.Heartbeat)
	}
}

// SendComment writes a line that readers ignore, and reports whether the reader is still there.
func (s *Stream) SendComment() bool { return s.Write([]byte(": alive\n\n")) }

// Write sends text that is already in the form of whole events, and reports whether the reader is still there. It does
// not keep the text.
func (s *Stream) Write(text []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.write(text)
}

// NoID is for an event from which a reader cannot resume.
const NoID = 0

// Send writes an event, whose data must be one line, and reports whether the reader is still there.
func (s *Stream) Send(id int, data []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()

	text := s.buffer[:0]
	if id > NoID {
		text = append(text, "id: "...)
		text = strconv.AppendInt(text, int64(id), 10)
		text = append(text, '\n')
	}
	text = append(text, "data: "...)
	text = append(text, data...)
	text = append(text, "\n\n"...)

	if len(text) < maxKeptBuffer {
		s.buffer = text
	}
	return s.write(text)
}

// write sends text at once, and closes the stream if it cannot. The caller holds the mutex.
func (s *Stream) write(text []byte) bool {
	if s.closed {
		return false
	}
	if !s.begun {
		s.begin()
	}

	err := s.exchange.write(text)
	if err == nil {
		err = s.flush()
	}
	if err != nil {
		s.closed = true
		return false
	}

	s.exchange.setWriteDeadline(time.Time{}) // on HTTP/2 a deadline ends even a stream that is not writing
	return true
}

// begin sets the headers, which the first write sends.
func (s *Stream) begin() {
	s.begun = true
	s.exchange.status = http.StatusOK

	header := s.exchange.W.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-cache")
	header.Set("X-Accel-Buffering", "no") // or nginx would hold the events back
}

func (s *Stream) flush() error {
	err := http.NewResponseController(s.exchange.W).Flush()
	if errors.Is(err, http.ErrNotSupported) {
		s.exchange.Front.warnOfBuffering()
		return nil // late events are better than none
	}
	return err
}

// Withdraw closes the stream if it has sent nothing, and reports whether it did. The caller may then send another
// reply. The test and the closing are one step, so that no heartbeat can come between them.
func (s *Stream) Withdraw() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun {
		return false
	}
	s.closed = true
	return true
}

// Close stops the heartbeats, and waits for any write in progress. It may be called more than once.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer.Stop()
	s.closed = true
}
