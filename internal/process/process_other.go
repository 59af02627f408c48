//go:build !unix

package process

import (
	"errors"
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) {}

// Kill ends a started command.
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
