package mcp

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agx-framework/agx/internal/process"
)

// A program is stopped in steps. Its standard input is closed, and it is signalled after terminateAfter. Once it has
// ended, its children get pipeGrace to let go of its output. At shutdownGrace they are all killed, whatever their
// state.
const (
	terminateAfter = shutdownGrace / 2
	pipeGrace      = shutdownGrace / 4
)

// maxPrinted is how much of what a program prints is kept for an error's message.
const maxPrinted = 2 << 10

// program is the link to a server that speaks over standard input and output. It is an mcp.Transport, and its own
// mcp.Connection. The SDK's ends the session at the first line that is not a message.
type program struct {
	cmd   *exec.Cmd
	stdin io.WriteCloser
	// printed holds its standard error, and the stray lines of its standard output.
	printed *process.Output
	strays  strays

	// writing holds a token while a message is being written.
	writing chan struct{}
	// messages is closed at the end of the output, once readErr is set.
	messages chan jsonrpc.Message
	readErr  error
	// closed is closed by Close, and ended when the program has been waited for.
	closed, ended chan struct{}
	closeOnce     sync.Once
}

func startProgram(server Server) (*program, error) {
	p := &program{
		cmd:      process.Command(server.Command, server.Dir, server.Env, server.HideEnv),
		printed:  &process.Output{Limit: maxPrinted},
		writing:  make(chan struct{}, 1),
		messages: make(chan jsonrpc.Message),
		closed:   make(chan struct{}),
		ended:    make(chan struct{}),
	}
	// Wait would close a pipe from StdoutPipe, perhaps with the last answer still in it.
	stdout, childsEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childsEnd.Close()
	p.cmd.Stdout = childsEnd
	p.cmd.Stderr = p.printed
	p.cmd.WaitDelay = pipeGrace

	wait, err := p.start()
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	go p.clearUp(wait)
	go p.read(stdout)
	return p, nil
}

func (p *program) start() (wait func() error, err error) {
	p.stdin, err = p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return process.Start(p.cmd)
}

func (p *program) clearUp(wait func() error) {
	_ = wait()          // what it printed says more than its status
	process.Kill(p.cmd) // its children
	close(p.ended)
}

func (p *program) read(stdout io.ReadCloser) {
	defer stdout.Close()
	defer close(p.messages)

	p.readErr = scanMessages(stdout, p.noteStray, func(message jsonrpc.Message) {
		select {
		case p.messages <- message:
		case <-p.closed: // it may still print as it ends, and must not be blocked
		}
	})
	if p.readErr == nil {
		p.readErr = errors.New("the program closed its output")
		p.endsWithin(pipeGrace) // so that its last words are in the error
	}
}

func (p *program) noteStray(line string) {
	p.strays.note(line)
	_, _ = io.WriteString(p.printed, line+"\n") // it never fails
}

func (p *program) endsWithin(limit time.Duration) bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(limit):
		return false
	}
}

// awaitEnd follows Close.
func (p *program) awaitEnd() {
	if !p.endsWithin(terminateAfter) {
		_ = p.cmd.Process.Signal(syscall.SIGTERM) // where that fails, it is killed
		<-p.ended
	}
}

// kill ends the program and its children, and returns when it has gone.
func (p *program) kill() {
	select {
	case <-p.ended: // its id may be another's by now
	default:
		process.Kill(p.cmd)
		p.endsWithin(shutdownGrace)
	}
}

// Connect implements mcp.Transport.
func (p *program) Connect(context.Context) (mcp.Connection, error) { return p, nil }

// SessionID implements mcp.Connection.
func (p *program) SessionID() string { return "" }

// Read implements mcp.Connection.
func (p *program) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-p.messages:
		if !ok {
			return nil, p.readErr
		}
		return message, nil
	case <-p.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write implements mcp.Connection. It returns when ctx ends, even if the program has stopped reading. The rest of the
// message is then still written, should it read again, since half a line would spoil the next.
func (p *program) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	delivery := beginSending(ctx, methodOf(message))
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case p.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}

	delivery.mayHaveRun.Store(true)
	written := make(chan error, 1)
	go func() {
		n, err := p.stdin.Write(append(line, '\n'))
		delivery.mayHaveRun.Store(n >= len(line))
		<-p.writing
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close implements mcp.Connection. It asks the program to end, and does not wait.
func (p *program) Close() error {
	p.closeOnce.Do(func() {
		close(p.closed)
		_ = p.stdin.Close() // Wait may have closed it
	})
	return nil
}

// methodOf returns "" for a response.
func methodOf(message jsonrpc.Message) string {
	if request, ok := message.(*jsonrpc.Request); ok {
		return request.Method
	}
	return ""
}
