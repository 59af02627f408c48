// Command load measures a real agx serve, with storage on, against a mock provider on loopback.
//
//	go run ./load [-check]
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

	held, err := withServer(func(b *bench) (streamResult, error) { return b.holdStreams(ctx, streams) })
	if err != nil {
		return err
	}
	fmt.Printf("streams     %d open at once; all arrived whole and were stored\n", streams)
	fmt.Printf("memory      %.0f KB a stream (target %d); %.0f KB when all end at once\n", held.openKB, targetStreamKB, held.endingKB)
	calls, err := withServer(func(b *bench) (callResult, error) { return b.timeCalls(ctx) })
	if err != nil {
		return err
	}
	added := calls.through - calls.direct
	fmt.Printf("latency     %.2f ms added at the median (target under %s); %.2f ms direct\n", added.Seconds()*1000, targetAdded, calls.direct.Seconds()*1000)
	fmt.Printf("throughput  %.0f requests a second, from %d clients\n", calls.perSecond, clients)
	if check && (held.openKB > targetStreamKB || added >= targetAdded) {
		return errors.New("a target was missed")
	}
	return nil
}
