package mcp

import (
	"context"
	"errors"
	"sync"
)

// connection is what the tools of one Server.Tools share. It outlives any one session with the server.
//
// It has at most one current session, which all calls use. The session is dropped when the server ends, when a call
// breaks down or when a call's context ends, and the next call opens another. Several goroutines may notice the same
// loss, and one may do so late. So drop takes the session that was lost, and ignores it if it is no longer current.
type connection struct {
	server Server
	// closing counts the sessions that are being ended, so that no server outlives its run.
	closing sync.WaitGroup

	mu       sync.Mutex
	current  *session
	released bool
}

// open returns the current session, and connects if there is none.
// It holds the lock meanwhile, so that calls that arrive together start one server.
func (c *connection) open(ctx context.Context) (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.released {
		return nil, errors.New("its tools were released")
	}
	if c.current != nil {
		return c.current, nil
	}

	s, err := connect(ctx, c.server)
	if err != nil {
		return nil, err
	}
	c.current = s
	go c.dropWhenEnded(s)
	return s, nil
}

// dropWhenEnded notices a server that ends between calls. Otherwise the next call would be written to a dead session,
// and its outcome would count as unknown although it never ran.
func (c *connection) dropWhenEnded(s *session) {
	_ = s.Wait() // the cause changes nothing
	c.drop(s)
}

// drop takes a session out of use at once, and ends it in the background. Any calls in flight on it fail.
func (c *connection) drop(s *session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s == nil || s != c.current {
		return
	}
	c.current = nil
	c.closing.Go(s.shutDown)
}

// release refuses further calls, and returns when every session has ended.
func (c *connection) release() {
	c.mu.Lock()
	c.released = true
	last := c.current
	c.mu.Unlock()

	c.drop(last)
	c.closing.Wait()
}
