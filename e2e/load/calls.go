package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// samples is the number of single calls that are timed, each way.
	samples = 1000
	// clients send burst requests between them, as fast as they are answered.
	clients, burst = 64, 10_000
)

type callResult struct {
	direct, through time.Duration // medians
	perSecond       float64
}

func (b *bench) timeCalls(ctx context.Context) (result callResult, err error) {
	var sent atomic.Int64
	call := func(url string) (time.Duration, error) {
		body, began := request(fmt.Sprint("Call ", sent.Add(1)), false), time.Now()
		_, err := b.fetch(ctx, url, body)
		return time.Since(began), err
	}
	direct, through := b.providerURL+"/chat/completions", b.serverURL+"/api/v1/requests"
	times := map[string][]time.Duration{}
	for range samples { // in turn, so that a busy moment slows both
		for _, url := range [...]string{direct, through} {
			took, err := call(url)
			if err != nil {
				return result, err
			}
			times[url] = append(times[url], took)
		}
	}
	result.direct, result.through = median(times[direct]), median(times[through])

	var sending sync.WaitGroup
	var taken atomic.Int64
	failures, began := make([]error, clients), time.Now()
	for i := range clients {
		sending.Go(func() {
			for failures[i] == nil && taken.Add(1) <= burst {
				_, failures[i] = call(through)
			}
		})
	}
	sending.Wait()
	result.perSecond = burst / time.Since(began).Seconds()
	return result, errors.Join(append(failures, b.checkStored(ctx, samples+burst))...)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
