package harness

import (
	"bytes"
	"encoding/json"
	"sync"
)

// log keeps a process's standard error, and watches it for the line that says it is ready.
type log struct {
	// ready receives that line's URL, which a worker leaves empty.
	ready chan string

	mu sync.Mutex
	// awaited is that line's message, and is cleared once it has come.
	awaited string
	text    []byte
}

func newLog(awaited string) *log {
	return &log{ready: make(chan string, 1), awaited: awaited}
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	if l.awaited != "" {
		l.lookForAwaited()
	}
	return len(p), nil
}

// lookForAwaited reads the text from its start, since a write may end in the middle of a line.
func (l *log) lookForAwaited() {
	for line := range bytes.Lines(l.text) {
		var record struct{ Msg, URL string }
		err := json.Unmarshal(line, &record)
		if err == nil && record.Msg == l.awaited {
			l.awaited = ""
			l.ready <- record.URL
			return
		}
	}
}

func (l *log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}
