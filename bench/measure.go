package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"
)

// task is a piece of work to be timed. It is called many times, and fails if its result is wrong.
type task func(context.Context) error

// cost is what one call of a task takes, on average over a round.
type cost struct {
	time        time.Duration
	bytes       float64
	allocations float64
}

// minRound is long enough for a round to pay its share of garbage collection.
const minRound = 60 * time.Millisecond

// interleave runs the tasks in turn, round after round, and returns the cost of each in its fastest round.
// Noise only ever adds time, so the fastest round is the nearest to the truth.
func interleave(ctx context.Context, rounds int, tasks ...task) ([]cost, error) {
	best := make([]cost, len(tasks))
	for round := range rounds {
		for i, work := range tasks {
			measured, err := measureRound(ctx, work)
			if err != nil {
				return nil, err
			}
			if round == 0 || measured.time < best[i].time {
				best[i] = measured
			}
		}
	}
	return best, nil
}

// measureRound calls a task at least once, and until minRound has passed.
func measureRound(ctx context.Context, work task) (cost, error) {
	var before, after runtime.MemStats
	runtime.GC() // so that no task collects another's garbage
	runtime.ReadMemStats(&before)

	calls := 0
	start := time.Now()
	for calls == 0 || time.Since(start) < minRound {
		if err := work(ctx); err != nil {
			return cost{}, err
		}
		calls++
	}
	elapsed := time.Since(start)

	runtime.ReadMemStats(&after)
	return cost{
		time:        elapsed / time.Duration(calls),
		bytes:       float64(after.TotalAlloc-before.TotalAlloc) / float64(calls),
		allocations: float64(after.Mallocs-before.Mallocs) / float64(calls),
	}, nil
}

// resetHeap keeps one measurement from shaping the next. A large buffer that is left in a
// library's sync.Pool would make the collector run less often. It takes two collections to empty a pool.
func resetHeap() {
	runtime.GC()
	debug.FreeOSMemory()
}

// ratio returns how many times longer a is than b.
func ratio(a, b time.Duration) float64 {
	return float64(a) / float64(b)
}
