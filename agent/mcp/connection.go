package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agx-framework/agx/internal/process"
)

// farewell is how long a server gets to end by itself.
const farewell = time.Second

// connection holds a link to a server, and opens another after one is lost.
type connection struct {
	server Server
	// closing counts the links that are being ended, so that no server outlives its run.
	closing sync.WaitGroup

	mu       sync.Mutex
	current  *link
	released bool
}

type link struct {
	*mcp.ClientSession
	kill   func()
	stderr *process.Output
}

// explain adds what a server wrote to standard error, which is often the only word of why it ended.
func (l *link) explain(err error) error {
	if said := l.stderr.Text(l.stderr.Limit); said != "" {
		return fmt.Errorf("%w; it wrote: %s", err, said)
	}
	return err
}

func (c *connection) open(ctx context.Context) (*link, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.released {
		return nil, errors.New("its tools were released")
	}
	if c.current != nil {
		return c.current, nil
	}
	s, l := &c.server, &link{kill: func() {}, stderr: &process.Output{Limit: 2 << 10}}
	var transport mcp.Transport = &mcp.StreamableClientTransport{
		Endpoint: s.URL, MaxRetries: -1, DisableStandaloneSSE: true,
		HTTPClient: &http.Client{Transport: withHeaders(s.Headers), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	if s.URL == "" {
		cmd := process.Command(s.Command, s.Dir, s.Env, s.HideEnv)
		cmd.Stderr, cmd.WaitDelay = l.stderr, farewell/4
		transport, l.kill = &mcp.CommandTransport{Command: cmd, TerminateDuration: farewell / 2}, func() { process.Kill(cmd) }
	}
	var err error
	if l.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "agx", Version: "1"}, nil).Connect(ctx, transport, nil); err != nil {
		l.kill()
		return nil, l.explain(err)
	}
	c.current = l
	go func() { // a server that ends between calls must not make the next call's outcome unknown
		_ = l.Wait() // the cause changes nothing
		c.drop(l)
	}()
	return l, nil
}

// drop takes a link out of use at once, and ends it in the background.
func (c *connection) drop(l *link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l == nil || l != c.current {
		return
	}
	c.current = nil
	c.closing.Go(func() {
		closed := make(chan struct{})
		go func() {
			defer close(closed)
			_ = l.Close() // the server is killed either way
		}()
		select {
		case <-closed:
		case <-time.After(farewell):
		}
		l.kill()
	})
}

func (c *connection) release() {
	c.mu.Lock()
	last := c.current
	c.released = true
	c.mu.Unlock()
	c.drop(last)
	c.closing.Wait()
}

type withHeaders map[string]string

func (h withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h {
		req.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(req)
}
