//go:build !unix

package process

import (
	"errors"
	"os"
	"os/exec"
)

// useOwnGroup does nothing where there are no process groups.
func useOwnGroup(*exec.Cmd) {}

// startTethered only starts a command, which here outlives this process.
func startTethered(cmd *exec.Cmd) (release func(), err error) { return func() {}, cmd.Start() }

// Kill ends a command from [Command], but not the processes that it started, and does not wait for it.
// It does nothing to a command that has not started.
func Kill(cmd *exec.Cmd) {
	if cmd.Process != nil {
		_ = cmd.Process.Kill() // it may have ended already
	}
}

func exists(pid int) bool {
	p, err := os.FindProcess(pid)
	if err == nil {
		_ = p.Release() // only a handle is at stake
	}
	return err == nil || errors.Is(err, os.ErrPermission)
}
