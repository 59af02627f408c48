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
	// burstClients send burstCalls between them, as fast as they are answered.
	burstClients = 64
	burstCalls   = 10_000
)

// callResult is the speed of calls that are not streamed.
type callResult struct {
	// direct is the median time of a call to the provider, and through that of the same call through the server.
	direct    time.Duration
	through   time.Duration
	perSecond float64
}

func (r callResult) added() time.Duration {
	return r.through - r.direct
}

// timeCalls measures the latency that the server adds, and then its throughput.
func timeCalls(ctx context.Context, s *server) (callResult, error) {
	c := &caller{server: s}
	direct, through, err := c.medianLatencies(ctx)
	if err != nil {
		return callResult{}, err
	}
	perSecond, err := c.burst(ctx)
	if err != nil {
		return callResult{}, err
	}
	if err := s.checkStored(ctx, samples+burstCalls); err != nil {
		return callResult{}, err
	}
	return callResult{direct: direct, through: through, perSecond: perSecond}, nil
}

// caller numbers its calls, so that no two prompts are the same. It is safe for concurrent use.
type caller struct {
	server *server
	sent   atomic.Int64
}

// call returns the time that one call took.
func (c *caller) call(ctx context.Context, url string) (time.Duration, error) {
	number := c.sent.Add(1)
	body := requestBody(fmt.Sprint("Call ", number), false)
	start := time.Now()
	_, err := c.server.fetch(ctx, url, body)
	return time.Since(start), err
}

// medianLatencies calls the provider and the server in turn, so that a busy moment slows both.
func (c *caller) medianLatencies(ctx context.Context) (direct, through time.Duration, err error) {
	var directTimes, throughTimes []time.Duration
	for range samples {
		directTime, err := c.call(ctx, c.server.providerURL+"/chat/completions")
		if err != nil {
			return 0, 0, err
		}
		throughTime, err := c.call(ctx, c.server.requestsURL())
		if err != nil {
			return 0, 0, err
		}
		directTimes = append(directTimes, directTime)
		throughTimes = append(throughTimes, throughTime)
	}
	return median(directTimes), median(throughTimes), nil
}

// burst returns the number of calls that the server answers in a second, when it always has more waiting.
func (c *caller) burst(ctx context.Context) (float64, error) {
	tickets := make(chan struct{}, burstCalls)
	for range burstCalls {
		tickets <- struct{}{}
	}
	close(tickets)

	var clients sync.WaitGroup
	failures := make([]error, burstClients)
	start := time.Now()
	for i := range burstClients {
		clients.Go(func() {
			for range tickets {
				if _, err := c.call(ctx, c.server.requestsURL()); err != nil {
					failures[i] = err
					return
				}
			}
		})
	}
	clients.Wait()
	return burstCalls / time.Since(start).Seconds(), errors.Join(failures...)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
