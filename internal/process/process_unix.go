//go:build unix

package process

import (
	"errors"
	"os/exec"
	"syscall"
)

// useOwnGroup lets Kill reach the command's children, and keeps the terminal's Ctrl-C from reaching the command.
func useOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}

// Kill ends a command from [Command] and the processes that it started, without waiting for them.
// It does nothing to a command that has not started.
func Kill(cmd *exec.Cmd) {
	if cmd.Process != nil {
		group := -cmd.Process.Pid
		_ = syscall.Kill(group, syscall.SIGKILL) // they may have ended already
	}
}

// exists sends signal 0, which only checks that there is a process to receive it.
func exists(pid int) bool {
	err := syscall.Kill(pid, 0)
	return !errors.Is(err, syscall.ESRCH)
}
