package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/bench/internal/markdown"
	"github.com/agx-framework/agx/bench/internal/processor"
	"github.com/agx-framework/agx/workflow"
)

// The targets for what the sleepers add to a site that has none. A share is of one core.
const (
	// maxMoreGoroutines allows for the connections that happen to be open.
	maxMoreGoroutines = 20
	maxMoreShare      = 0.02
	maxLateness       = 5 * time.Second
)

const (
	// idleTime is how long a site is watched, after settleTime in which it connects and its statistics are flushed.
	idleTime   = 30 * time.Second
	settleTime = 12 * time.Second
	// wakers is how many short naps are timed. The first ends after firstNap, and the rest napGap after one another.
	wakers   = 10
	firstNap = 4 * time.Second
	napGap   = 700 * time.Millisecond
	starters = 16
)

// nap is a sleep, or a wait for an answer that never comes.
type nap struct {
	Until time.Time `json:"until"`
	Waits bool      `json:"waits"`
}

// napper returns by how many seconds it woke late.
var napper = workflow.Define("napper", func(w *workflow.Run, n nap) (float64, error) {
	if err := n.take(w); err != nil {
		return 0, err
	}
	now, err := workflow.Now(w, "woke")
	return now.Sub(n.Until).Seconds(), err
})

func (n nap) take(w *workflow.Run) error {
	if !n.Waits {
		return workflow.SleepUntil(w, "sleep", n.Until)
	}
	_, err := workflow.Await[bool](w, "wait", max(time.Until(n.Until), time.Millisecond))
	if errors.Is(err, workflow.ErrExpired) {
		return nil
	}
	return err
}

// dormitory is a store in which workflows sleep.
type dormitory struct {
	name, address string
	// db is nil on SQLite, whose work is part of this process's.
	db *database
}

func measureSleepersOnSQLite(ctx context.Context, opts options, r *report) error {
	folder, err := os.MkdirTemp("", "agx-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	return dormitory{name: "SQLite", address: filepath.Join(folder, "agx.db")}.measure(ctx, opts.sleepers, r)
}

func measureSleepersOnPostgres(ctx context.Context, opts options, r *report) error {
	return withDatabase(ctx, opts.postgres, func(db *database) error {
		return dormitory{name: "PostgreSQL", address: db.url, db: db}.measure(ctx, opts.sleepers, r)
	})
}

// measure opens a new site for each stage, as a restart would.
func (d dormitory) measure(ctx context.Context, sleepers int, r *report) error {
	empty, err := d.idle(ctx)
	if err != nil {
		return err
	}
	nextMonth := time.Now().AddDate(0, 1, 0)
	_, err = d.putToSleep(ctx, sleepers, func(i int) time.Time { return nextMonth.Add(time.Duration(i) * time.Second) })
	if err != nil {
		return err
	}
	full, err := d.idle(ctx)
	if err != nil {
		return err
	}
	lateness, err := d.wake(ctx)
	if err != nil {
		return err
	}

	r.atMost(d.name+": more goroutines", float64(full.goroutines-empty.goroutines), maxMoreGoroutines, markdown.Number)
	r.atMost(d.name+": more of a core", full.cpu+full.busy-empty.cpu-empty.busy, maxMoreShare, percent)
	r.atMost(d.name+": the latest to wake", lateness, maxLateness.Seconds(), markdown.Seconds)
	d.addRow(r, 0, empty, "")
	d.addRow(r, sleepers, full, markdown.Seconds(lateness))
	return nil
}

func (d dormitory) addRow(r *report, asleep int, cost idleCost, lateness string) {
	busy := ""
	if d.db != nil {
		busy = percent(cost.busy)
	}
	r.sleepers.Add(d.name, markdown.Count(float64(asleep)), fmt.Sprint(cost.goroutines), percent(cost.cpu), busy, lateness)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// putToSleep starts workflows, of which every other waits, and returns their ids once a worker has had them all.
func (d dormitory) putToSleep(ctx context.Context, count int, until func(i int) time.Time) ([]string, error) {
	s, err := openSite(ctx, d.address)
	if err != nil {
		return nil, err
	}
	defer s.close()

	began := time.Now()
	ids := make([]string, count)
	starting, startCtx := errgroup.WithContext(ctx)
	starting.SetLimit(starters)
	for i := 0; i < count && startCtx.Err() == nil; i++ {
		starting.Go(func() error {
			run, err := napper.Start(startCtx, s.runner, nap{Until: until(i), Waits: i%2 == 1}, agent.Input{})
			if err == nil {
				ids[i] = run.ID
			}
			return err
		})
	}
	if err := errors.Join(starting.Wait(), ctx.Err()); err != nil {
		return nil, err
	}

	for _, id := range ids {
		if _, err := s.await(ctx, id, isAsleep); err != nil {
			return nil, err
		}
	}
	log.Printf("%d are asleep after %v", count, time.Since(began).Round(time.Second))
	return ids, nil
}

func isAsleep(run *agent.Run) bool { return run.Status == agent.StatusWaiting || !run.WakeAt.IsZero() }

func isCompleted(run *agent.Run) bool { return run.Status == agent.StatusCompleted }

// idleCost is what a site takes while nothing is due. The times are shares of the time that passed.
type idleCost struct {
	goroutines int
	cpu, busy  float64
}

func (d dormitory) idle(ctx context.Context) (idleCost, error) {
	s, err := openSite(ctx, d.address)
	if err != nil {
		return idleCost{}, err
	}
	defer s.close()
	stopWatching := s.watch(ctx)

	runtime.GC() // so that the garbage of earlier stages is not counted
	pause(ctx, settleTime)
	busyBefore, errBefore := d.busyTime(ctx)
	cpuBefore := processor.Time()
	pause(ctx, idleTime)
	busyAfter, errAfter := d.busyTime(ctx)
	cost := idleCost{
		goroutines: runtime.NumGoroutine(),
		cpu:        (processor.Time() - cpuBefore).Seconds() / idleTime.Seconds(),
		busy:       (busyAfter - busyBefore).Seconds() / idleTime.Seconds(),
	}
	return cost, errors.Join(stopWatching(), errBefore, errAfter, ctx.Err())
}

func (d dormitory) busyTime(ctx context.Context) (time.Duration, error) {
	if d.db == nil {
		return 0, nil
	}
	return d.db.busyTime(ctx)
}

// wake has a few workflows fall asleep under one worker and wake under another. It returns the seconds by which the
// latest was late.
func (d dormitory) wake(ctx context.Context) (lateness float64, err error) {
	first := time.Now().Add(firstNap)
	ids, err := d.putToSleep(ctx, wakers, func(i int) time.Time { return first.Add(time.Duration(i) * napGap) })
	if err != nil {
		return 0, err
	}
	s, err := openSite(ctx, d.address)
	if err != nil {
		return 0, err
	}
	defer s.close()

	for _, id := range ids {
		run, err := s.await(ctx, id, isCompleted)
		if err != nil {
			return 0, err
		}
		late, err := napper.Result(run)
		if err != nil {
			return 0, err
		}
		if late < 0 {
			return 0, fmt.Errorf("a workflow woke %v seconds early", -late)
		}
		lateness = max(lateness, late)
	}
	return lateness, nil
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
