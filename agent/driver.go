package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/storage"
)

// driver works on one run while it holds the lease. One goroutine owns the
// state and the journal; model calls and tools run beside it and report back.
type driver struct {
	*Runner
	team         *Team
	row          storage.Run
	conversation string
	history      []agx.Message // of the conversation, before the run
	members      map[string]*member
	limits       Limits
	values       map[string]string
	began        time.Time // when the run would have begun, had it never paused
	events       *emitter

	state *state
	// batch is applied to the state and not yet durable. Its first facts entries
	// record what has happened; the rest are intentions, made on what was known.
	batch   []*entry
	facts   int
	flushed int
	// jobs start once the batch is durable.
	jobs           []job
	asking, acting map[string]bool // by agent, and by call
	done           chan outcome
	// ending is how the run will end once nothing is under way.
	ending *entry
	// leaving says that the process is stopping, and fenced that the run is no longer this driver's.
	leaving, fenced bool

	models, tools         context.Context
	stopModels, stopTools context.CancelFunc
}

// job is a model call or a tool's run.
type job struct {
	busy map[string]bool
	key  string
	work func() outcome
}

// outcome is what a job reports: what to record, and perhaps why the run must end.
type outcome struct {
	job           job
	entry, ending *entry
}

func (r *Runner) newDriver(j journal, team *Team, s *state, fresh []*entry) (*driver, error) {
	d := &driver{
		Runner: r, team: team, row: *j.row, state: s, flushed: s.flushed, batch: fresh, values: s.started.Values,
		limits: s.limits.or(team.Limits).or(defaultLimits), began: time.Now().Add(-s.elapsed),
		asking: map[string]bool{}, acting: map[string]bool{}, done: make(chan outcome),
	}
	c := j.tx.ConversationAt(j.row.Conversation)
	if c == nil {
		return nil, fmt.Errorf("the run's conversation: %w", storage.ErrNotFound)
	}
	var err error
	if d.conversation = c.ID; s.started.History > 0 {
		d.history, err = storage.Decode(j.tx.Messages(c, 0, s.started.History))
	}
	return d, err
}

func (d *driver) drive(ctx context.Context, onEvent func(Event)) (run *Run, err error) {
	ctx, end := d.hooks.trace(access.WithKeyID(ctx, d.state.started.Key), Span{Run: d.row.ID, Team: d.row.Team, Conversation: d.conversation})
	defer func() { end(err) }()
	d.models, d.stopModels = context.WithCancel(ctx)
	d.tools, d.stopTools = context.WithCancel(context.WithoutCancel(ctx))
	defer d.stopModels()
	defer d.stopTools()
	if d.limits.Time > 0 {
		defer time.AfterFunc(time.Until(d.began.Add(d.limits.Time)), d.stopModels).Stop()
	}
	d.events = newEmitter(d.db(), &d.row, onEvent)
	defer d.events.close()
	d.announce(ctx)

	wake, stopHeartbeat := d.heartbeat()
	defer stopHeartbeat()
	release, err := d.gatherMembers(d.models)
	defer release()
	if err != nil && d.outOfTime() {
		d.stopForTime()
	} else if err != nil && ctx.Err() == nil {
		d.ending = &entry{Status: StatusFailed, Reason: ReasonSetup, Detail: err.Error()}
	}
	if err := d.loop(ctx, wake); err != nil {
		d.row.Status = string(StatusInterrupted)
		return d.state.describe(&d.row, d.conversation), err
	}
	if d.fenced {
		return d.reportFenced(context.WithoutCancel(ctx), onEvent)
	}
	if run = d.state.describe(&d.row, d.conversation); run.Status == StatusQueued {
		return run, ctx.Err()
	}
	return run, run.outcome()
}

func (d *driver) reportFenced(ctx context.Context, onEvent func(Event)) (*Run, error) {
	run, err := d.Get(ctx, d.row.ID)
	if err != nil || run.Status != StatusCancelled {
		return run, cmp.Or(err, ErrBusy)
	}
	if onEvent != nil { // so that the caller's events also end with RunEnded
		for ev, err := range d.Events(ctx, d.row.ID, d.events.sequence) {
			if err == nil {
				onEvent(ev)
			}
		}
	}
	return run, run.outcome()
}

func (d *driver) idle() bool { return len(d.asking)+len(d.acting) == 0 }

func (d *driver) loop(ctx context.Context, wake <-chan int) error {
	var deadline <-chan time.Time
	if d.limits.Time > 0 {
		deadline = time.After(time.Until(d.began.Add(d.limits.Time)))
	}
	var lost error // why the journal cannot be written
	stopping := ctx.Done()
	for stale := false; ; {
		if d.leaving = ctx.Err() != nil; d.leaving && stopping != nil {
			stopping = nil
			defer time.AfterFunc(d.grace, d.stopTools).Stop()
		}
		if err := d.step(ctx, stale); errors.Is(err, storage.ErrNotFound) { // its conversation was deleted
			lost = err
			d.fence(StatusCancelled)
		} else if err != nil { // the tools under way get to store their results, if the database is back by then
			lost = err
			d.fence(StatusInterrupted)
		}
		if stale = false; d.idle() {
			return lost
		}
		select {
		case o := <-d.done:
			d.receive(o)
		case length := <-wake:
			stale = length == leaseLost || length > d.state.length
		case <-deadline:
			d.stopForTime()
		case <-stopping:
		}
	}
}

func (d *driver) receive(o outcome) {
	delete(o.job.busy, o.job.key)
	if d.ending == nil {
		d.ending = o.ending
	}
	if o.entry != nil && !d.state.settled(o.entry) {
		d.add(o.entry)
		d.facts = len(d.batch)
	}
}

// step plans, makes the plan durable, and only then acts on it.
func (d *driver) step(ctx context.Context, stale bool) error {
	for {
		if d.fenced {
			return d.handOverFacts(ctx)
		}
		d.plan()
		if len(d.batch) == 0 && !d.idle() && !stale {
			break
		}
		overtaken, err := d.commit(ctx)
		if err == nil && !overtaken {
			d.announce(ctx)
			break
		}
		for _, j := range d.jobs {
			delete(j.busy, j.key)
		}
		if d.jobs, stale = nil, false; err != nil {
			return err
		}
	}
	for _, j := range d.jobs {
		go func() {
			o := j.work()
			o.job = j
			d.done <- o
		}()
	}
	d.jobs = nil
	return nil
}

func (d *driver) add(e *entry) {
	stamp(e).ElapsedMS = time.Since(d.began).Milliseconds()
	d.state.apply(e)
	d.batch = append(d.batch, e)
}

func (d *driver) launch(busy map[string]bool, key string, work func() outcome) {
	busy[key], d.jobs = true, append(d.jobs, job{busy, key, work})
}

func (d *driver) stop(reason Reason, format string, args ...any) {
	if d.ending == nil {
		d.ending = &entry{Status: StatusStopped, Reason: reason, Detail: fmt.Sprintf(format, args...)}
	}
}

// announce tells the listeners of the batch, which is now durable.
func (d *driver) announce(ctx context.Context) {
	for i, e := range d.batch {
		d.events.durable(e, d.state.length-len(d.batch)+i+1)
		if e.Type == entryWaiting && d.hooks.OnWait != nil {
			d.hooks.OnWait(ctx, e.waiting(d.row.ID))
		}
	}
	d.batch, d.facts, d.flushed = nil, 0, d.state.flushed
}

// guarded turns a panic in a user's function into an error.
func guarded(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: panic: %v", ErrUnknownOutcome, p)
		}
	}()
	return f()
}
