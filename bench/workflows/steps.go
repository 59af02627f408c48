package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agx-framework/agx/bench/internal/markdown"
)

// turn is the least time for which an engine works in a round.
const turn = time.Second

// stepCase is one comparison. Its time includes starting and ending each workflow.
type stepCase struct {
	atOnce, steps int
	// leastRatio is the target for AGX's steps a second over the peer's.
	leastRatio float64
}

var stepCases = []stepCase{
	{atOnce: 64, steps: 100, leastRatio: 2},
	{atOnce: 1, steps: 100, leastRatio: 1},
	{atOnce: 64, steps: 10, leastRatio: 2},
	{atOnce: 1, steps: 10, leastRatio: 1},
}

// engine runs the same workflow in one library: a chain of steps, each of which stores a [tally].
type engine interface {
	// run carries out a new workflow in this process, and returns its id and what its last step returned.
	run(ctx context.Context, steps int) (id string, last tally, err error)
	// storedSteps reads back how many results a workflow has stored.
	storedSteps(ctx context.Context, id string) (int, error)
}

// tally is a step's result.
type tally struct {
	Count int    `json:"count"`
	Note  string `json:"note"`
}

// next is the work of a step.
func (t tally) next() tally {
	return tally{Count: t.Count + 1, Note: "The receipt was read, and its total agrees with the claim."}
}

func stepName(i int) string { return "step-" + strconv.Itoa(i) }

func (c stepCase) name() string {
	return fmt.Sprintf("Steps: %d at once, of %d steps", c.atOnce, c.steps)
}

func (c stepCase) take(ctx context.Context, opts options, r *report) error {
	return withDatabase(ctx, opts.postgres, func(db *database) error {
		if err := db.checkDurable(ctx); err != nil {
			return err
		}
		ours, err := openAGX(ctx, db.url)
		if err != nil {
			return err
		}
		defer ours.close()
		peer, err := openDBOS(ctx, db.url)
		if err != nil {
			return err
		}
		defer peer.close()
		return c.compare(ctx, opts.rounds, ours, peer, r)
	})
}

// compare has the engines take turns, so that a busy moment slows both. A first round, in which they open their
// connections and prepare their statements, does not count.
func (c stepCase) compare(ctx context.Context, rounds int, ours, peer engine, r *report) error {
	var ourRates, peerRates, ratios []float64
	for round := range rounds + 1 {
		ourRate, err := c.stepsPerSecond(ctx, ours)
		if err != nil {
			return fmt.Errorf("AGX: %w", err)
		}
		peerRate, err := c.stepsPerSecond(ctx, peer)
		if err != nil {
			return fmt.Errorf("DBOS: %w", err)
		}
		if round > 0 {
			ourRates = append(ourRates, ourRate)
			peerRates = append(peerRates, peerRate)
			ratios = append(ratios, ourRate/peerRate)
		}
	}

	r.atLeast(c.name(), median(ratios), c.leastRatio, markdown.Times)
	r.steps.Add(strconv.Itoa(c.atOnce), strconv.Itoa(c.steps),
		markdown.Count(median(ourRates)), markdown.Count(median(peerRates)), markdown.Number(median(ratios)),
		markdown.Number(slices.Min(ratios))+" to "+markdown.Number(slices.Max(ratios)), markdown.Number(c.leastRatio))
	return nil
}

// stepsPerSecond keeps so many workflows going for a turn, and lets them finish. It checks every result, and afterwards
// that one workflow's steps are in the database.
func (c stepCase) stepsPerSecond(ctx context.Context, e engine) (float64, error) {
	runtime.GC() // so that neither engine collects the other's garbage
	var finished atomic.Int64
	var lastID atomic.Pointer[string]
	var callers errgroup.Group
	start := time.Now()
	for range c.atOnce {
		callers.Go(func() error {
			for isFirst := true; isFirst || time.Since(start) < turn; isFirst = false {
				id, last, err := e.run(ctx, c.steps)
				if err != nil {
					return err
				}
				if last.Count != c.steps {
					return fmt.Errorf("a workflow counted %d steps, not %d", last.Count, c.steps)
				}
				finished.Add(1)
				lastID.Store(&id)
			}
			return nil
		})
	}
	if err := callers.Wait(); err != nil {
		return 0, err
	}
	rate := float64(finished.Load()) * float64(c.steps) / time.Since(start).Seconds()

	stored, err := e.storedSteps(ctx, *lastID.Load())
	if err == nil && stored != c.steps {
		err = fmt.Errorf("a workflow stored %d steps, not %d", stored, c.steps)
	}
	return rate, err
}

func median(figures []float64) float64 {
	return slices.Sorted(slices.Values(figures))[len(figures)/2]
}
