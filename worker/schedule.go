package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/textx"
)

// TickValue is the key under which a scheduled run's Input.Values hold the time that it was started for. That is in
// RFC 3339, in the schedule's time zone.
const TickValue = "tick"

const (
	// maxScheduleName leaves room for the rest of an idempotency key.
	maxScheduleName = 200
	defaultCatchUp  = 10 * time.Minute
	leastCatchUp    = time.Minute
	// startTimeout bounds an attempt to start a run, and startRetry is the pause before the next.
	startTimeout = 20 * time.Second
	startRetry   = 2 * time.Second
	// longestPause bounds a wait for a tick. Timers stand still while a machine is suspended, and clocks get set.
	longestPause = 30 * time.Second
)

// Schedule starts a run at each tick of a cron expression. A run starts whether or not the one before has ended.
type Schedule struct {
	// Name, of up to 200 bytes, tells it from its owner's other schedules in the store. Workers whose schedules have the
	// same name start one run for each tick between them.
	Name string
	// Cron has the five fields of a crontab, as in "0 9 * * MON-FRI", or is @hourly, @daily, @weekly, @monthly or
	// @yearly. Its times are in UTC, unless it begins with a zone, as in "CRON_TZ=Europe/Berlin 0 9 * * *".
	Cron string
	// Input is that of each run. It must have no IdempotencyKey and no value under [TickValue], since the worker sets
	// those, and no file with a Reader. Its OnEvent is not used, and its maps and files must not be changed afterwards.
	Input agent.Input
	// Owner, if it is set, owns the runs.
	Owner string
	// CatchUp is how late a tick's run may still be started, when no worker ran or the store was down. Of several ticks
	// that were missed, only the last is. It must be at least a minute, and zero gives ten minutes.
	CatchUp time.Duration
}

// AddSchedule has the worker start a schedule's runs for as long as [Worker.Run] lasts. It must not be called during
// Run. It fails with an error of kind invalid_input, and adds nothing, if the schedule is not valid, has the name and
// owner of an earlier one, or has an input that agent.Runner.Start would refuse.
func (w *Worker) AddSchedule(s Schedule) error {
	if err := w.checkSchedule(s); err != nil {
		return err
	}
	times, err := parseTimetable(s.Cron)
	if err != nil {
		return errs.Invalid("Cron", "schedule %q cannot use the expression %.100q: %v", s.Name, s.Cron, err)
	}

	s.CatchUp = cmp.Or(s.CatchUp, defaultCatchUp)
	runner := w.runner
	if s.Owner != "" {
		runner = runner.As(s.Owner)
	}
	w.schedulers = append(w.schedulers, &scheduler{
		Schedule: s,
		times:    times,
		runner:   runner,
		isOutage: w.db.IsOutage,
		log:      w.opts.Logger.With("schedule", s.Name),
	})
	return nil
}

// checkSchedule finds at once what would otherwise fail at a tick, when nobody is looking.
func (w *Worker) checkSchedule(s Schedule) error {
	isSame := func(other *scheduler) bool { return other.Name == s.Name && other.Owner == s.Owner }
	_, hasTick := s.Input.Values[TickValue]

	switch {
	case textx.Blank(s.Name) || len(s.Name) > maxScheduleName:
		return errs.Invalid("Name", "a schedule needs a name of up to %d bytes", maxScheduleName)
	case slices.ContainsFunc(w.schedulers, isSame):
		return errs.Invalid("Name", "there is a schedule %q already", s.Name)
	case s.Input.IdempotencyKey != "":
		return errs.Invalid("Input.IdempotencyKey", "schedule %q cannot have one, since each tick has its own", s.Name)
	case slices.ContainsFunc(s.Input.Files, func(f agx.File) bool { return f.Reader != nil }):
		return errs.Invalid("Input.Files", "schedule %q has a file with a Reader, which only one tick could read", s.Name)
	case hasTick:
		return errs.Invalid("Input.Values", "schedule %q cannot set %q, which is for the tick's time", s.Name, TickValue)
	case s.CatchUp != 0 && s.CatchUp < leastCatchUp:
		return errs.Invalid("CatchUp", "schedule %q has %v, and the least is a minute", s.Name, s.CatchUp)
	}

	// Start checks its input before it turns to the store, where a context that has ended stops it.
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := w.runner.Start(ended, s.Input); !errors.Is(err, context.Canceled) {
		return errs.Invalid("Input", "schedule %q could start no run: %v", s.Name, err)
	}
	return nil
}

// startSchedules runs the schedulers until ctx ends. The function that it returns stops them too, and waits for them.
func (w *Worker) startSchedules(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, s := range w.schedulers {
		running.Go(func() { s.run(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// scheduler starts one schedule's runs. Every worker has one, and none is elected: each tick has an idempotency key, so
// the first to start it makes the run, and the others find that.
//
// River's periodic jobs are no use here. Only its leader inserts them, and that is never one of AGX's clients.
type scheduler struct {
	Schedule
	times    timetable
	runner   *agent.Runner
	isOutage func(error) bool
	log      *slog.Logger
}

// run starts each tick's run until ctx ends.
func (s *scheduler) run(ctx context.Context) {
	var settled time.Time // the last tick that needs no further attempt
	for ctx.Err() == nil {
		now := time.Now()
		wake := now.Add(longestPause)
		if next := s.times.next(now); !next.IsZero() && next.Before(wake) {
			wake = next
		}

		tick := s.times.latest(now)
		if tick.After(settled) && now.Sub(tick) <= s.CatchUp {
			err := s.start(ctx, tick)
			if s.isOutage(err) {
				pause(ctx, startRetry)
				continue
			}
			settled = tick
		}
		pause(ctx, time.Until(wake))
	}
}

// start starts a tick's run, unless it has been, and logs the outcome.
func (s *scheduler) start(ctx context.Context, tick time.Time) error {
	in := s.Input
	in.IdempotencyKey = "schedule " + s.Name + " " + tick.UTC().Format(time.RFC3339)
	in.Values = map[string]string{TickValue: tick.Format(time.RFC3339)}
	maps.Copy(in.Values, s.Input.Values)

	attempt, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	run, err := s.runner.Start(attempt, in)
	switch {
	case err == nil:
		s.log.InfoContext(ctx, "scheduled run", "tick", tick, "id", run.ID)
	case ctx.Err() == nil:
		s.log.ErrorContext(ctx, "starting a scheduled run", "tick", tick, "error", err)
	}
	return err
}
