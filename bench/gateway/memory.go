package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
)

const openStreams = 200

// footprint is a process's peak resident memory in bytes, once it has started and after the streams.
type footprint struct{ idle, peak float64 }

func measureMemory(ctx context.Context, s *site, c benchCase, r *report) error {
	footprints := map[*contender]*footprint{}
	for _, gateway := range s.gateways() {
		measured, err := footprintOf(ctx, s, gateway, c.work)
		if err != nil {
			return gateway.blame(err)
		}
		footprints[gateway] = &measured
	}
	r.addMemory(c, *footprints[s.agx], footprints[s.peer])
	return nil
}

func footprintOf(ctx context.Context, s *site, gateway *contender, work workload) (footprint, error) {
	idle, err := peakResident(gateway.pid)
	if err != nil {
		return footprint{}, err
	}
	requests, err := gateway.nextRequests(work, openStreams)
	if err != nil {
		return footprint{}, err
	}
	if err := holdStreams(ctx, s.direct, gateway, requests); err != nil {
		return footprint{}, err
	}
	peak, err := peakResident(gateway.pid)
	return footprint{idle, peak}, err
}

// holdStreams sends the requests all at once. No stream goes past its first delta until each has had that, so they are
// all open together, however slow the machine is.
func holdStreams(ctx context.Context, provider, gateway *contender, requests []request) error {
	if _, err := provider.fetch(ctx, http.MethodPost, holdPath); err != nil {
		return err
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	opened := make(chan struct{}, len(requests))
	for _, req := range requests {
		readers.Go(func() {
			if _, err := gateway.call(ctx, req, func() { opened <- struct{}{} }); err != nil {
				cancel(fmt.Errorf("stream %d: %w", req.number, err))
			}
		})
	}
	for count := range requests {
		select {
		case <-opened:
		case <-ctx.Done():
			return fmt.Errorf("with %d streams open: %w", count, context.Cause(ctx))
		}
	}

	if _, err := provider.fetch(ctx, http.MethodPost, releasePath); err != nil {
		return err
	}
	readers.Wait()
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return checkReceived(ctx, provider, requests)
}

// peakResident returns the kernel's own high-water mark in bytes, which misses no peak between two samples.
func peakResident(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "\nVmHWM:")
	var kibibytes float64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return 0, fmt.Errorf("reading the peak of memory: %w", err)
	}
	return kibibytes * 1024, nil
}
