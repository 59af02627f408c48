package mcp

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agx-framework/agx/internal/process"
)

// A server is stopped in steps. The SDK closes its standard input, and signals it after terminateAfter. Once it has
// ended, its children get pipeGrace to let go of its output. At shutdownGrace they are all killed, whatever their
// state.
const (
	shutdownGrace  = time.Second
	terminateAfter = shutdownGrace / 2
	pipeGrace      = shutdownGrace / 4
)

// maxStderr is how much of a server's standard error is kept for an error's message.
const maxStderr = 2 << 10

// session is one MCP session, with the program that was started for it, if any.
type session struct {
	*mcp.ClientSession
	cmd    *exec.Cmd // nil over HTTP
	stderr *process.Output
}

// connect starts or reaches a server, and makes the protocol's handshake. After an error nothing is left running.
func connect(ctx context.Context, server Server) (*session, error) {
	s := &session{stderr: &process.Output{Limit: maxStderr}}

	var transport mcp.Transport
	if server.URL != "" {
		transport = httpTransport(server)
	} else {
		s.cmd = process.Command(server.Command, server.Dir, server.Env, server.HideEnv)
		s.cmd.Stderr = s.stderr
		s.cmd.WaitDelay = pipeGrace
		transport = &mcp.CommandTransport{Command: s.cmd, TerminateDuration: terminateAfter}
	}

	client := mcp.NewClient(&mcp.Implementation{Name: "agx", Version: "1"}, nil)
	connected, err := client.Connect(ctx, transport, nil)
	if err != nil {
		s.kill()
		return nil, s.withStderr(err)
	}
	s.ClientSession = connected
	return s, nil
}

// shutDown asks the server to end, and then kills what is left. Closing can block for ever on a server that has stopped
// reading, so it is given only so long.
func (s *session) shutDown() {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = s.Close() // the server is killed either way
	}()

	select {
	case <-closed:
	case <-time.After(shutdownGrace):
	}
	s.kill()
}

func (s *session) kill() {
	if s.cmd != nil {
		process.Kill(s.cmd)
	}
}

// withStderr adds what the server wrote to standard error, which is often the only word of why it ended.
func (s *session) withStderr(err error) error {
	written := s.stderr.Text(maxStderr)
	if written == "" {
		return err
	}
	return fmt.Errorf("%w; it wrote: %s", err, written)
}

func httpTransport(server Server) mcp.Transport {
	client := &http.Client{
		Transport: withHeaders(server.Headers),
		// The headers would follow a redirect to any host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &mcp.StreamableClientTransport{
		Endpoint:             server.URL,
		HTTPClient:           client,
		MaxRetries:           -1,   // none: a broken session is dropped, and the next call opens another
		DisableStandaloneSSE: true, // nothing here listens to a server between calls
	}
}

// withHeaders is an http.RoundTripper that sets these headers on each request.
type withHeaders map[string]string

func (h withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h {
		req.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(req)
}
