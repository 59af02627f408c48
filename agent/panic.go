package agent

import (
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"
)

// A run calls its user's code, often on goroutines where nobody could recover from a panic. One would end the
// process with every other run in it, and then the next worker to take that run up. So each such call is guarded.

// panicError is a panic that was recovered.
type panicError struct{ value string }

func (p panicError) Error() string { return "panic: " + p.value }

// logPanic returns the error for a panic. That is stored and shown to users, so the stack only goes to the log.
func logPanic(value, stack string) error {
	slog.Error("agent: recovered from a panic", "panic", value, "stack", stack)
	firstLine, _, _ := strings.Cut(value, "\n") // the rest may be the stack of another goroutine
	return panicError{firstLine}
}

// guarded turns a panic in f into an error.
func guarded(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = logPanic(fmt.Sprint(value), string(debug.Stack()))
		}
	}()
	return f()
}

// panicIn is guarded for a function that has no error of its own.
func panicIn(f func()) error {
	return guarded(func() error {
		f()
		return nil
	})
}

// panics guards the hooks that only watch a run, and so have no error to
// return. It keeps the first panic, for which the driver fails the run.
type panics struct {
	mu  sync.Mutex
	err error
}

// guard calls the hook with this name, and reports whether it returned.
func (p *panics) guard(hook string, call func()) bool {
	err := panicIn(call)
	if err == nil {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err = fmt.Errorf("%s: %w", hook, err)
	}
	return false
}

func (p *panics) first() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}
