//go:build !unix

package processor

import "time"

var processStart = time.Now()

// Time returns the time on the clock since this process began, which has to stand in on this system.
func Time() time.Duration { return time.Since(processStart) }
