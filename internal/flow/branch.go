package flow

import (
	"errors"
	"fmt"
	"runtime"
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
	// prefix begins the paths of its steps, and items is their Items.
	prefix, items string
	// isInStep stays set if the branch exits there, so a step's function that has kept the branch is always refused.
	isInStep atomic.Bool
}

// Start is that of the execution.
func (b *Branch) Start() *Start { return b.x.Start() }

// ID returns that of the branch's step with a name, as people and signals know it.
func (b *Branch) ID(name string) string { return b.x.start.Prefix + b.prefix + name }

// Take returns the outcome of a step, and blocks until there is one. It does not return if the execution ends first.
// Its only error is ErrShared.
func (b *Branch) Take(name string, step *Step) (Outcome, error) {
	if err := b.enter(name); err != nil {
		return Outcome{}, err
	}
	b.Claim(name)
	step.Path = b.prefix + name
	step.Items = b.items

	outcome := b.x.outcomeOf(step)
	if outcome.Kind != step.Kind {
		b.Fail(name, KindChanged(outcome.Kind, step.Kind))
	}
	b.isInStep.Store(false)
	return outcome, nil
}

// enter marks the branch as in a step. If it is so already, the execution has a fault. The caller may be a step's
// function, whose goroutine is not this package's to end, so it gets an error.
func (b *Branch) enter(name string) error {
	wasInStep := b.isInStep.Swap(true)
	if wasInStep {
		b.x.finish(&End{Fault: StepFault(b.ID(name), ErrShared)})
		return ErrShared
	}
	return nil
}

// CheckFree is for what is no step, but needs the branch as one does. Its only error is ErrShared.
func (b *Branch) CheckFree(name string) error {
	err := b.enter(name)
	if err == nil {
		b.isInStep.Store(false)
	}
	return err
}

// KindChanged says that a step's name has come to mean something else.
func KindChanged(stored, now Kind) error {
	return fmt.Errorf("%w, from %s to %s; give it a new name", ErrKindChanged, stored, now)
}

// ErrKindChanged is in the error of [KindChanged].
var ErrKindChanged = errors.New("its kind has changed")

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
	b.exitWith(&End{Fault: StepFault(b.ID(name), cause)})
}

// NoteRead says that a step's result fits the code, which now goes on from it.
func (b *Branch) NoteRead(step *Step) {
	b.x.mu.Lock()
	defer b.x.mu.Unlock()
	b.x.read[step.Path] = true
}

// FailResult is Fail for a stored result that a step cannot read.
func (b *Branch) FailResult(name string, step *Step, cause error) {
	fault := StepFault(b.ID(name), fmt.Errorf("its result does not fit the code: %w", cause))
	b.exitWith(&End{Fault: fault, Misfit: step})
}

// FailInput is Fail for an input that the function cannot take.
func (b *Branch) FailInput(cause error) {
	b.exitWith(&End{Fault: fmt.Errorf("the stored input no longer fits: %w", cause)})
}

func (b *Branch) exitWith(end *End) {
	b.x.finish(end)
	runtime.Goexit()
}

// StepFault names the step that a fault is about.
func StepFault(id string, cause error) error { return fmt.Errorf("step %.300q: %w", id, cause) }

// Fork is a branch that can be waited for.
type Fork struct {
	done chan struct{}

	// These are under the execution's lock.
	err                    error
	hasReturned, isAwaited bool
	waiters                int
}

// Fork starts a branch, whose steps are named like this one's.
func (b *Branch) Fork(run func(*Branch) error) *Fork {
	x := b.x
	f := &Fork{done: make(chan struct{})}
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
	x.spawn(&Branch{x: x, prefix: b.prefix, items: b.items}, func(forked *Branch) { err = run(forked) }, onReturn)
	return f
}

// Await blocks the branch until a fork has returned, and gives its error or ErrShared.
// Like Take, it may not return.
func (b *Branch) Await(f *Fork) error {
	if err := b.enter("Wait"); err != nil {
		return err
	}
	x := b.x
	x.mu.Lock()
	f.isAwaited = true
	if !f.hasReturned {
		f.waiters++
		x.pause()
	}
	x.mu.Unlock()

	receive(x, f.done)
	b.isInStep.Store(false)
	return f.err
}
