package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// comparison sets AGX beside a peer.
type comparison struct {
	name string
	// stores gives AGX's key a cap, and has it keep every call in SQLite.
	stores bool
	peer   peer
	// maxRatio is the target: the most that AGX's figure may be, over the peer's.
	maxRatio float64
	// ofMemory compares the peak with many streams open, and not the latency that is added to one call.
	ofMemory bool
}

var (
	storageOn  = comparison{name: "Storage on", stores: true, peer: liteLLM, maxRatio: 1.0 / 10}
	storageOff = comparison{name: "Storage off", peer: reverseProxy, maxRatio: 3}
	peakMemory = comparison{name: "Memory", stores: true, peer: liteLLM, maxRatio: 1.0 / 5, ofMemory: true}
)

// benchCase is the smallest piece of work that -only can choose.
type benchCase struct {
	comparison comparison
	work       workload
}

func (c benchCase) name() string { return c.comparison.name + ", " + c.work.name() }

// allCases returns them in the order of the report.
func allCases() []benchCase {
	var all []benchCase
	add := func(c comparison, behind protocol, streamed bool) {
		for _, size := range []size{short, long} {
			all = append(all, benchCase{c, workload{size: size, behind: behind, streamed: streamed}})
		}
	}
	add(storageOn, chat, false)
	add(storageOn, messages, false)
	add(storageOff, chat, false)
	add(storageOff, chat, true)
	add(peakMemory, chat, true)
	return all
}

func casesMatching(only *regexp.Regexp) ([]benchCase, error) {
	chosen := slices.DeleteFunc(allCases(), func(c benchCase) bool { return !only.MatchString(c.name()) })
	if len(chosen) > 0 {
		return chosen, nil
	}
	var names []string
	for _, c := range allCases() {
		names = append(names, c.name())
	}
	return nil, fmt.Errorf("-only matches none of the cases:\n%s", strings.Join(names, "\n"))
}

// timeForRound bounds a case, so that a gateway which stops answering does not hang the run.
const timeForRound = 2 * time.Minute

// take measures a case, and adds its rows to the report. A missed target is a row and not an error.
func (c benchCase) take(ctx context.Context, opts options, r *report) error {
	s, err := startSite(ctx, c.comparison, opts)
	if err != nil {
		return err
	}
	defer s.close()

	rounds := max(opts.rounds, 1)
	ctx, cancel := context.WithTimeout(ctx, time.Duration(rounds)*timeForRound)
	defer cancel()
	if c.comparison.ofMemory {
		err = measureMemory(ctx, s, c, r)
	} else {
		err = measureLatency(ctx, s, c, rounds, r)
	}
	if err != nil {
		return err
	}
	return checkStored(ctx, s.agx, c.comparison.stores)
}
