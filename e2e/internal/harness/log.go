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

	mu      sync.Mutex
	awaited string
	text    []byte
}

func newLog(awaited string) *log { return &log{ready: make(chan string, 1), awaited: awaited} }

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.text = append(l.text, p...); l.awaited == "" {
		return len(p), nil
	}
	for line := range bytes.Lines(l.text) {
		var record struct{ Msg, URL string }
		if json.Unmarshal(line, &record) == nil && record.Msg == l.awaited {
			l.awaited = ""
			l.ready <- record.URL
			break
		}
	}
	return len(p), nil
}

func (l *log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}
