package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// patience bounds a start or a stop, on a busy machine.
const patience = time.Minute

// Process is a running agx. Whoever starts one ends it, with [Process.Stop] or [Process.Kill].
type Process struct {
	// URL is where a server listens, with no slash at the end. A worker has none.
	URL string

	cmd *exec.Cmd
	log *log
	// exited is closed when the process has ended, and exitErr may be read after that.
	exited  chan struct{}
	exitErr error
}

// Serve starts agx serve on a free loopback port, and returns once it listens.
// If it fails to, the error holds its log.
func Serve(opts Options) (*Process, error) {
	return start(opts, "listening", "serve", "--addr", "127.0.0.1:0")
}

// Work starts agx worker, and returns once it has reached its store. If it fails to, the error holds its log.
func Work(opts Options) (*Process, error) {
	return start(opts, "working", "worker")
}

// start runs a command of agx, and waits until it logs readyMessage.
func start(opts Options, readyMessage string, command ...string) (*Process, error) {
	p, err := newProcess(opts, readyMessage, command)
	if err != nil {
		return nil, err
	}
	started := make(chan error)
	go p.supervise(started)
	if err := <-started; err != nil {
		return nil, err
	}
	select {
	case url := <-p.log.ready:
		p.URL = url
		return p, nil
	case <-p.exited:
	case <-time.After(patience):
		p.Kill()
	}
	return nil, fmt.Errorf("agx %s did not start (%s):\n%s", command[0], p.cmd.ProcessState, p.Log())
}

func newProcess(opts Options, readyMessage string, command []string) (*Process, error) {
	if opts.Provider == "" {
		command = append(command, "--simulate")
	}
	cmd, err := opts.command(command...)
	if err != nil {
		return nil, err
	}
	stderr := newLog(readyMessage)
	cmd.Stderr = stderr
	cmd.SysProcAttr = dieWithParent()
	return &Process{cmd: cmd, log: stderr, exited: make(chan struct{})}, nil
}

// supervise starts the process and waits for its end. It holds on to its thread all the while, because for
// dieWithParent the parent is the thread that started the process.
func (p *Process) supervise(started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	err := p.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	p.exitErr = p.cmd.Wait()
	close(p.exited)
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns what it has logged so far.
func (p *Process) Log() string { return p.log.String() }

// Signal sends it a signal. If it has already ended, the error says how.
func (p *Process) Signal(signal os.Signal) error {
	err := p.cmd.Process.Signal(signal)
	if errors.Is(err, os.ErrProcessDone) {
		<-p.exited
		return fmt.Errorf("%w (%s):\n%s", err, p.cmd.ProcessState, p.Log())
	}
	return err
}

// Stop sends SIGTERM, waits, and fails unless the exit status is 0.
func (p *Process) Stop() error {
	_ = p.Signal(syscall.SIGTERM) // it may have ended already
	return p.Wait()
}

// Wait is the rest of Stop, for a process that has been sent its signal.
func (p *Process) Wait() error {
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.Kill()
	}
	if p.exitErr != nil {
		return fmt.Errorf("agx did not stop cleanly: %w\n%s", p.exitErr, p.Log())
	}
	return nil
}

// Kill sends SIGKILL and waits. It may be called again, or after Stop.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}
