package process

import (
	"os/exec"
	"runtime"
	"sync"
)

// Start starts a command from [Command], and returns the function to call in place of its Wait.
//
// On Unix, the command's process group is killed if this process ends first, however it ends. What the command leaves
// running when it ends is left alone, and so is a process that has moved to another group.
func Start(cmd *exec.Cmd) (wait func() error, err error) {
	started := make(chan error)
	ended := make(chan error, 1)
	go func() {
		// Linux takes the thread that starts a program for its parent, so that thread must last as long as the program.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()

		release, err := startTethered(cmd)
		started <- err
		if err != nil {
			return
		}
		err = cmd.Wait()
		release()
		ended <- err
	}()

	if err := <-started; err != nil {
		return nil, err
	}
	return sync.OnceValue(func() error { return <-ended }), nil
}
