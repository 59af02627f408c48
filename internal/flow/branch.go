package flow

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// maxName bounds a step's own name, in bytes.
const maxName = 200

// ErrShared is what a step gives a goroutine that has no right to its branch. The run then stops.
var ErrShared = errors.New("its workflow.Run is in use: a step cannot be taken inside another, " +
	"and steps that run at once need workflow.Go or workflow.Map")

// Branch is one goroutine of an execution.
type Branch struct {
	x *Execution
	// prefix begins the paths of its steps.
	prefix string
	// isInStep stays set if the branch exits there, so a step's function that has kept the branch is always refused.
	isInStep atomic.Bool
}

// Start returns what the execution began with. Its maps and slices must not be changed.
func (b *Branch) Start() *Start { return &b.x.start }

// ID returns that of the branch's step with a name, as people and signals know it.
func (b *Branch) ID(name string) string { return b.x.start.Prefix + b.prefix + name }

// Take returns the outcome of a step, and blocks until there is one. It does not return if the execution ends first.
// Its only error is ErrShared.
func (b *Branch) Take(name string, step *Step) (Outcome, error) {
	wasInStep := b.isInStep.Swap(true)
	if wasInStep {
		b.x.fail(b.ID(name), ErrShared)
		return Outcome{}, ErrShared
	}
	b.Claim(name)
	step.Path = b.prefix + name

	outcome := b.x.outcomeOf(step)
	if outcome.Kind != step.Kind {
		b.Fail(name, KindChanged(outcome.Kind, step.Kind))
	}
	b.isInStep.Store(false)
	return outcome, nil
}

// KindChanged says that a step's name has come to mean something else.
func KindChanged(stored, now Kind) error {
	return fmt.Errorf("it is stored with the kind %s, and now has the kind %s; give it a new name", stored, now)
}

func (x *Execution) outcomeOf(step *Step) Outcome {
	x.mu.Lock()
	outcome, hasEnded := x.start.Outcomes[step.Path]
	if hasEnded {
		x.mu.Unlock()
		return outcome
	}

	settled := make(chan Outcome, 1)
	x.blocked[step.Path] = settled
	x.asked = append(x.asked, step)
	x.pause()
	x.mu.Unlock()
	return receive(x, settled)
}

// Claim takes a name for a step or a map. It does not return if that is a fault, or if the execution is over.
func (b *Branch) Claim(name string) {
	isReserved := func(r rune) bool { return r == '/' || r == '[' || unicode.IsControl(r) }
	if name == "" || len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, isReserved) {
		b.Fail(name, fmt.Errorf("a name is 1 to %d bytes of text on one line, with no '/' or '['", maxName))
	}

	x := b.x
	x.mu.Lock()
	isOver := x.end != nil
	isTaken := x.claimed[b.prefix+name]
	x.claimed[b.prefix+name] = true
	x.mu.Unlock()

	if isOver {
		runtime.Goexit()
	}
	if isTaken {
		b.Fail(name, errors.New("the name is used twice; in a loop, add the round's number to it"))
	}
}

// Fail ends the execution with a fault of a step's. It does not return.
func (b *Branch) Fail(name string, cause error) {
	b.x.fail(b.ID(name), cause)
	runtime.Goexit()
}

// FailInput is Fail for an input that the function cannot take.
func (b *Branch) FailInput(cause error) {
	b.x.endWithFault(fmt.Errorf("the stored input no longer fits: %w", cause))
	runtime.Goexit()
}

func (x *Execution) fail(id string, cause error) { x.endWithFault(StepFault(id, cause)) }

func (x *Execution) endWithFault(fault error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.endWith(&End{Fault: fault})
}

// StepFault names the step that a fault is about.
func StepFault(id string, cause error) error { return fmt.Errorf("step %.300q: %w", id, cause) }

// Item returns a branch for one item of a map, on the same goroutine.
func (b *Branch) Item(name string, index int) *Branch {
	return &Branch{x: b.x, prefix: b.prefix + name + "[" + strconv.Itoa(index) + "]/"}
}

// Fork is a branch that can be waited for.
type Fork struct {
	x    *Execution
	done chan struct{}

	// These are under the execution's lock.
	err                    error
	hasReturned, isAwaited bool
	waiters                int
}

// Fork starts a branch, whose steps are named like this one's.
func (b *Branch) Fork(run func(*Branch) error) *Fork {
	x := b.x
	f := &Fork{x: x, done: make(chan struct{})}
	var err error
	onReturn := func() {
		f.err = err
		f.hasReturned = true
		if err != nil {
			x.forks = append(x.forks, f)
		}
		x.running += f.waiters
		close(f.done)
	}
	x.spawn(b.prefix, func(forked *Branch) { err = run(forked) }, onReturn)
	return f
}

// Wait blocks the calling branch until the fork has returned, and gives its error. Like Take, it may not return.
func (f *Fork) Wait() error {
	x := f.x
	x.mu.Lock()
	f.isAwaited = true
	if !f.hasReturned {
		f.waiters++
		x.pause()
	}
	x.mu.Unlock()

	receive(x, f.done)
	return f.err
}
