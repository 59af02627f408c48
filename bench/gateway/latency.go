package main

import (
	"context"
	"slices"
	"time"
)

const (
	// callsInTurn is how many calls a contender makes, one after another, before the next has its turn. To change at
	// every call would charge each with the work that the one before does after it has replied.
	callsInTurn = 20
	// settleTime lets that work finish at the end of a turn.
	settleTime = 20 * time.Millisecond
	// warmRounds are not counted. They open the connections, and load whatever is loaded on first use.
	warmRounds = 2
)

// measureLatency has the gateways and the direct way take turns, so that a busy moment slows them all.
func measureLatency(ctx context.Context, s *site, c benchCase, rounds int, r *report) error {
	all := append(s.gateways(), s.direct)
	timings := map[*contender][]timing{}
	for round := range warmRounds + rounds {
		for i := range all {
			next := all[(round+i)%len(all)]
			turn, err := takeTurn(ctx, s, next, c.work)
			if err != nil {
				return next.blame(err)
			}
			if round >= warmRounds {
				timings[next] = append(timings[next], turn...)
			}
		}
	}

	figuresOf := func(span func(timing) time.Duration) latencies {
		direct := median(timings[s.direct], span)
		figures := latencies{direct: direct, agx: median(timings[s.agx], span) - direct}
		if s.peer != nil {
			figures.peer = new(median(timings[s.peer], span) - direct)
		}
		return figures
	}
	r.addLatency(c, figuresOf(func(t timing) time.Duration { return t.toEnd }))
	if c.work.streamed {
		r.addFirstContent(c, figuresOf(func(t timing) time.Duration { return t.toContent }))
	}
	return nil
}

// latencies holds the median of a direct call, and what each gateway's median adds to it.
type latencies struct {
	direct, agx time.Duration
	// peer is nil if it was left out.
	peer *time.Duration
}

// takeTurn times some calls, and checks both their replies and what the provider got.
func takeTurn(ctx context.Context, s *site, c *contender, work workload) ([]timing, error) {
	if c == s.direct {
		work.behind = chat // nothing is there to translate, and the provider's work is the same
	}
	requests, err := c.nextRequests(work, callsInTurn)
	if err != nil {
		return nil, err
	}
	timings := make([]timing, len(requests))
	for i, req := range requests {
		timings[i], err = c.call(ctx, req, func() {})
		if err != nil {
			return nil, err
		}
	}
	select {
	case <-time.After(settleTime):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return timings, checkReceived(ctx, s.direct, requests)
}

func median(timings []timing, span func(timing) time.Duration) time.Duration {
	spans := make([]time.Duration, len(timings))
	for i, t := range timings {
		spans[i] = span(t)
	}
	slices.Sort(spans)
	return spans[len(spans)/2]
}
