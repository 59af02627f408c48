package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// patience bounds a start or a stop, on a busy machine.
const patience = time.Minute

// Options describes a process. It inherits no key and no configuration.
type Options struct {
	// Dir is its working folder and its home. It is needed.
	Dir string
	// Store defaults to agx.db in Dir.
	Store string
	// Provider is the loopback base URL of every provider. With none, the process simulates them.
	Provider string
	// Args follow the command's name, and Env adds NAME=value pairs.
	Args, Env []string
}

// Process is a running agx.
type Process struct {
	// URL is where a server listens, with no slash at the end.
	URL string

	cmd    *exec.Cmd
	log    *log
	exited chan struct{}
	err    error
}

// Serve starts agx serve on a free loopback port, and returns once it listens.
func Serve(opts Options) (*Process, error) {
	return start(opts, "listening", "serve", "--addr", "127.0.0.1:0")
}

// Work starts agx worker, and returns once it has reached its store.
func Work(opts Options) (*Process, error) { return start(opts, "working", "worker") }

func start(opts Options, readyMessage string, command ...string) (*Process, error) {
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	if opts.Dir == "" {
		return nil, errors.New("a process needs a folder")
	}
	if opts.Provider == "" {
		command = append(command, "--simulate")
	}
	p := &Process{cmd: exec.Command(binary, slices.Concat(command, opts.Args)...), log: newLog(readyMessage), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stderr, p.cmd.SysProcAttr = opts.Dir, opts.environment(), p.log, dieWithParent()
	started := make(chan error)
	go p.supervise(started)
	if err := <-started; err != nil {
		return nil, err
	}
	select {
	case p.URL = <-p.log.ready:
		return p, nil
	case <-p.exited:
	case <-time.After(patience):
		p.Kill()
	}
	return nil, fmt.Errorf("agx %s did not start (%s):\n%s", command[0], p.cmd.ProcessState, p.Log())
}

func (p *Process) supervise(started chan<- error) {
	runtime.LockOSThread() // for dieWithParent, the parent is the thread that started it
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	if started <- err; err == nil {
		p.err = p.cmd.Wait()
		close(p.exited)
	}
}

func (o Options) environment() []string {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + o.Dir, "AGX_STORE=" + cmp.Or(o.Store, filepath.Join(o.Dir, "agx.db"))}
	if o.Provider != "" {
		env = append(env, "OPENAI_BASE_URL="+o.Provider, "ANTHROPIC_BASE_URL="+o.Provider, "OPENAI_API_KEY=test-key", "ANTHROPIC_API_KEY=test-key")
	}
	return append(env, o.Env...)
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
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.Kill()
	}
	if p.err != nil {
		return fmt.Errorf("agx did not stop cleanly: %w\n%s", p.err, p.Log())
	}
	return nil
}

// Kill sends SIGKILL and waits. It may be called again, or after Stop.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}
