package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/caller"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/runtrace"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
)

// driver works on one run, for as long as it holds the lease.
//
// One goroutine owns the state and the journal. It repeats three steps: plan the entries and the jobs that the state
// calls for (driver_plan.go), commit the entries (driver_commit.go), and only then start the jobs. A job is a request
// to a model, a tool's run or a chore. It has a goroutine of its own, touches no state, and comes back as an entry.
// When a commit leaves no job in flight, the run has ended or waits, and the same commit lets the lease go.
type driver struct {
	// These do not change once the loop has begun, so jobs may read them.
	runner       *Runner
	team         *Team
	lease        *durable.Lease[*entry]
	runID        string
	conversation string
	// history is the conversation before this run.
	history []agx.Message
	// earlierThreads holds what each of a supervisor's agents did in its earlier runs.
	earlierThreads map[string][]agx.Message
	values         map[string]string
	metadata       map[string]string
	noReplyCache   bool
	owner          string
	limits         Limits
	// began is when the run would have begun, had it never paused.
	began  time.Time
	events *emitter
	panics *panics
	// clock is nil outside a test of a workflow.
	clock *flow.Clock
	// done is closed when the loop has ended.
	done chan struct{}

	// These change, and are safe for jobs to use.

	// abandoned has the first ids of the calls whose tools are running on past their time.
	abandoned sync.Map
	// bases holds the last stored call of each agent, to which its next request refers.
	bases sent.Bases
	// key holds state.key as of the last plan.
	key atomic.Pointer[string]
	// budgets holds a *budget for each crew, by its id.
	budgets sync.Map
	// crewValues holds the map[string]string of each crew but the run's own, by its id.
	crewValues sync.Map

	// Model requests end as soon as the driver is to stop. Tools, which act on the world, get to finish.
	modelCtx, toolCtx     context.Context
	stopModels, stopTools context.CancelFunc
	// cancelled ends when the run is cancelled, for the calls that its tools make.
	cancelled context.Context
	cancel    context.CancelFunc

	// The rest belongs to the driver's goroutine.

	// row is the run as the last commit left it.
	row   storage.Run
	state *state
	// rosters holds the crews that are ready, by id.
	rosters map[string]*roster
	// executions holds the workflows' functions that are running, by their crews' ids.
	executions map[string]*execution
	// retired holds those that were given up, until no step that they started is running.
	retired []*execution
	// now is when the last plan began, and wakeAt the first time that it found a step to be waiting for, or zero.
	now, wakeAt time.Time
	// stepCtx is for the steps that are in flight. A message that interrupts ends it, and the next step gets a new one.
	stepCtx   context.Context
	interrupt context.CancelFunc
	// opening holds the entries that were written with the lease, until they are announced.
	opening []*entry
	// batch has been applied to the state, and is not yet durable.
	batch durable.Batch[*entry]
	// inConversation is state.inConversation as of the last commit.
	inConversation int

	// planned holds the jobs that start once the batch is durable. They already count as in flight.
	planned []job
	// modelsInFlight holds threads, and toolsInFlight calls' ids.
	modelsInFlight map[threadID]bool
	toolsInFlight  map[string]bool
	// choresInFlight holds the other jobs, which act on nothing and so can be repeated.
	choresInFlight map[chore]bool
	reports        chan report
	// started holds the first ids of all the calls that this driver has started a tool for.
	started []string

	// ending is how the run will end, once nothing is in flight.
	ending *entry
	// leaving says that this process is stopping, and will hand the run back.
	leaving bool
	// grace is nil until the tools in flight have been given notice. It then stops them.
	grace *time.Timer
	// fenced says that the run is no longer this driver's.
	fenced bool
	// storeErr is why the journal could not be written.
	storeErr error
}

