package server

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

// stream writes server-sent events.
//
// It flushes each event at once, and queues none. So a slow reader slows only its own source, and takes no memory,
// and one that has stalled is dropped when a write passes its deadline.
//
// The status is sent with the first bytes and no sooner. Until then a request that fails can still be answered with an
// ordinary error: see withdraw.
//
// A proxy closes a connection that is silent for long, so a timer sends comments as heartbeats. It runs on a goroutine
// of its own, which exists only during a heartbeat. Hence the mutex, and hence close: a ResponseWriter must not be
// used once its handler has returned.
type stream struct {
	request *httpRequest
	// beforeHeartbeat is called on the timer's goroutine. It may be nil.
	beforeHeartbeat func()

	mu     sync.Mutex
	timer  *time.Timer
	buffer []byte
	begun  bool
	// closed says that nothing more may be written, because the handler is done or a write has failed.
	closed bool
}

// openStream starts the heartbeats, and sends nothing yet. The caller must close the stream before it returns.
func (h *httpRequest) openStream(beforeHeartbeat func()) *stream {
	s := &stream{request: h, beforeHeartbeat: beforeHeartbeat}
	s.mu.Lock() // the timer may fire before it is stored
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(h.server.opts.Heartbeat, s.heartbeat)
	return s
}

// untilDrain returns the context of a stream that may last for days, and so must end when the server drains.
func (h *httpRequest) untilDrain() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(h.ctx)
	stopWatching := context.AfterFunc(h.server.draining, cancel)
	return ctx, func() {
		stopWatching()
		cancel()
	}
}

// heartbeat sends one, and sets the timer for the next.
func (s *stream) heartbeat() {
	// Nothing else recovers on this goroutine, so a panic in a middleware's ResponseWriter would end the process.
	defer func() {
		if value := recover(); value != nil {
			s.close()
			s.request.logError("sending a heartbeat", &panicError{value: value, stack: string(debug.Stack())})
		}
	}()

	if s.beforeHeartbeat != nil {
		s.beforeHeartbeat()
	}
	s.sendComment()

	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.timer.Reset(s.request.server.opts.Heartbeat)
	}
}

// sendComment writes a line that readers ignore, and reports whether the reader is still there.
func (s *stream) sendComment() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.write([]byte(": alive\n\n"))
}

// noID is for an event from which a reader cannot resume.
const noID = 0

// send writes an event, whose data must be one line, and reports whether the reader is still there.
func (s *stream) send(id int, data []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()

	text := s.buffer[:0]
	if id > noID {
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
func (s *stream) write(text []byte) bool {
	if s.closed {
		return false
	}
	if !s.begun {
		s.begin()
	}

	err := s.request.write(text)
	if err == nil {
		err = s.flush()
	}
	if err != nil {
		s.closed = true
		return false
	}

	s.request.setWriteDeadline(time.Time{}) // on HTTP/2 a deadline ends even a stream that is not writing
	return true
}

// begin sets the headers, which the first write sends.
func (s *stream) begin() {
	s.begun = true
	s.request.status = http.StatusOK

	header := s.request.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-cache")
	header.Set("X-Accel-Buffering", "no") // or nginx would hold the events back
}

func (s *stream) flush() error {
	err := http.NewResponseController(s.request.w).Flush()
	if errors.Is(err, http.ErrNotSupported) {
		s.request.server.warnOfBuffering()
		return nil // late events are better than none
	}
	return err
}

// withdraw closes the stream if it has sent nothing, and reports whether it did. The caller may then send another
// reply. The test and the closing are one step, so that no heartbeat can come between them.
func (s *stream) withdraw() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun {
		return false
	}
	s.closed = true
	return true
}

// close stops the heartbeats, and waits for any write in progress. It may be called more than once.
func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer.Stop()
	s.closed = true
}
