//go:build !linux

package harness

import "syscall"

// dieWithParent asks for nothing, since only Linux can end a process with its parent.
func dieWithParent() *syscall.SysProcAttr {
	return nil
}
