package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/agx-framework/agx/internal/textx"
)

var errLongEvent = errors.New("the server sent an event of more than " + textx.Size(maxMessage))

// eventFilter reads a stream of server-sent events, and passes on only what the SDK can read. The SDK ends the session
// at the first event that is not a message, or that was cut off.
type eventFilter struct {
	io.Closer
	lines   *bufio.Scanner
	onStray func(string)
	// overflowed is set at an event that is too long. The SDK does not pass a stream's error on.
	overflowed *atomic.Bool
	// ready holds whole events that have not been read yet.
	ready bytes.Buffer
}

func filterEvents(stream io.ReadCloser, onStray func(string), overflowed *atomic.Bool) *eventFilter {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxMessage)
	return &eventFilter{Closer: stream, lines: lines, onStray: onStray, overflowed: overflowed}
}

// Read implements io.Reader.
func (f *eventFilter) Read(p []byte) (int, error) {
	for f.ready.Len() == 0 {
		e, err := f.scan()
		if errors.Is(err, errLongEvent) {
			f.overflowed.Store(true)
		}
		// The last event counts only if its message is whole. Otherwise its id must not be the one to resume after.
		if err != nil && messageFromServer(e.data) == nil {
			return 0, err
		}
		f.pass(e)
	}
	return f.ready.Read(p)
}

type event struct {
	name, id, retry string
	data            []byte
}

// scan returns the next event. With an error, it returns as much of one as there was.
func (f *eventFilter) scan() (event, error) {
	var e event
	for f.lines.Scan() {
		if len(f.lines.Bytes()) == 0 {
			return e, nil
		}
		field, value, _ := strings.Cut(f.lines.Text(), ":")
		value = strings.TrimPrefix(value, " ")
		switch field {
		case "event":
			e.name = value
		case "id":
			e.id = value
		case "retry":
			e.retry = value
		case "data":
			e.data = append(e.data, value+"\n"...)
		}
		if len(e.data) > maxMessage {
			return event{}, errLongEvent
		}
	}
	if errors.Is(f.lines.Err(), bufio.ErrTooLong) {
		return event{}, errLongEvent
	}
	return e, cmp.Or(f.lines.Err(), io.EOF)
}

// pass keeps an event's place in the stream even if it skips the data.
func (f *eventFilter) pass(e event) {
	if e.id != "" {
		fmt.Fprintf(&f.ready, "id: %s\n", e.id)
	}
	if e.retry != "" {
		fmt.Fprintf(&f.ready, "retry: %s\n", e.retry)
	}

	data := bytes.TrimSpace(e.data)
	switch {
	case len(data) == 0:
	case e.name == "endpoint": // the older transport's address for messages
		fmt.Fprintf(&f.ready, "event: endpoint\ndata: %s\n", data)
	case e.name == "" || e.name == "message":
		f.passMessage(data)
	}
	f.ready.WriteByte('\n')
}

func (f *eventFilter) passMessage(data []byte) {
	message := messageFromServer(data)
	if message == nil {
		f.onStray(string(data))
		return
	}
	fmt.Fprintf(&f.ready, "data: %s\n", encode(message))
}
