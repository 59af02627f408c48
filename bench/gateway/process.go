package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"time"
)

const (
	loopback = "127.0.0.1"
	// timeToStart allows for LiteLLM's imports on a busy machine.
	timeToStart = 3 * time.Minute
)

// process is a running server.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// command returns a program that runs in the site's folder. It inherits no key, proxy or configuration.
func (s *site) command(ctx context.Context, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = s.folder
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.folder}, env...)
	return cmd
}

// launch starts a contender's server, which ends with the site, and waits until a GET of healthPath succeeds.
func (s *site) launch(ctx context.Context, c *contender, cmd *exec.Cmd, healthPath string) error {
	// Through a pipe, each line of the log would wake the process that holds the stopwatch.
	logFile, err := os.CreateTemp(s.folder, "*.log")
	if err != nil {
		return err
	}
	defer logFile.Close()
	cmd.Stdout = logFile
	cmd.Stderr = logFile
	if err := cmd.Start(); err != nil {
		return err
	}

	p := &process{cmd: cmd, exited: make(chan struct{})}
	s.processes = append(s.processes, p)
	c.pid = cmd.Process.Pid
	c.logPath = logFile.Name()
	go func() {
		_ = cmd.Wait() // it ends by being killed, or else its log says why
		close(p.exited)
	}()
	return c.blame(p.awaitHealthy(ctx, c, healthPath))
}

// blame adds the contender's name and the end of its log to an error, and returns nil for nil.
func (c *contender) blame(err error) error {
	if err == nil {
		return nil
	}
	const shownBytes = 4000
	logged, _ := os.ReadFile(c.logPath) // the error stands without it
	return fmt.Errorf("%s: %w\n%s", c.name, err, logged[max(len(logged)-shownBytes, 0):])
}

func (p *process) awaitHealthy(ctx context.Context, c *contender, path string) error {
	ctx, cancel := context.WithTimeout(ctx, timeToStart)
	defer cancel()
	for {
		_, err := c.fetch(ctx, http.MethodGet, path)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-p.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return err
		}
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return "", err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	return strconv.Itoa(port), listener.Close()
}

// runToEnd runs a step of a build or an installation. If that fails, the error holds its output.
func runToEnd(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
