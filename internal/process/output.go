package process

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"github.com/agx-framework/agx/internal/secret"
)

// Output is a writer that keeps the start of a program's output, and counts the rest. It is safe for concurrent use.
type Output struct {
	// Limit is the most bytes to give back. Set it before the first write.
	Limit int

	mu sync.Mutex
	// kept goes on past Limit, so that a secret which begins before it can be masked.
	kept    bytes.Buffer
	written int
}

// Write never fails, so that the program is not stopped half-way by a closed pipe.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()

	n := len(p)
	if excess := o.kept.Len() + n - secret.Lookahead; excess > o.limit() {
		n -= excess - o.limit()
	}
	o.kept.Write(p[:n])
	o.written += len(p)
	return len(p), nil
}

func (o *Output) limit() int { return max(o.Limit, 0) }

// Bytes returns the output so far, up to Limit, and how many more bytes there were. The slice is not a copy.
func (o *Output) Bytes() (kept []byte, dropped int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	kept = o.kept.Bytes()[:min(o.kept.Len(), o.limit())]
	return kept, o.written - len(kept)
}

// Text returns the first limit bytes as valid UTF-8, less any line ends at the end. If there were more, a further line
// says how many. redactStart masks the secrets, as [secret.Set.RedactStart] does.
func (o *Output) Text(limit int, redactStart func(text string, n int) string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	shown := min(o.kept.Len(), o.limit(), max(limit, 0))
	searched := o.kept.Bytes()[:min(o.kept.Len(), shown+secret.Lookahead)]

	text := redactStart(string(searched), shown)
	text = strings.TrimRight(text, "\r\n")
	text = strings.ToValidUTF8(text, "\uFFFD")
	if missing := o.written - shown; missing > 0 {
		text += fmt.Sprintf("\n[%d more bytes were cut off]", missing)
	}
	return text
}
