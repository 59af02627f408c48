package main

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// progressInterval is the time between updates, and before the first, so that quick work shows nothing.
	progressInterval = 500 * time.Millisecond
	// clearLine takes a terminal's cursor to the start of its line, and erases the line.
	clearLine = "\r\x1b[K"
)

// showProgress keeps a line on standard error up to date, if that is a terminal. It calls status from another
// goroutine.
//
// Call stop before printing anything else. It returns once the line is erased, and may be called again.
func (a *app) showProgress(status func() string) (stop func()) {
	if !isTerminal(a.stderr) {
		return func() {}
	}

	done := make(chan struct{})
	var updating sync.WaitGroup
	updating.Go(func() { a.updateProgress(status, done) })
	return sync.OnceFunc(func() {
		close(done)
		updating.Wait()
	})
}

func (a *app) updateProgress(status func() string, done <-chan struct{}) {
	start := time.Now()
	shown := false
	for {
		select {
		case <-time.After(progressInterval):
			seconds := int(time.Since(start).Seconds())
			fmt.Fprintf(a.stderr, "%s%s (%ds)", clearLine, status(), seconds)
			shown = true
		case <-done:
			if shown {
				fmt.Fprint(a.stderr, clearLine)
			}
			return
		}
	}
}

func progressBar(done, total int) string {
	const width = 20
	filled := min(done*width/max(total, 1), width)
	return fmt.Sprintf("[%s%s] %d/%d", strings.Repeat("#", filled), strings.Repeat("-", width-filled), done, total)
}

// waitingForModel is a status for showProgress.
func waitingForModel() string { return "waiting for the model" }

// byteMeter is a writer that only counts, and whose status is for showProgress.
type byteMeter struct {
	// verb says what has been done with the bytes.
	verb  string
	count atomic.Int64
}

func (m *byteMeter) Write(p []byte) (int, error) {
	m.count.Add(int64(len(p)))
	return len(p), nil
}

func (m *byteMeter) status() string {
	const megabyte = 1e6
	return fmt.Sprintf("%s: %.1f MB", m.verb, float64(m.count.Load())/megabyte)
}
