package sim

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Break is a way to interrupt a reply.
type Break string

// The breaks, as package agxtest documents them.
const (
	BreakError   Break = "error"
	BreakEOF     Break = "eof"
	BreakReset   Break = "reset"
	BreakStall   Break = "stall"
	BreakSilence Break = "silence"
)

// Fault is a failure for one request.
type Fault struct {
	Status  int
	Code    string
	Message string
	Header  http.Header
	Body    string
	Break   Break
	After   int
}

// reply is a successful answer: events if it is streamed, and else a body.
type reply struct {
	contentType string
	body        []byte
	events      []event
}

type event struct {
	name    string
	data    []byte
	closing bool // tells the client that the reply is complete
}

func doneEvent() event { return event{data: []byte("[DONE]"), closing: true} }

func jsonReply[T any](v T) reply { return reply{contentType: "application/json", body: encode(v)} }

// encode marshals one of this package's own types, which cannot fail.
func encode[T any](v T) []byte {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		panic(err)
	}
	return data
}

// sender writes the answer to one request, with its fault if it has one.
type sender struct {
	w         http.ResponseWriter
	ctx       context.Context
	api       api
	requestID string
	delay     time.Duration
	fault     Fault
}

func (s sender) start(status int, contentType string) {
	header := s.w.Header()
	header.Set("Content-Type", contentType)
	if s.api == apiMessages {
		header.Set("Request-Id", s.requestID)
	} else {
		header.Set("X-Request-Id", s.requestID)
	}
	for name, values := range s.fault.Header {
		header[http.CanonicalHeaderKey(name)] = slices.Clone(values)
	}
	s.w.WriteHeader(status)
}

// write reports whether the client is still there.
func (s sender) write(data []byte) bool {
	_, err := s.w.Write(data)
	_ = http.NewResponseController(s.w).Flush() // a writer that cannot flush still delivers in the end
	return err == nil
}

func (s sender) sendError(e *apiError) {
	s.start(e.status, "application/json")
	s.write(e.body(s.api, s.requestID))
}

func (s sender) sendFault() {
	if s.fault.Body == "" {
		s.sendError(s.faultError())
		return
	}
	body := []byte(s.fault.Body)
	contentType := http.DetectContentType(body)
	if jsontext.Value(body).IsValid() {
		contentType = "application/json"
	}
	s.start(cmp.Or(s.fault.Status, http.StatusOK), contentType)
	s.write(body)
}

func (s sender) faultError() *apiError {
	status := http.StatusInternalServerError
	if s.api == apiMessages {
		status = statusOverloaded
	}
	status = cmp.Or(s.fault.Status, status)
	message := cmp.Or(s.fault.Message, http.StatusText(status), "Overloaded")
	return &apiError{status: status, code: s.fault.Code, message: message}
}

func (s sender) send(r reply) {
	switch {
	case r.events != nil:
		s.stream(r.events)
	case s.fault.Break == "":
		s.start(http.StatusOK, r.contentType)
		s.write(r.body)
	case s.fault.Break == BreakError:
		s.sendFault()
	default:
		s.start(http.StatusOK, r.contentType)
		s.write(r.body[:len(r.body)/2])
		s.interrupt()
	}
}

func (s sender) stream(events []event) {
	if s.fault.Break != "" {
		keep := max(s.fault.After, 0)
		if keep >= len(events) {
			keep = slices.IndexFunc(events, func(e event) bool { return e.closing })
		}
		events = events[:keep]
	}
	if s.fault.Break == BreakError {
		events = append(events, s.errorEvent(len(events)))
	}
	s.w.Header().Set("Cache-Control", "no-cache")
	s.start(http.StatusOK, "text/event-stream; charset=utf-8")
	s.write(nil)
	var frame []byte
	for i, e := range events {
		frame = frame[:0]
		if e.name != "" {
			frame = fmt.Appendf(frame, "event: %s\n", e.name)
		}
		frame = fmt.Appendf(frame, "data: %s\n\n", e.data)
		if i > 0 && !s.pause() || !s.write(frame) {
			return
		}
	}
	s.interrupt()
}

func (s sender) errorEvent(sequence int) event {
	e := s.faultError().event(s.api, s.requestID, sequence)
	if s.fault.Body != "" {
		e.data = []byte(s.fault.Body)
	}
	return e
}

// pause waits between events and reports whether the client is still there.
func (s sender) pause() bool {
	if s.delay > 0 {
		select {
		case <-time.After(s.delay):
		case <-s.ctx.Done():
		}
	}
	return s.ctx.Err() == nil
}

func (s sender) interrupt() {
	switch s.fault.Break {
	case BreakReset:
		panic(http.ErrAbortHandler) // how a handler asks net/http to drop the connection
	case BreakStall:
		s.stall()
	}
}

func (s sender) stall() { <-s.ctx.Done() }
