package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// shutdownGrace is how long a server gets to end in good order.
	shutdownGrace = time.Second
	// probeTimeout is how long a program gets to show that it still answers.
	probeTimeout = 2 * time.Second
	// lastVersionWithInitialize is the newest protocol that has the older handshake, and the older transport.
	lastVersionWithInitialize = "2025-11-25"
)

// session is one MCP session, with the program that was started for it, if any.
type session struct {
	*mcp.ClientSession
	program *program  // nil over HTTP
	link    *httpLink // nil for a program
	strays  *strays
	secrets *secrets // nil over HTTP, where the link has them
	// abort cuts the link at once: it kills the program, or ends the requests in flight.
	abort func()
	// users counts the calls and listings in flight.
	users sync.WaitGroup

	// leftACall says that a call on it was given up with no answer. inDoubt says that it has not been probed since.
	leftACall, inDoubt atomic.Bool
	// rested says that it has waited for a run, and has not been heard from since.
	rested atomic.Bool
	// lastAnswer is when a call on it last returned.
	lastAnswer atomic.Pointer[time.Time]
}

// strays keeps the first thing that a server sent in place of a message, so that one which logs all the time gives one
// warning.
type strays struct{ first atomic.Pointer[string] }

func (s *strays) note(text string) { s.first.CompareAndSwap(nil, &text) }

// connect starts or reaches a server, and makes the protocol's handshake. After an error nothing is left running.
func connect(ctx context.Context, server Server, secrets *secrets, toolsChanged func()) (*session, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "agx", Version: "1"}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{}, // the default claims roots
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { toolsChanged() },
		// The SDK's errors would not say that a tool which asks for input has not run.
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	})
	client.AddSendingMiddleware(noteListedNames)

	if server.URL == "" {
		return connectToProgram(ctx, client, server, secrets)
	}
	return connectToAddress(ctx, client, server, secrets)
}

// connectToProgram asks for the newest protocol first. Its handshake begins with a request that older servers should
// refuse, but that some die of.
func connectToProgram(ctx context.Context, client *mcp.Client, server Server, secrets *secrets) (*session, error) {
	s, err := startSession(ctx, client, server, secrets, "")
	if errors.Is(err, mcp.ErrConnectionClosed) && ctx.Err() == nil {
		return startSession(ctx, client, server, secrets, lastVersionWithInitialize)
	}
	return s, err
}

func startSession(
	ctx context.Context, client *mcp.Client, server Server, secrets *secrets, version string,
) (*session, error) {
	p, err := startProgram(server)
	if err != nil {
		return nil, err
	}
	s := &session{program: p, strays: &p.strays, secrets: secrets, abort: p.kill}
	if err := s.handshake(ctx, client, p, version); err != nil {
		return nil, s.withOutput(err)
	}
	return s, nil
}

// connectToAddress tries streamable HTTP, and then the older transport, as the protocol says to.
func connectToAddress(ctx context.Context, client *mcp.Client, server Server, secrets *secrets) (*session, error) {
	link, err := newHTTPLink(server, secrets)
	if err != nil {
		return nil, err
	}
	s := &session{link: link, strays: &link.strays, abort: link.abort}
	err = s.handshake(ctx, client, link.streamable(), "")
	if err == nil {
		return s, nil
	}
	if failure, ok := errors.AsType[*httpFailure](err); !ok || !failure.suggestsOlderTransport() {
		return nil, err
	}

	link = link.renewed()
	s = &session{link: link, strays: &link.strays, abort: link.abort}
	if olderErr := s.handshake(ctx, client, link.older(), lastVersionWithInitialize); olderErr != nil {
		return nil, fmt.Errorf("%s; and as HTTP with SSE: %s", secrets.explain(err), secrets.explain(olderErr))
	}
	return s, nil
}

// handshake asks for a version of the protocol, or with "" for the newest.
func (s *session) handshake(ctx context.Context, client *mcp.Client, transport mcp.Transport, version string) error {
	// A handshake that fails takes its leave of the server, which must not outlast ctx.
	stopWatching := context.AfterFunc(ctx, s.abort)
	connected, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	inTime := stopWatching()
	if err != nil {
		s.abort()
		return err
	}

	s.ClientSession = connected
	if !inTime {
		s.shutDown()
		return ctx.Err()
	}
	return nil
}

// isStuck reports whether a program that left a call unanswered has stopped answering altogether. One that does one
// thing at a time would otherwise hang every later call. Over HTTP, each request stands alone.
func (s *session) isStuck(ctx context.Context) bool {
	inDoubt := s.inDoubt.Swap(false)
	if s.program == nil || !inDoubt {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, min(probeTimeout, timeLeft(ctx)/2))
	defer cancel()
	_, err := s.ListTools(ctx, &mcp.ListToolsParams{}) // newer protocols have no ping
	return err != nil
}

// timeLeft returns the time until a context's deadline, or the default timeout if it has none.
func timeLeft(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return defaultTimeout
	}
	return time.Until(deadline)
}

// shutDown asks the server to end, and then cuts what is left. Closing can block for ever on a server that has stopped
// reading, so it is given only so long.
func (s *session) shutDown() {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = s.Close() // the link is cut either way
		if s.program != nil {
			s.program.awaitEnd()
		}
	}()

	select {
	case <-closed:
	case <-time.After(shutdownGrace):
	}
	s.abort()
}

// withOutput adds what a program printed, which is often the only word of why it ended. Over HTTP, it adds
// the one cause that the SDK leaves out.
func (s *session) withOutput(err error) error {
	if s.program == nil {
		if s.link.overflowed.Load() {
			return fmt.Errorf("%w; %w", err, errLongEvent)
		}
		return err
	}
	written := s.program.printed.Text(maxPrinted, s.secrets.current().RedactErrorStart)
	if written == "" {
		return err
	}
	return fmt.Errorf("%w; it wrote: %s", err, written)
}
