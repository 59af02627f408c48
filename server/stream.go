package server

import (
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// stream writes server-sent events. It holds none back and queues none, so a
// slow reader slows only its own source, and a stuck one is dropped.
type stream struct {
	x       *exchange
	control *http.ResponseController

	mu            sync.Mutex
	heartbeat     *time.Timer
	begun, closed bool
	buf           []byte
}

// openStream starts the heartbeats, and calls each before every one. The status is sent with the first bytes.
func (x *exchange) openStream(each func()) *stream {
	s := &stream{x: x, control: http.NewResponseController(x.w)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heartbeat = time.AfterFunc(x.server.opts.Heartbeat, func() {
		each()
		s.comment()
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.closed {
			s.heartbeat.Reset(x.server.opts.Heartbeat)
		}
	})
	return s
}

func (s *stream) comment() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.write([]byte(": alive\n\n"))
}

// send writes an event, with an id unless that is 0, and reports whether the reader is still there.
func (s *stream) send(id int, data []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := s.buf[:0]
	if id > 0 {
		text = append(strconv.AppendInt(append(text, "id: "...), int64(id), 10), '\n')
	}
	if text = append(append(append(text, "data: "...), data...), "\n\n"...); len(text) < 4096 {
		s.buf = text
	}
	return s.write(text)
}

func (s *stream) write(text []byte) bool {
	if s.closed {
		return false
	}
	if h := s.x.w.Header(); !s.begun {
		h.Set("Content-Type", "text/event-stream")
		h.Set("Cache-Control", "no-cache")
		h.Set("X-Accel-Buffering", "no")
		s.begun = true
	}
	err := s.x.transfer(text)
	if err == nil {
		err = s.control.Flush()
	}
	if errors.Is(err, http.ErrNotSupported) { // late events are better than none
		s.x.server.warnOfBuffering()
		err = nil
	}
	if err == nil {
		_ = s.control.SetWriteDeadline(time.Time{}) // on HTTP/2 a deadline ends even an idle stream
	}
	s.closed = err != nil
	return err == nil
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heartbeat.Stop()
	s.closed = true
}

// withdraw closes the stream if nothing was sent yet, so that an error can still have its own status.
func (s *stream) withdraw() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = s.closed || !s.begun
	return !s.begun
}
