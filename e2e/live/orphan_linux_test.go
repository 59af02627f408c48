package live

import "syscall"

// Without this, a test that panics would leave its servers running.
func init() { serverAttributes = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
