package agx

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/agx-framework/agx/internal/playback"
)

// maxDoublings bounds the backoff at 16 times its first wait.
const maxDoublings = 4

// callWithRetries makes a call, and makes it again after each transient failure.
func (d *dispatch) callWithRetries(ctx context.Context, out *outgoing) (*Response, *Error) {
	waitCtx := ctx
	if d.relay != nil { // a stream's waits end when it is hung up on, but its middleware keeps the caller's context
		var cancel context.CancelFunc
		waitCtx, cancel = withHangUp(ctx)
		defer cancel()
	}
	for retries := 0; ; retries++ {
		res, err := d.throttledCall(ctx, waitCtx, out, retries)
		if err == nil {
			d.spent.add(res)
			return res, nil
		}
		out.annotate(err)
		d.spent.addFailure(err)
		if !d.mayRetry(out, err, retries) {
			return nil, err
		}

		wait := d.client.waitAfter(err, retries)
		if endsWithin(ctx, wait) {
			return nil, err // the real cause, now, is more use than a timeout later
		}
		if cause := sleep(waitCtx, wait); cause != nil {
			return nil, stoppedWaiting(cause, err)
		}
	}
}

func (d *dispatch) mayRetry(out *outgoing, err *Error, retries int) bool {
	return d.client.isWorthWaiting(err) && retries < out.maxRetries && d.relay.mayRestart(&out.request)
}

func (c *Client) isWorthWaiting(err *Error) bool { return err.Retryable && err.RetryAfter <= c.maxWait }

// endsWithin reports whether a context's deadline would cut a wait short.
func endsWithin(ctx context.Context, wait time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return ok && time.Until(deadline) < wait
}

// stoppedWaiting returns the error for a context that ended during the wait after a failure.
func stoppedWaiting(cause error, failure *Error) *Error {
	stopped := AsError(cause)
	stopped.Message += ", while waiting to retry after: " + failure.Error()
	stopped.Provider = failure.Provider
	stopped.Model = failure.Model
	return stopped
}

// attempt is one try at a request, on its way through the call middleware.
type attempt struct {
	out *outgoing
	// retries counts the tries before this one, and round is the relay's number for it.
	retries int
	round   int
	// place is the one that was taken for it in the provider's throttle.
	place *place
}

// throttledCall waits for the provider's throttle, and makes one call through the call middleware.
func (d *dispatch) throttledCall(ctx, waitCtx context.Context, out *outgoing, retries int) (*Response, *Error) {
	round := d.relay.restart(d.msgID)
	place, waitErr := out.backend.throttle.reserve(waitCtx)
	if waitErr != nil {
		return nil, AsError(waitErr)
	}
	defer place.releaseIfUnused()

	a := attempt{out: out, retries: retries, round: round, place: place}
	res, err := d.throughCallMiddleware(ctx, d.client.middleware, a)
	if err != nil {
		d.pauseIfRateLimited(a, err) // middleware may have made this error
		return nil, err
	}
	place.releaseIfUnused() // before the reader is called, who may want it
	d.relay.settle(res)
	return res, nil
}

// receiveThrottled calls the provider from a place in its throttle, and gives that up as soon as the provider is done.
func (d *dispatch) receiveThrottled(ctx context.Context, a attempt, emit Emit) (*Response, *Error) {
	throttle := a.out.backend.throttle
	if throttle == nil {
		return d.receiveWatched(ctx, a.out, emit)
	}
	leave, err := a.place.use(ctx)
	if err != nil {
		return nil, AsError(err)
	}
	receive := func(ctx context.Context, emit Emit) (*Response, *Error) {
		defer leave()
		res, err := d.receiveWatched(ctx, a.out, emit)
		if err != nil { // the pause begins before this call leaves, or the next in line would run into the same limit
			d.pauseIfRateLimited(a, err)
		}
		return res, err
	}
	if emit != nil && throttle.limitsCallsInFlight() {
		return readAhead(ctx, emit, receive)
	}
	return receive(ctx, emit)
}

// receiveWatched calls the provider, and notes what the outcome says of its health.
func (d *dispatch) receiveWatched(ctx context.Context, out *outgoing, emit Emit) (*Response, *Error) {
	res, err := out.receive(ctx, d.msgID, emit)
	if err == nil || ctx.Err() == nil { // a caller who gave up has learnt nothing of the provider
		out.backend.health.note(out.request.Model, err)
	}
	return res, err
}

func (d *dispatch) pauseIfRateLimited(a attempt, err *Error) {
	if err.Kind == KindRateLimit && err.RetryAfter <= d.client.maxWait {
		a.out.backend.throttle.pause(d.client.waitAfter(err, a.retries))
	}
}

// waitAfter returns how long to wait after a failure that followed so many retries.
//
// Jitter keeps callers that failed together from retrying together. It lengthens a wait that the provider
// asked for, which is a minimum, and shortens the client's own backoff, which is a maximum.
func (c *Client) waitAfter(err *Error, retries int) time.Duration {
	if errors.Is(err.Err, playback.ErrReplayed) { // a recording's next reply is there already
		return 0
	}
	backoff := c.backoff << min(retries, maxDoublings)
	if err.RetryAfter > 0 {
		return err.RetryAfter + jitter(min(err.RetryAfter, backoff))
	}
	return backoff - jitter(backoff)
}

// jitter returns up to a quarter of a wait.
func jitter(wait time.Duration) time.Duration { return rand.N(wait/4 + 1) }

// sleep waits, or returns the context's error if that ends first.
func sleep(ctx context.Context, wait time.Duration) error {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
