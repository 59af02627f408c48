package sim

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// sender writes the answer to one request, with its fault if it has one.
type sender struct {
	w         http.ResponseWriter
	ctx       context.Context
	api       api
	requestID string
	delay     time.Duration
	fault     Fault
}

// send writes an endpoint's result. A break applies only to a reply, so a request that is refused uses one up unseen.
func (s sender) send(r reply, err *apiError) {
	maps.Copy(s.w.Header(), r.header)
	switch {
	case err != nil:
		s.sendError(err)
	case r.events != nil:
		s.stream(r.events)
	case s.fault.Break == "":
		s.start(http.StatusOK, r.contentType)
		s.write(r.body)
	case s.fault.Break == BreakError:
		s.sendFault()
	default:
		s.start(http.StatusOK, r.contentType)
		s.write(r.before(s.fault.After))
		s.interrupt()
	}
}

func (s sender) sendError(e *apiError) {
	s.nameError(e)
	s.start(e.status, "application/json")
	s.write(e.body(s.api, s.requestID))
}

// nameError sets the header in which Bedrock gives an error's kind.
func (s sender) nameError(e *apiError) {
	if s.api == apiConverse {
		s.w.Header().Set("X-Amzn-Errortype", e.exception()+":http://example.com/bedrock/")
	}
}

func (s sender) sendFault() {
	if s.fault.Body == "" {
		s.sendError(s.fault.apiError(s.api))
		return
	}

	if s.fault.Status >= http.StatusBadRequest {
		s.nameError(s.fault.apiError(s.api))
	}
	body := []byte(s.fault.Body)
	contentType := http.DetectContentType(body)
	if jsontext.Value(body).IsValid() {
		contentType = "application/json"
	}
	s.start(cmp.Or(s.fault.Status, http.StatusOK), contentType)
	s.write(body)
}

func (s sender) stream(events []event) {
	s.w.Header().Set("Cache-Control", "no-cache")
	s.start(http.StatusOK, s.api.streamType())
	s.write(nil) // sends the header, even if no event follows

	var frame []byte
	for i, e := range s.withBreak(events) {
		if i > 0 {
			s.pause()
			if s.ctx.Err() != nil {
				return
			}
		}
		frame = e.appendFrame(frame[:0], s.api)
		delivered := s.write(frame)
		if !delivered {
			return
		}
	}
	s.interrupt()
}

// withBreak returns the events that the fault lets through, and after them its error event if it has one.
func (s sender) withBreak(events []event) []event {
	if s.fault.Break == "" {
		return events
	}
	kept := max(s.fault.After, 0)
	if kept >= len(events) { // a break after the end would go unnoticed
		kept = slices.IndexFunc(events, func(e event) bool { return e.closing })
	}
	events = events[:kept]

	if s.fault.Break != BreakError {
		return events
	}
	last := s.fault.apiError(s.api).event(s.api, s.requestID, len(events))
	if s.fault.Body != "" {
		last.data = []byte(s.fault.Body)
	}
	return append(events, last)
}

// start writes the status and the header.
func (s sender) start(status int, contentType string) {
	header := s.w.Header()
	header.Set("Content-Type", contentType)
	if name := s.api.requestIDHeader(); name != "" {
		header.Set(name, s.requestID)
	}
	for name, values := range s.fault.Header {
		header[http.CanonicalHeaderKey(name)] = slices.Clone(values)
	}
	s.w.WriteHeader(status)
}

// write sends data at once, and reports whether the client is still there.
func (s sender) write(data []byte) bool {
	_, err := s.w.Write(data)
	_ = http.NewResponseController(s.w).Flush() // a writer that cannot flush still delivers in the end
	return err == nil
}

// pause waits between two events, or until the client leaves.
func (s sender) pause() {
	if s.delay <= 0 {
		return
	}
	select {
	case <-time.After(s.delay):
	case <-s.ctx.Done():
	}
}

// interrupt ends a reply as its break asks. For BreakEOF, and with no break, returning is enough.
func (s sender) interrupt() {
	switch s.fault.Break {
	case BreakReset:
		panic(http.ErrAbortHandler) // how a handler asks net/http to drop the connection
	case BreakStall:
		s.stall()
	}
}

// stall waits until the client leaves.
func (s sender) stall() { <-s.ctx.Done() }
