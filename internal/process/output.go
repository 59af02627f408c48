package process

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
)

// Output is a writer that keeps the start of a program's output, and counts the rest. It is safe for concurrent use.
type Output struct {
	// Limit is the most bytes to keep. Zero keeps none. Set it before the first write.
	Limit int

	mu      sync.Mutex
	kept    bytes.Buffer
	dropped int
}

// Write never fails, so that the program is not stopped half-way by a closed pipe.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()

	room := max(o.Limit-o.kept.Len(), 0)
	n := min(len(p), room)
	o.kept.Write(p[:n])
	o.dropped += len(p) - n
	return len(p), nil
}

// Bytes returns what has been kept so far, and how many bytes were not. The slice is not a copy.
func (o *Output) Bytes() (kept []byte, dropped int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.kept.Bytes(), o.dropped
}

// Text returns the first limit bytes as valid UTF-8, less any line ends at the end.
// If there were more, a further line says how many.
func (o *Output) Text(limit int) string {
	kept, dropped := o.Bytes()
	shown := kept[:min(len(kept), max(limit, 0))]
	text := strings.TrimRight(string(shown), "\r\n")
	text = strings.ToValidUTF8(text, "\uFFFD")

	missing := dropped + len(kept) - len(shown)
	if missing > 0 {
		text += fmt.Sprintf("\n[%d more bytes were cut off]", missing)
	}
	return text
}
