package workflow

import (
	"errors"
	"sync/atomic"

	"github.com/agx-framework/agx/internal/flow"
)

// Future is the result of a function that was started with [Go].
type Future[T any] struct {
	fork  *flow.Fork
	value T
}

// Go starts fn beside its caller, with a Run of its own. Their steps share one set of names.
//
// A workflow that succeeds first waits for all that it has started, and fails with the error of any that it has not
// waited for. One that returns an error lets what is running finish, and starts no more, in its teams either.
func Go[T any](w *Run, fn func(*Run) (T, error)) *Future[T] {
	f := new(Future[T])
	if w.branch.CheckFree("Go") != nil {
		return f
	}
	f.fork = w.branch.Fork(func(b *flow.Branch) (err error) {
		f.value, err = fn(&Run{branch: b})
		return err
	})
	return f
}

// Wait returns what the function did, once it has. It takes the caller's own Run, and may be called more than once.
func (f *Future[T]) Wait(w *Run) (T, error) {
	var zero T
	if f.fork == nil {
		return zero, flow.ErrShared
	}
	err := w.branch.Await(f.fork)
	if errors.Is(err, flow.ErrShared) { // the function may still be running
		return zero, err
	}
	return f.value, err
}

// Map calls fn for each item, for at most limit of them at once, and returns the results in the items' order. An item
// keeps its place while it sleeps or waits. One that fails stops no other, and the errors are returned joined.
//
// An item's steps are named within it, as in receipts[3]/read. So the items must be the same, and in the same order, on
// every pass. If their JSON shows that one has moved, the run stops with agent.ReasonStep.
func Map[In, Out any](w *Run, name string, items []In, limit int, fn func(*Run, In) (Out, error)) ([]Out, error) {
	if err := w.branch.CheckFree(name); err != nil {
		return nil, err
	}
	w.branch.Claim(name)
	if limit < 1 {
		w.branch.Fail(name, errors.New("a map's limit is at least 1"))
	}

	digests := make([]string, len(items))
	for i, item := range items {
		digests[i] = digestOf(item)
	}
	w.branch.CheckItems(name, digests)

	results := make([]Out, len(items))
	failures := make([]error, len(items))
	var taken atomic.Int64
	work := func(b *flow.Branch) error {
		for {
			i := int(taken.Add(1)) - 1
			if i >= len(items) {
				return nil
			}
			results[i], failures[i] = fn(&Run{branch: b.Item(name, i, digests)}, items[i])
		}
	}

	forks := make([]*flow.Fork, min(limit, len(items)))
	for i := range forks {
		forks[i] = w.branch.Fork(work)
	}
	for _, fork := range forks {
		if err := w.branch.Await(fork); err != nil { // it is not an item's
			return nil, err
		}
	}
	return results, errors.Join(failures...)
}
