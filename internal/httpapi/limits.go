package httpapi

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/textx"
)

// Five limits keep some callers from using up the server. Only the first makes a request wait, since a queue of bodies
// would itself hold memory without bound. A request that is over one is refused, and told when to try again if that
// may help.
//
// The line bounds how many callers who are not yet known are looked up at once. They hold no slot meanwhile, so a flood
// of wrong keys takes nothing from the callers that the server has seen before, and only delays a new one.
//
// Slots bound the number of requests in flight. A request takes one as soon as its owner is known, and keeps it to the
// end of its reply.
//
// The memory budget bounds their bodies, and what they read from the store: see history.go. Slots alone would not,
// since thousands of requests may each have a body of the largest size. Bytes are charged as they arrive rather than as
// Content-Length announces them, so that a client cannot take the budget by promising a body that it never sends. They
// stay charged to the end of the reply, because the parsed request is held that long.
//
// No owner can take the last of either, as pool.go explains. And each has a spare pool for the urgent routes, which end
// what fills the server or show that it is full.
//
// The stall timeout drops a client that has stopped sending or reading, which would otherwise keep both for ever.
//
// A key's rate bounds how often it may ask for something that costs money. Its model list and its spend cap are not
// checked here, but by access.Guard, at each call to a provider.

const (
	// The memory budget is this many bodies of the largest size. It has a floor, so that a small limit on each body
	// does not also limit their number.
	bodiesInBudget = 4
	minBodyBudget  = 64 << 20

	// The spare pools come on top of the limits. Urgent requests are small and soon over.
	slotsPerSpare = 20
	minSpareSlots = 16
	spareMemory   = 8 << 20

	// lookupsAtOnce leaves most of the store's connections to other work.
	lookupsAtOnce = 2
	longestInLine = 10 * time.Second

	// stallTimeout is how long a body or a reply may make no progress.
	stallTimeout = 30 * time.Second
	// busyRetryAfter is the wait that is suggested when there is no slot or no memory.
	busyRetryAfter = time.Second
)

func newSlots(opts *Options) Resource {
	most := int64(opts.MaxConcurrent)
	return Resource{Common: newPool(most), Spare: newPool(max(most/slotsPerSpare, minSpareSlots))}
}

func newMemory(opts *Options) Resource {
	budget := max(bodiesInBudget*int64(opts.MaxBodyBytes), minBodyBudget)
	return Resource{Common: newPool(budget), Spare: newPool(spareMemory)}
}

func newLine(opts *Options) chan struct{} {
	if opts.SignIn != nil { // every caller then passes the line, and the program's sign-in may be slow
		return make(chan struct{}, opts.MaxConcurrent)
	}
	return make(chan struct{}, lookupsAtOnce)
}

// joinLine waits for a place to look a caller up, in the order of arrival. If it succeeds, leaveLine must follow.
func (x *Exchange) joinLine() error {
	select {
	case x.Front.line <- struct{}{}:
		return nil
	case <-x.Ctx.Done():
		return x.Ctx.Err()
	case <-time.After(longestInLine):
		return tooBusy("the server has too many callers to look up")
	}
}

func (x *Exchange) leaveLine() { <-x.Front.line }

// takeSlot counts the request as one of an owner's in flight, unless it is counted already.
func (x *Exchange) takeSlot(owner string) error {
	if !x.slot.isEmpty() {
		return nil
	}
	taken := x.slot.take(owner, 1)
	if !taken {
		return tooBusy("the server is at its limit of concurrent requests, or at this owner's share of it")
	}
	return nil
}

// HoldMemory charges bytes to the budget, until the request ends. If there is no room, the error has kind rate_limit.
func (x *Exchange) HoldMemory(bytes int64) error {
	taken := x.memory.take(x.Key.Owner, bytes)
	if !taken {
		return tooBusy("the server is holding too many large requests and conversations")
	}
	return nil
}

// ReleaseMemory gives back all that the request has been charged, for a stream that goes on without it.
func (x *Exchange) ReleaseMemory() { x.memory.release() }

// releaseLimits gives back the request's memory and its slot. It is deferred, so that it runs however the request ends.
func (x *Exchange) releaseLimits() {
	x.memory.release()
	x.slot.release()
}

// body returns the request's body under the limits. No route reads it in any other way.
func (x *Exchange) body() io.Reader { return limitedBody{x} }

type limitedBody struct{ exchange *Exchange }

// Read fails with an *agx.Error once the body is too large or the budget is spent.
func (b limitedBody) Read(p []byte) (int, error) {
	x := b.exchange
	maxBytes := int64(x.Front.MaxBodyBytes)
	if x.R.ContentLength > maxBytes {
		return 0, bodyTooLarge(maxBytes)
	}

	x.setReadDeadline(time.Now().Add(stallTimeout))
	if err := x.Ctx.Err(); err != nil { // the deadline above may have replaced that of interruptReads
		return 0, agx.AsError(err)
	}
	n, err := x.R.Body.Read(p)
	if errors.Is(err, io.EOF) {
		// net/http reads on, to notice a hang-up, and would cancel the request if that read timed out.
		x.setReadDeadline(time.Time{})
	}

	x.bodyBytes += int64(n)
	if x.bodyBytes > maxBytes {
		return 0, bodyTooLarge(maxBytes)
	}
	if err := x.HoldMemory(int64(n)); err != nil {
		return 0, err
	}
	if errors.Is(err, os.ErrDeadlineExceeded) && x.Front.IsDraining() {
		return n, ShuttingDown()
	}
	return n, err
}

// interruptReads makes a read of the body fail once the request's context ends, which it otherwise would not notice.
// The caller must call stop before it returns.
func (x *Exchange) interruptReads() (stop func()) {
	interrupted := make(chan struct{})
	stopWatching := context.AfterFunc(x.Ctx, func() {
		x.setReadDeadline(time.Now())
		close(interrupted)
	})
	return func() {
		inTime := stopWatching()
		if !inTime {
			<-interrupted
		}
	}
}

// setReadDeadline and setWriteDeadline do nothing under a ResponseWriter that has no deadlines. The zero time is none.
func (x *Exchange) setReadDeadline(deadline time.Time) {
	_ = http.NewResponseController(x.W).SetReadDeadline(deadline)
}

func (x *Exchange) setWriteDeadline(deadline time.Time) {
	_ = http.NewResponseController(x.W).SetWriteDeadline(deadline)
}

func tooBusy(message string) error {
	return &agx.Error{Kind: agx.KindRateLimit, Message: message, Retryable: true, RetryAfter: busyRetryAfter}
}

func bodyTooLarge(maxBytes int64) error {
	return &agx.Error{
		Kind:    agx.KindInvalidInput,
		Code:    CodeTooLarge,
		Message: "the body is larger than the limit of " + textx.Size(int(maxBytes)),
	}
}
