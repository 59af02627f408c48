package flow

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/agx-framework/agx"
)

// Start is what an execution begins with.
type Start struct {
	// Run is the run's id, and Owner its owner.
	Run, Owner string
	// Prefix stands before a step's path in its id. It is empty unless the workflow works for a call or for a step.
	Prefix string
	// Message holds the input as its first part, and then the files.
	Message agx.Message
	Values  map[string]string
	// Outcomes holds those of the steps that have ended, by their paths. The execution takes the map over.
	Outcomes map[string]Outcome
	// Items holds what the steps so far say of the maps' items.
	Items Items
}

// Execution is one pass through a workflow's function. One goroutine, the driver's, calls its methods. Only
// [Execution.AwaitNews] may be called beside that.
type Execution struct {
	start Start
	// news has a value when a step was asked for or the execution has become quiet, since it was last read.
	news chan struct{}
	// ended is closed when end is set, and stopped when the branches are to exit.
	ended, stopped chan struct{}
	stop           func()

	mu sync.Mutex
	// running counts the branches that are in the user's code. Whoever wakes a branch counts it first, so that the
	// execution never looks quiet in between.
	running int
	// branches counts those that have not returned.
	branches int
	// claimed holds the paths that the function has come to, and read those whose results it has decoded.
	claimed, read map[string]bool
	// asked holds the steps that Progress has yet to report, and blocked the way to wake the branch of each.
	asked   []*Step
	blocked map[string]chan Outcome
	// forks holds the branches that have failed, and which may never be waited for.
	forks []*Fork
	// returned is what the function gave, and end is set once that is final.
	returned, end *End
}

// End is how an execution ended. At most one of its errors is set.
type End struct {
	// Result is what the function returned, and Err its error.
	Result agx.Part
	Err    error
	// Fault says that the code cannot go on with this run. It names the step.
	Fault error
	// Misfit is set with a Fault that is about a stored result, and is the step which could not read that.
	Misfit *Step
	Panic  *Panic
}

// Panic is one that was recovered from a workflow's function.
type Panic struct{ Value, Stack string }

// Progress is what an execution has done since it was last asked.
type Progress struct {
	// Asked holds the steps that it has come to, and that have no outcome.
	Asked []*Step
	// Quiet says that it will do nothing more until one is settled.
	Quiet bool
	// End is nil until it is over. It is then also Quiet.
	End *End
}

// Execute starts a workflow's function. The caller must stop the execution.
func Execute(program *Program, start Start) *Execution {
	x := &Execution{
		start:   start,
		news:    make(chan struct{}, 1),
		ended:   make(chan struct{}),
		stopped: make(chan struct{}),
		claimed: map[string]bool{},
		read:    map[string]bool{},
		blocked: map[string]chan Outcome{},
	}
	x.stop = sync.OnceFunc(func() { close(x.stopped) })
	var input agx.Part
	if len(start.Message.Content) > 0 {
		input = start.Message.Content[0]
	}

	returned := new(End)
	run := func(b *Branch) { returned.Result, returned.Err = program.Run(b, input) }
	x.spawn(&Branch{x: x}, run, func() { x.returned = returned })
	return x
}

// spawn starts a branch. Once that has returned, onReturn is called with the lock held.
func (x *Execution) spawn(b *Branch, run func(*Branch), onReturn func()) {
	x.mu.Lock()
	x.running++
	x.branches++
	x.mu.Unlock()

	go func() {
		hasReturned := false
		defer func() {
			if !hasReturned {
				x.endAbruptly(recover())
			}
		}()
		run(b)
		hasReturned = true

		x.mu.Lock()
		defer x.mu.Unlock()
		onReturn()
		x.branches--
		x.checkReturn()
		x.pause()
	}()
}

// endAbruptly is for a branch that has panicked or exited. One that this package made exit finds the execution over.
func (x *Execution) endAbruptly(recovered any) {
	end := &End{Panic: &Panic{Value: "the workflow called runtime.Goexit", Stack: string(debug.Stack())}}
	if recovered != nil {
		end.Panic.Value = fmt.Sprint(recovered)
	}
	x.finish(end)
}

// checkReturn ends the execution if its function has failed, or has succeeded and left no branch at work.
func (x *Execution) checkReturn() {
	switch {
	case x.returned == nil:
	case x.returned.Err != nil:
		x.endWith(x.returned)
	case x.branches == 0:
		for _, fork := range x.forks {
			if !fork.isAwaited {
				x.returned.Err = errors.Join(x.returned.Err, fork.err)
			}
		}
		x.endWith(x.returned)
	}
}

// endWith keeps the first end. The caller holds the lock.
func (x *Execution) endWith(end *End) {
	if x.end != nil {
		return
	}
	x.end = end
	close(x.ended)
}

// pause counts the calling branch out. The caller holds the lock.
func (x *Execution) pause() {
	x.running--
	if x.running == 0 || len(x.asked) > 0 {
		select {
		case x.news <- struct{}{}:
		default:
		}
	}
}

// receive blocks a branch that has paused. It does not return if the execution is stopped first.
func receive[T any](x *Execution, from <-chan T) (value T) {
	select {
	case value = <-from:
	case <-x.stopped:
		runtime.Goexit()
	}
	return value
}

// Settle gives a step that was asked for its outcome.
func (x *Execution) Settle(path string, outcome Outcome) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.running++
	x.blocked[path] <- outcome
	delete(x.blocked, path)
}

// Progress waits until the execution is quiet, but no longer than patience.
func (x *Execution) Progress(patience time.Duration) Progress {
	if patience > 0 && !x.isQuiet() {
		x.awaitQuiet(patience)
	}

	x.mu.Lock()
	defer x.mu.Unlock()
	p := Progress{Asked: x.asked, Quiet: x.running == 0 || x.end != nil, End: x.end}
	x.asked = nil
	return p
}

func (x *Execution) isQuiet() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.running == 0 || x.end != nil
}

func (x *Execution) awaitQuiet(patience time.Duration) {
	timeUp := time.NewTimer(patience)
	defer timeUp.Stop()
	for !x.isQuiet() {
		select {
		case <-x.news:
		case <-x.ended:
		case <-timeUp.C:
			return
		}
	}
}

// AwaitNews returns when Progress may have more to say than it last did, or when ctx ends. Until it has returned,
// Progress must be given no patience.
func (x *Execution) AwaitNews(ctx context.Context) {
	select {
	case <-x.news:
	case <-x.ended:
	case <-ctx.Done():
	}
}

// Abandon ends the execution, so that no branch gets past its next step. It may be called twice.
func (x *Execution) Abandon() { x.finish(&End{Err: context.Canceled}) }

// Stop is Abandon, and has the branches that are blocked exit.
func (x *Execution) Stop() {
	x.Abandon()
	x.stop()
}

func (x *Execution) finish(end *End) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.endWith(end)
}

// Start returns what the execution began with. Its maps and slices must not be changed.
func (x *Execution) Start() *Start { return &x.start }

// Reached reports whether the function has come to a step.
func (x *Execution) Reached(path string) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.claimed[path]
}

// HasRead reports whether the function has decoded a step's result.
func (x *Execution) HasRead(path string) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.read[path]
}
