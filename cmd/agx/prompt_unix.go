//go:build unix

package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// hasTypedAhead reports whether a person at a terminal has typed a line that has not been read.
func (a *app) hasTypedAhead() bool {
	terminal, isFile := a.stdin.(*os.File)
	if !isFile || !isTerminal(terminal) {
		return false
	}
	ready, err := unix.Poll([]unix.PollFd{{Fd: int32(terminal.Fd()), Events: unix.POLLIN}}, 0)
	return err == nil && ready > 0
}
