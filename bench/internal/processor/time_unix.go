//go:build unix

package processor

import (
	"syscall"
	"time"
)

// Time returns what this process has used so far, in all its threads.
func Time() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
