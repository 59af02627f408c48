package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/agx-framework/agx/bench/internal/processor"
)

// measureCPU returns the seconds of processor time that the work takes, the collector's included. Waiting for the disk
// does not count. It repeats the work until that comes to minRound.
func measureCPU(ctx context.Context, t trial) (float64, error) {
	var used time.Duration
	calls := 0
	resetHeap()
	for used < minRound {
		if err := t.getReady(ctx); err != nil {
			return 0, err
		}
		before := processor.Time()
		if err := t.work(ctx); err != nil {
			return 0, err
		}
		used += processor.Time() - before
		calls++
	}
	return used.Seconds() / float64(calls), nil
}

const (
	// With eagerGCPercent, collections come often enough for one to fall near the peak.
	eagerGCPercent = 5
	sampleEvery    = 200 * time.Microsecond
	// leastPeak is the lowest peak that is reported. A ratio of smaller ones would be noise.
	leastPeak = 2e6
)

// measurePeak returns the most bytes of Go's heap that the work has in use at once. SQLite's own cache, whose size is
// fixed, is not among them.
func measurePeak(ctx context.Context, t trial) (float64, error) {
	if err := t.getReady(ctx); err != nil {
		return 0, err
	}
	defer debug.SetGCPercent(debug.SetGCPercent(eagerGCPercent))
	resetHeap()
	before := liveBytes()

	done := make(chan error)
	go func() { done <- t.work(ctx) }()
	samples := time.Tick(sampleEvery)
	peak := before
	for {
		select {
		case <-samples:
			peak = max(peak, liveBytes())
		case err := <-done:
			peak = max(peak, liveBytes())
			return max(peak-before, leastPeak), err
		}
	}
}

// liveBytes returns what the last collection found in use.
func liveBytes() float64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

func (t trial) getReady(ctx context.Context) error {
	if t.reset == nil {
		return nil
	}
	err := t.reset(ctx)
	runtime.GC() // so that the work does not collect this garbage
	return err
}
