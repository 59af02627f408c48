package main

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
)

// prompt asks on standard error and reads a line. It returns when ctx ends.
func (a *app) prompt(ctx context.Context, question string) (string, error) {
	fmt.Fprint(a.stderr, printable(question))
	if a.lines == nil {
		a.lines = bufio.NewReader(a.stdin)
	}
	type answer struct {
		line string
		err  error
	}
	read := make(chan answer, 1)
	go func() {
		line, err := a.lines.ReadString('\n')
		read <- answer{strings.TrimSpace(line), err}
	}()
	select {
	case got := <-read:
		if got.line != "" {
			return got.line, nil
		}
		if got.err != nil {
			a.note("") // Ctrl-D and Ctrl-C leave the cursor on the question's line
		}
		return "", got.err
	case <-ctx.Done():
		a.note("")
		return "", ctx.Err()
	}
}

// progress shows, on a terminal, that long work goes on. Call the result, once or more, before printing anything else.
func (a *app) progress(status func() string) (stop func()) {
	if !isTerminal(a.stderr) {
		return func() {}
	}
	done, cleared := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(cleared)
		for start, shown := time.Now(), false; ; shown = true {
			select {
			case <-time.After(500 * time.Millisecond):
				fmt.Fprintf(a.stderr, "\r\x1b[K%s (%ds)", status(), int(time.Since(start).Seconds()))
			case <-done:
				if shown {
					fmt.Fprint(a.stderr, "\r\x1b[K")
				}
				return
			}
		}
	}()
	return sync.OnceFunc(func() {
		close(done)
		<-cleared
	})
}

func waitingForModel() string { return "waiting for the model" }

// meter counts the bytes that pass, for progress.
type meter struct {
	mu    sync.Mutex
	bytes int
}

func (m *meter) Write(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bytes += len(p)
	return len(p), nil
}

func (m *meter) status(verb string) func() string {
	return func() string {
		m.mu.Lock()
		defer m.mu.Unlock()
		return fmt.Sprintf("%s: %.1f MB", verb, float64(m.bytes)/1e6)
	}
}
