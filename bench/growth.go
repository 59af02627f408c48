package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/agx-framework/agx/bench/internal/markdown"
)

// The targets at largeScale times the input, for what may follow it and for what is to stay flat. Memory is to follow
// the largest item, and so to stay flat when there are only more items.
const (
	maxLinearGrowth = 12
	maxFlatGrowth   = 2
)

// The most rounds that are taken. One round of the larger input may take seconds.
const (
	maxCPURounds  = 5
	maxPeakRounds = 3
)

// growth compares some work on the store with itself, at ten times the input.
type growth struct {
	// work says what is done, and input what there is ten times as much of.
	work, input string
	// itemGrows says that the largest item is ten times as large too.
	itemGrows bool
	// readsNoMore says that the work has no need of what was added, so its CPU is to stay flat.
	readsNoMore bool
	prepare     preparation
}

// trial is work that can be repeated, if reset comes before it each time. Only work is measured, and reset may be nil.
type trial struct{ reset, work task }

func (g growth) name() string {
	return "Growth: " + g.work + ", " + g.input
}

func (g growth) take(ctx context.Context, r *report, rounds int) error {
	folder, err := os.MkdirTemp("", "agx-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	var trials []trial
	for _, scale := range []int{1, largeScale} {
		f := &fixture{folder: filepath.Join(folder, strconv.Itoa(scale))}
		if err := f.emptyStore(ctx); err != nil {
			return err
		}
		defer f.close()
		t, err := g.prepare(ctx, f, scale)
		if err != nil {
			return err
		}
		trials = append(trials, t)
	}

	cpu, err := leastOf(ctx, min(rounds, maxCPURounds), measureCPU, trials)
	if err != nil {
		return err
	}
	peak, err := leastOf(ctx, min(rounds, maxPeakRounds), measurePeak, trials)
	if err != nil {
		return err
	}
	g.report(r, cpu, peak)
	return nil
}

// leastOf measures the trials in turn, round after round, and returns the lowest figure of each.
func leastOf(
	ctx context.Context, rounds int, measure func(context.Context, trial) (float64, error), trials []trial,
) ([]float64, error) {
	least := make([]float64, len(trials))
	for round := range rounds {
		for i, t := range trials {
			figure, err := measure(ctx, t)
			if err != nil {
				return nil, err
			}
			if round == 0 || figure < least[i] {
				least[i] = figure
			}
		}
	}
	return least, nil
}

// report takes the figures of the usual input and of the large one, in that order.
func (g growth) report(r *report, cpu, peak []float64) {
	cpuTarget := float64(maxLinearGrowth)
	if g.readsNoMore {
		cpuTarget = maxFlatGrowth
	}
	peakTarget := float64(maxFlatGrowth)
	if g.itemGrows {
		peakTarget = maxLinearGrowth
	}
	cpuGrowth := atMost(cpu[1]/cpu[0], cpuTarget, markdown.Times)
	peakGrowth := atMost(peak[1]/peak[0], peakTarget, markdown.Times)
	r.judge(g.name()+": CPU", cpuGrowth)
	r.judge(g.name()+": peak memory", peakGrowth)
	r.growth.Add(g.work, g.input,
		fmt.Sprintf("%s to %s", markdown.Seconds(cpu[0]), markdown.Seconds(cpu[1])),
		cpuGrowth.result, cpuGrowth.target,
		fmt.Sprintf("%s to %s", markdown.Bytes(peak[0]), markdown.Bytes(peak[1])),
		peakGrowth.result, peakGrowth.target)
}
