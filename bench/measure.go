package main

import (
	"fmt"
	"log"
	"runtime"
	"time"
)

// figure is the cost of one call.
type figure struct {
	time               time.Duration
	bytes, allocations float64
}

func (f figure) String() string {
	rounded := f.time
	for unit := time.Duration(10); f.time >= 100*unit; unit *= 10 {
		rounded = f.time.Round(unit)
	}
	return fmt.Sprintf("%9s %10.1f KB %8.0f allocs", rounded, f.bytes/1e3, f.allocations)
}

// leastRound is long enough for a round to pay its share of garbage collection.
const leastRound = 60 * time.Millisecond

// interleave runs the contenders in turn, round after round, and returns each one's fastest round.
func interleave(rounds int, contenders ...func()) []figure {
	best := make([]figure, len(contenders))
	for round := range rounds {
		for i, work := range contenders {
			if f := measure(work); round == 0 || f.time < best[i].time {
				best[i] = f
			}
		}
	}
	return best
}

func measure(work func()) figure {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	calls, start := 0, time.Now()
	for ; calls == 0 || time.Since(start) < leastRound; calls++ {
		work()
	}
	took := time.Since(start)
	runtime.ReadMemStats(&after)
	return figure{took / time.Duration(calls), float64(after.TotalAlloc-before.TotalAlloc) / float64(calls), float64(after.Mallocs-before.Mallocs) / float64(calls)}
}

// checked ends the benchmark when a call gives a wrong result.
func checked(name string, c call, want result) func() {
	return func() {
		if got, err := c(); err != nil || got != want {
			log.Fatalf("%s: wrong result: %v\n got %.200v\nwant %.200v", name, err, got, want)
		}
	}
}

// score counts the targets.
type score struct{ met, all int }

func (s *score) judge(met bool, format string, args ...any) {
	verdict := "MISSED"
	if s.all++; met {
		verdict = "met"
		s.met++
	}
	fmt.Printf("    %-6s %s\n", verdict, fmt.Sprintf(format, args...))
}

func (s *score) atLeast(what string, got, least float64) {
	s.judge(got >= least, "%s: %.1f, target at least %g", what, got, least)
}

func (s *score) atMost(what string, got, most float64) {
	s.judge(got <= most, "%s: %.1f, target at most %g", what, got, most)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
