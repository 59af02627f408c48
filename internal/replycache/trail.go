package replycache

import (
	"context"
	"slices"
	"sync"
)

// Use says that a call's reply was taken from a shelf, or put on it.
type Use struct {
	Shelf Shelf
	Key   string
	// Request is the call's.
	Request Request
	// IsHit says that the reply was taken. Tokens is then the size of the prompt and the reply, when they were paid for.
	IsHit  bool
	Tokens int
}

// Trail gathers the uses that are made with a context. It is safe for concurrent use.
type Trail struct {
	outer *Trail

	mu   sync.Mutex
	uses []Use
	last Use
}

type trailKey struct{}

// Follow begins a trail. Any that ctx has already goes on too.
func Follow(ctx context.Context) (context.Context, *Trail) {
	t := &Trail{outer: trailOf(ctx)}
	return context.WithValue(ctx, trailKey{}, t), t
}

func trailOf(ctx context.Context) *Trail {
	t, _ := ctx.Value(trailKey{}).(*Trail)
	return t
}

// Note adds a use to each of a context's trails.
func Note(ctx context.Context, use Use) {
	for t := trailOf(ctx); t != nil; t = t.outer {
		t.mu.Lock()
		t.uses = append(t.uses, use)
		t.last = use
		t.mu.Unlock()
	}
}

// NoteMiss tells a context's trails that a call is going to the provider.
func NoteMiss(ctx context.Context) {
	for t := trailOf(ctx); t != nil; t = t.outer {
		t.mu.Lock()
		t.last = Use{}
		t.mu.Unlock()
	}
}

func (t *Trail) all() []Use {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.uses)
}

// Last returns the use of the latest call, or the zero one if the cache has so far had no part in that.
func (t *Trail) Last() Use {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.last
}

// KeyOf returns the key of a call's reply, or "" if the cache has had no part in it.
func (t *Trail) KeyOf(req Request) string {
	for _, use := range t.all() {
		if use.Request == req {
			return use.Key
		}
	}
	return ""
}

// Discard removes the replies from their shelves, so that the same requests reach the provider next time.
func (t *Trail) Discard(ctx context.Context) {
	for _, use := range t.all() {
		use.Shelf.Remove(ctx, use.Key)
	}
}
