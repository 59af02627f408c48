// Package sse reads server-sent events.
package sse

import (
	"bytes"
	"errors"
	"io"
)

// ErrTooLarge reports an event over the reader's limit.
var ErrTooLarge = errors.New("event is too large")

// Event is one event. Its bytes are valid until the next call of Next.
type Event struct {
	Name []byte
	Data []byte
	// Unterminated is set when the stream ended before the blank line that
	// closes an event. Some servers end so; the data may also be cut.
	Unterminated bool
}

// Reader splits a stream into events, copying as little as it can.
type Reader struct {
	source  io.Reader
	limit   int
	err     error
	buf     []byte
	start   int  // of the bytes not yet returned as lines
	scanned int  // bytes after start that hold no line end
	skipLF  bool // the last line ended in CR, so an LF may follow
	name    []byte
	data    []byte // the event's data: a slice of buf while inPlace, else of joined
	inPlace bool
	joined  []byte
}

// NewReader reads events of at most limit bytes from head and then source. It
// takes over head, with its spare capacity, as its buffer.
func NewReader(head []byte, source io.Reader, limit int) *Reader {
	return &Reader{source: source, limit: limit, buf: head}
}

// Next returns the next event that has data, or the error that ended the stream.
func (r *Reader) Next() (Event, error) {
	r.name, r.data, r.inPlace = r.name[:0], nil, false
	hasData := false
	for {
		line, ok := r.line()
		if len(r.data)+len(line) > r.limit || errors.Is(r.err, ErrTooLarge) {
			return Event{}, ErrTooLarge
		}
		if len(line) == 0 {
			if hasData {
				return Event{Name: r.name, Data: r.data, Unterminated: !ok}, nil
			}
			if !ok {
				return Event{}, r.err
			}
			r.name = r.name[:0]
			continue
		}
		if value, is := field(line, "data"); is && hasData {
			r.detach()
			r.joined = append(append(r.data, '\n'), value...)
			r.data = r.joined
		} else if is {
			r.data, r.inPlace, hasData = value, true, true
		} else if value, is := field(line, "event"); is {
			r.name = append(r.name[:0], value...)
		} else if value, is := field(line, "error"); is && !hasData {
			// llama.cpp reports a failure in a field of its own, and then closes the stream as usual.
			r.name, r.data, r.inPlace, hasData = append(r.name[:0], "error"...), value, true, true
		}
	}
}

func field(line []byte, name string) ([]byte, bool) {
	if len(line) < len(name) || string(line[:len(name)]) != name {
		return nil, false
	}
	rest := line[len(name):]
	switch {
	case len(rest) == 0:
		return rest, true
	case rest[0] != ':':
		return nil, false
	case len(rest) > 1 && rest[1] == ' ':
		return rest[2:], true
	}
	return rest[1:], true
}

// detach moves the data out of buf, which is about to change.
func (r *Reader) detach() {
	if r.inPlace {
		r.joined = append(r.joined[:0], r.data...)
		r.data, r.inPlace = r.joined, false
	}
}

// line returns the next line. At the end it returns what is left, and false.
func (r *Reader) line() ([]byte, bool) {
	for {
		if r.skipLF && r.start < len(r.buf) {
			if r.skipLF = false; r.buf[r.start] == '\n' {
				r.start++
			}
		}
		rest := r.buf[r.start:]
		if end := lineEnd(rest[r.scanned:]); end >= 0 {
			end += r.scanned
			r.start, r.scanned, r.skipLF = r.start+end+1, 0, rest[end] == '\r'
			return rest[:end], true
		}
		if r.err != nil {
			r.start, r.scanned = len(r.buf), 0
			return rest, false
		}
		r.scanned = len(rest)
		r.fill()
	}
}

// lineEnd looks a window at a time, so that a stream with only one kind of
// line end is not searched to its end for the other at every line.
func lineEnd(text []byte) int {
	const window = 512
	if len(text) > 0 && text[0] == '\n' {
		return 0
	}
	for at := 0; at < len(text); at += window {
		part := text[at:min(at+window, len(text))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return at + cr
		}
		if end >= 0 {
			return at + end
		}
	}
	return -1
}

func (r *Reader) fill() {
	rest := r.buf[r.start:]
	switch {
	case len(rest) > r.limit:
		r.err = ErrTooLarge
		return
	case len(r.buf) < cap(r.buf):
	case r.start > 0:
		r.detach()
		r.buf, r.start = r.buf[:copy(r.buf, rest)], 0
	default:
		r.buf = append(make([]byte, 0, max(4096, 2*len(rest))), rest...)
	}
	n, err := r.source.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf, r.err = r.buf[:len(r.buf)+n], err
}
