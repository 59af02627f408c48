//go:build !unix

package main

import "time"

var processStart = time.Now()

// processorTime returns the time on the clock since this process began, which has to stand in on this system.
func processorTime() time.Duration { return time.Since(processStart) }
