package mcp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

var errReleased = errors.New("its tools were released")

// connection is one run's way to a server, and may then be another's. It outlives any one session.
//
// It has at most one current session, which all new calls use. The session is dropped when it has ended, expired or
// stopped answering, and the next call opens another. Several goroutines may notice the same loss, and one may do so
// late. So drop takes the session that was lost, and ignores it if it is no longer current.
type connection struct {
	server  Server
	secrets *secrets
	// changes counts the times that the tools may have changed: the server has said so, or the session is a new one.
	changes atomic.Int64
	// closed ends with Close.
	closed     context.Context
	markClosed context.CancelFunc
	// closing counts the sessions that are being ended, so that no server outlives the connection.
	closing sync.WaitGroup

	mu      sync.Mutex
	current *session
	// offered holds the name of every tool that the server has offered in this run.
	offered []string
}

func newConnection(server Server) *connection {
	// A caller may fill the same map with the next user's credentials, and that must not pass for these.
	server.Command = slices.Clone(server.Command)
	server.Env = maps.Clone(server.Env)
	server.HideEnv = slices.Clone(server.HideEnv)
	server.Headers = maps.Clone(server.Headers)

	c := &connection{server: server, secrets: &secrets{server: server}}
	c.closed, c.markClosed = context.WithCancel(context.Background())
	return c
}

// use returns the current session, and connects if there is none. The caller calls Done on the session's users.
// It holds the lock meanwhile, so that calls that arrive together start one server.
func (c *connection) use(ctx context.Context) (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Err() != nil {
		return nil, errReleased
	}
	if c.current != nil && c.current.isStuck(ctx) {
		c.dropCurrent()
	}
	if c.current == nil {
		s, err := connect(ctx, c.server, c.secrets, func() { c.changes.Add(1) })
		if err != nil {
			return nil, err
		}
		c.current = s
		c.changes.Add(1)
		go c.dropWhenEnded(s)
	}
	c.current.users.Add(1)
	return c.current, nil
}

// dropWhenEnded clears up after a server that ends between calls.
func (c *connection) dropWhenEnded(s *session) {
	_ = s.Wait() // the cause changes nothing
	c.drop(s)
}

// drop takes a session out of use at once. It is ended in the background, once the calls in flight on it have returned.
func (c *connection) drop(s *session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s == c.current {
		c.dropCurrent()
	}
}

// dropCurrent needs the lock.
func (c *connection) dropCurrent() {
	s := c.current
	if s == nil {
		return
	}
	c.current = nil

	unused, markUnused := context.WithCancel(c.closed) // Close does not wait for the calls
	go func() {
		s.users.Wait()
		markUnused()
	}()
	c.closing.Go(func() {
		<-unused.Done()
		s.shutDown()
	})
}

// noteOffered adds to the names that the server has offered in this run, and returns them all.
func (c *connection) noteOffered(names []string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := slices.Concat(c.offered, names)
	slices.Sort(all)
	c.offered = slices.Compact(all)
	return c.offered
}

// Rest implements toolset.Connection. A server that left a call unanswered is not kept, since it may still be at work
// on it while a person decides whether to send it again.
func (c *connection) Rest() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offered = nil
	if c.current == nil || c.current.leftACall.Load() {
		return false
	}
	c.current.rested.Store(true)
	return true
}

// Close implements toolset.Connection. It refuses further calls, and returns when every session has ended.
func (c *connection) Close() {
	c.markClosed()
	c.mu.Lock()
	c.dropCurrent()
	c.mu.Unlock()
	c.closing.Wait()
}