// takeOver acquires a run's lease with its opening entries, and returns its driver. Earlier is the journal so far.
func (r *Runner) takeOver(j journal, team *Team, earlier []*entry, opening ...*entry) (*driver, error) {
	lease, err := j.Acquire(r.terms, earlier, opening...)
	if err != nil {
		return nil, err
	}
	c := j.Tx.ConversationAt(j.Row.Conversation)
	if c == nil {
		return nil, fmt.Errorf("the run's conversation: %w", storage.ErrNotFound)
	}
	s := fold(slices.Concat(earlier, opening))
	d := &driver{
		runner:         r,
		team:           team,
		lease:          lease,
		runID:          j.Row.ID,
		conversation:   c.ID,
		values:         s.started.Values,
		metadata:       s.started.Metadata,
		noReplyCache:   s.started.NoReplyCache,
		owner:          j.Row.Owner,
		limits:         team.limitsOver(s.limits),
		began:          time.Now().Add(-s.elapsed),
		panics:         new(panics),
		row:            *j.Row,
		state:          s,
		opening:        opening,
		rosters:        map[string]*roster{},
		executions:     map[string]*execution{},
		done:           make(chan struct{}),
		modelsInFlight: map[threadID]bool{},
		choresInFlight: map[chore]bool{},
		toolsInFlight:  map[string]bool{},
		reports:        make(chan report),
	}
	d.budgets.Store("", &budget{who: "the run", limits: d.limits, spent: s.totals})
	if s.started.History > 0 {
		d.history, err = storage.Decode(j.Tx.Messages(c, 0, s.started.History))
	}
	return d, err
}

// resolveDoubt takes the error of the transaction in which takeOver made the driver, and returns nil in its place if
// the driver has the run even so. The driver is nil if the transaction did not get that far.
func (d *driver) resolveDoubt(ctx context.Context, err error) error {
	if err != nil && d != nil && d.lease.WasGranted(ctx, err) {
		return nil
	}
	return err
}

// drive works on the run until it ends or waits, or until this process has to leave it.
func (d *driver) drive(ctx context.Context, onEvent func(Event)) (run *Run, err error) {
	d.key.Store(new(d.state.key))
	d.clock = flow.ClockFrom(ctx)
	ctx = d.underKey(ctx)
	ctx = runtrace.WithCaller(ctx, d.state.caller)
	ctx, endSpan := d.trace(ctx, nil)
	defer func() { endSpan(err) }()

	d.modelCtx, d.stopModels = context.WithCancel(ctx)
	defer d.stopModels()
	d.toolCtx, d.stopTools = context.WithCancel(context.WithoutCancel(ctx))
	defer d.stopTools()
	d.cancelled, d.cancel = context.WithCancel(context.Background())
	defer d.cancel()
	if d.limits.Time > 0 {
		timeUp := time.AfterFunc(d.timeLeft(), d.stopModels)
		defer timeUp.Stop()
	}

	d.events = newEmitter(d.runner.db(), &d.row, onEvent, d.panics)
	defer d.events.close()
	d.announce(ctx, d.opening)
	d.announceKeptWaits(ctx)

	beats, stopHeartbeat := d.lease.KeepAlive(d.stopModels)
	defer stopHeartbeat()
	defer d.releaseRosters()
	d.prepare()

	d.loop(ctx, beats)
	close(d.done)
	d.retireAll()
	d.stopRetired()
	if d.grace != nil {
		d.grace.Stop()
	}
	return d.result(ctx)
}

// underKey returns a context whose calls are held to the limits of the run's API key, and use the reply cache
// as the run does.
func (d *driver) underKey(ctx context.Context) context.Context {
	if d.noReplyCache {
		ctx = replycache.Bypass(ctx)
	}
	ctx = caller.With(ctx, caller.Caller{Owner: d.owner})
	return access.WithKeyID(ctx, *d.key.Load())
}

// prepare makes the run's own team ready. If that fails, it has the run end.
func (d *driver) prepare() {
	if err := d.loadEarlierThreads(d.modelCtx); err != nil {
		d.endWith(d.failedToPrepare(fmt.Errorf("the conversation's earlier runs: %w", err)))
		return
	}
	ready := d.rosterWork(d.state.own, d.team, d.limits)
	d.take(ready())
}

func (d *driver) releaseRosters() {
	for _, r := range d.rosters {
		r.release()
	}
}

