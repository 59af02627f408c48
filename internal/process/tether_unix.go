//go:build unix && !linux

package process

import (
	"fmt"
	"os/exec"
)

// watchdogScript reads the id of a process group, and kills the group if its input ends before a second line.
const watchdogScript = `read group || exit; read released || kill -s KILL -- "-$group"`

// startTethered starts a command whose process group is killed if this process ends before release is called.
// Only Linux lets a pipe send SIGKILL, so here a shell waits for the pipe to close. These systems all have one.
func startTethered(cmd *exec.Cmd) (release func(), err error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env = []string{}
	useOwnGroup(watchdog) // a signal to this process's group must not end it too
	pipe, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, fmt.Errorf("starting the command's watchdog: %w", err)
	}
	dismiss := func() {
		_ = pipe.Close()    // it may have been killed
		_ = watchdog.Wait() // its status says nothing of the command
	}

	if err := cmd.Start(); err != nil {
		dismiss()
		return nil, err
	}
	fmt.Fprintln(pipe, cmd.Process.Pid)
	return func() {
		fmt.Fprintln(pipe)
		dismiss()
	}, nil
}
