package process

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
)

// Output keeps the start of a program's output, and counts the rest. It is safe for concurrent use.
type Output struct {
	Limit int

	mu      sync.Mutex
	kept    bytes.Buffer
	dropped int
}

// Write never fails, so that the program is not stopped half-way by a closed pipe.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := min(len(p), max(o.Limit-o.kept.Len(), 0))
	o.kept.Write(p[:n])
	o.dropped += len(p) - n
	return len(p), nil
}

// Bytes returns what was kept, and how many bytes were not.
func (o *Output) Bytes() (kept []byte, dropped int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.kept.Bytes(), o.dropped
}

// Text returns at most limit bytes as valid UTF-8, with a note of what is missing.
func (o *Output) Text(limit int) string {
	kept, dropped := o.Bytes()
	n := min(len(kept), max(limit, 0))
	text := strings.ToValidUTF8(strings.TrimRight(string(kept[:n]), "\r\n"), "\uFFFD")
	if dropped += len(kept) - n; dropped > 0 {
		text += fmt.Sprintf("\n[%d more bytes were cut off]", dropped)
	}
	return text
}
