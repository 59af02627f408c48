package process

import (
	"os"
	"os/exec"
	"syscall"
)

// startTethered starts a command whose process group is killed if this process ends before release is called.
//
// The kernel does the killing. When one end of a pipe closes, it signals the owner of the other end, and the owner may
// be a process group and the signal SIGKILL. This process holds both ends, and sets up both, since they close in no
// promised order when it dies. So the command inherits nothing that it could close, and no shell is needed.
func startTethered(cmd *exec.Cmd) (release func(), err error) {
	var ends [2]int
	if err := syscall.Pipe2(ends[:], syscall.O_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("pipe2", err)
	}
	release = func() {
		for _, end := range ends {
			fcntl(end, syscall.F_SETFL, 0) // both, before either closes
		}
		for _, end := range ends {
			_ = syscall.Close(end) // nothing was written
		}
	}

	// The group has no id until the command has started. This covers that moment, though not for its children.
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	for _, end := range ends {
		fcntl(end, syscall.F_SETOWN, -cmd.Process.Pid)
		fcntl(end, syscall.F_SETSIG, int(syscall.SIGKILL))
		fcntl(end, syscall.F_SETFL, syscall.O_ASYNC)
	}
	return release, nil
}

// fcntl reports no error, because a command must still run in a sandbox that lacks one of these settings.
func fcntl(fd, setting, value int) {
	_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), uintptr(setting), uintptr(value))
}