// loop advances whenever something has happened, until nothing is in flight.
func (d *driver) loop(ctx context.Context, beats <-chan durable.Beat) {
	var timeUp <-chan time.Time
	if d.limits.Time > 0 {
		timeUp = time.After(d.timeLeft())
	}
	shutdown := ctx.Done()
	stale := false
	for {
		if ctx.Err() != nil && !d.leaving {
			d.leaving = true
			shutdown = nil
			d.beginGrace()
		}
		d.advance(ctx, stale)
		if d.idle() {
			return
		}

		stale = false
		select {
		case r := <-d.reports:
			d.receive(r)
			d.receiveReady()
		case <-d.alarm():
		case beat := <-beats:
			stale = d.lease.IsStale(beat)
		case <-timeUp:
			d.endWith(d.stoppedByTime())
		case <-shutdown:
		}
	}
}

// beginGrace gives the tools in flight their time to finish, counted from the first call.
func (d *driver) beginGrace() {
	if d.grace == nil {
		d.grace = time.AfterFunc(d.runner.terms.Grace, d.stopTools)
	}
}

// advance plans, makes the plan durable, and only then acts on it. Stale says that others may have written meanwhile.
func (d *driver) advance(ctx context.Context, stale bool) {
	for !d.fenced {
		d.plan()
		// An idle driver always commits, since it has the lease to let go.
		if d.batch.Len() == 0 && !d.idle() && !stale {
			d.startJobs()
			return
		}
		committed, err := d.commit(ctx)
		if committed {
			d.startJobs()
			return
		}
		d.abandonJobs()
		stale = false
		if err != nil {
			d.giveUp(err)
		}
	}
	d.saveWithoutLease(ctx)
}

func (d *driver) idle() bool {
	return len(d.modelsInFlight)+len(d.toolsInFlight)+len(d.choresInFlight) == 0 && !d.isNapping()
}

// result returns what Runner.Run does, once the loop has ended.
func (d *driver) result(ctx context.Context) (*Run, error) {
	status := Status(d.row.Status)
	switch {
	case d.storeErr != nil:
		return d.state.describe(&d.row, StatusInterrupted, d.conversation), d.storeErr
	case d.fenced:
		return d.resultWhenFenced(context.WithoutCancel(ctx))
	case d.lease.TooNew() != nil:
		return d.state.describe(&d.row, status, d.conversation), d.lease.TooNew()
	case d.panics.first() != nil && status == StatusWaiting:
		return d.failAfterRelease(context.WithoutCancel(ctx))
	case status == StatusQueued && d.state.delay != nil:
		run := d.state.describe(&d.row, status, d.conversation)
		return run, run.cause()
	case status == StatusQueued:
		return d.state.describe(&d.row, status, d.conversation), ctx.Err()
	}
	run := d.state.describe(&d.row, status, d.conversation)
	for i, w := range run.Waiting {
		_, run.Waiting[i].Running = d.abandoned.Load(d.state.calls[w.Call].firstID)
	}
	return run, run.unfinished()
}

// resultWhenFenced reads the run from the store, since someone else has taken it over or cancelled it.
func (d *driver) resultWhenFenced(ctx context.Context) (*Run, error) {
	run, err := d.runner.Get(ctx, d.runID)
	if err != nil || run.Status != StatusCancelled {
		return run, cmp.Or(err, error(lostLeaseError{}))
	}
	d.events.catchUp(ctx, d.runner) // so that the caller's events also end with RunEnded
	return run, run.unfinished()
}

// lostLeaseError is ErrBusy for a process that had the run. Whoever took it over may have left it again by now.
type lostLeaseError struct{}

func (lostLeaseError) Error() string { return "the run was taken over while this process had it" }
func (lostLeaseError) Unwrap() error { return ErrBusy }

// failAfterRelease is for a hook that panicked on hearing that the run waits, when the lease was already let go.
// It may have been the only thing that would tell a person. If a decision has come even so, the run is left to go on.
func (d *driver) failAfterRelease(ctx context.Context) (*Run, error) {
	run, err := d.runner.change(ctx, d.runID, func(j journal, _ []*entry, s *state) error {
		if j.Row.Status != storage.RunWaiting || j.Row.Length != d.state.length {
			return nil
		}
		return j.endExternally(s, failedIn(ReasonPanic, d.panics.first().Error()))
	})
	if err != nil {
		return d.state.describe(&d.row, StatusWaiting, d.conversation), err
	}
	if run.Status == StatusFailed {
		d.events.catchUp(ctx, d.runner)
	}
	return run, run.unfinished()
}
