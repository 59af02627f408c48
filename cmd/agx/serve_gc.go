package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go collects garbage each time the heap has doubled. A quiet server's is so small that this is every few requests,
// and a busy one's so large that doubling wastes hundreds of megabytes. So a server lets it grow by a set amount.
const (
	heapHeadroom   = 8 << 20
	leastGCPercent = 40
	mostGCPercent  = 300
)

// paceGC adjusts the collector after each of its cycles until the context ends, unless the operator has set GOGC.
func paceGC(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	percent := 100
	defer debug.SetGCPercent(debug.SetGCPercent(percent))

	scanned := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	for {
		select {
		case <-ctx.Done():
			return
		case <-nextCollection():
		}
		metrics.Read(scanned)
		if wanted := gcPercentFor(scanned[0].Value.Uint64() + scanned[1].Value.Uint64()); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}

// nextCollection returns a channel that is closed once the collector has run.
func nextCollection() <-chan struct{} {
	collected := make(chan struct{})
	garbage := new(*byte) // it has a pointer, so it shares its memory with nothing that lives longer
	runtime.AddCleanup(garbage, func(done chan struct{}) { close(done) }, collected)
	return collected
}

// gcPercentFor goes in steps, since each change stops the program for a moment.
func gcPercentFor(liveBytes uint64) int {
	const step = 20
	percent := int(heapHeadroom * 100 / max(liveBytes, 1))
	return min(max(percent/step*step, leastGCPercent), mostGCPercent)
}
