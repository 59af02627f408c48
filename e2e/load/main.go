// Command load measures a real agx serve, with storage on, against a mock provider on loopback. It prints a
// Markdown table for docs/performance.md.
//
//	go run ./load [-check] [-streams N]
//
// streams.go measures the memory of open streams, and calls.go the latency and throughput of whole replies.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/agx-framework/agx/e2e/internal/harness"
)

const (
	targetStreamKB = 150
	targetAdded    = 2 * time.Millisecond
)

const (
	// maxStreams is the server's default limit on requests in progress, less room for the measuring.
	maxStreams = 9_900
	timeLimit  = 5 * time.Minute
)

func main() {
	streams := flag.Int("streams", 5000, "streams to hold open at once")
	check := flag.Bool("check", false, "exit with 1 if a target is missed")
	flag.Parse()
	if *streams < 1 || *streams > maxStreams {
		fmt.Fprintf(os.Stderr, "load: -streams is from 1 to %d\n", maxStreams)
		os.Exit(2)
	}
	if err := run(*streams, *check); err != nil {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

func run(streams int, check bool) error {
	defer harness.RemoveBinary()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()

	memory, err := withServer(ctx, holdStreams(streams))
	if err != nil {
		return err
	}
	calls, err := withServer(ctx, timeCalls)
	if err != nil {
		return err
	}
	printTable(streams, memory, calls)

	missed := memory.openKB > targetStreamKB || calls.added() >= targetAdded
	if check && missed {
		return errors.New("a target was missed")
	}
	return nil
}

func printTable(streams int, memory streamResult, calls callResult) {
	fmt.Println("| Measure | Result | Target |")
	fmt.Println("|---|--:|--:|")
	fmt.Printf("| Server memory for each of %d open streams, none lost | %.0f KB | %d KB |\n",
		streams, memory.openKB, targetStreamKB)
	fmt.Printf("| The same when all end at once | %.0f KB | |\n", memory.endingKB)
	fmt.Printf("| Latency that the server adds at the median, storing in SQLite | %.2f ms | %g ms |\n",
		milliseconds(calls.added()), milliseconds(targetAdded))
	fmt.Printf("| The same call without the server | %.2f ms | |\n", milliseconds(calls.direct))
	fmt.Printf("| Requests a second through the server, from %d clients | %.0f | |\n", burstClients, calls.perSecond)
}

func milliseconds(d time.Duration) float64 {
	return float64(d) / float64(time.Millisecond)
}
