package agx

import (
	"context"
	"math/rand/v2"
	"time"
)

// maxDoublings bounds the backoff at 16 times its first wait.
const maxDoublings = 4

// callWithRetries makes a call, and makes it again after each transient failure.
func (d *dispatch) callWithRetries(ctx context.Context, out *outgoing) (*Response, *Error) {
	for attempt := 0; ; attempt++ {
		res, err := d.throttledCall(ctx, out, attempt)
		if err == nil {
			d.spent.add(res)
			return res, nil
		}
		out.annotate(err)
		d.spent.addFailure(err)
		if !d.mayRetry(&out.request, err, attempt) {
			return nil, err
		}

		wait := d.client.waitAfter(err, attempt)
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return nil, err // the real cause, now, is more use than a timeout later
		}
		if cause := sleep(ctx, wait); cause != nil {
			stopped := AsError(cause)
			stopped.Message += ", while waiting to retry after: " + err.Error()
			out.annotate(stopped)
			return nil, stopped
		}
	}
}

func (d *dispatch) mayRetry(req *Request, err *Error, attempt int) bool {
	c := d.client
	return err.Retryable && attempt < c.retries && err.RetryAfter <= c.maxWait && d.relay.mayRestart(req)
}

// throttledCall waits for the provider's throttle, and makes one call through the call middleware.
func (d *dispatch) throttledCall(ctx context.Context, out *outgoing, attempt int) (*Response, *Error) {
	throttle := out.backend.throttle
	if err := throttle.enter(ctx); err != nil {
		return nil, AsError(err)
	}
	defer throttle.leave()

	d.relay.restart()
	res, err := d.throughCallMiddleware(ctx, d.client.middleware, out)
	if err == nil {
		d.relay.settle(res)
		return res, nil
	}
	// The pause begins before this call leaves, or the next in line would run into the same limit.
	if err.Kind == KindRateLimit && err.RetryAfter <= d.client.maxWait {
		throttle.pause(d.client.waitAfter(err, attempt))
	}
	return nil, err
}

// waitAfter returns how long to wait after a failed attempt, counted from 0.
//
// Jitter keeps callers that failed together from retrying together. It lengthens a wait that the provider
// asked for, which is a minimum, and shortens the client's own backoff, which is a maximum.
func (c *Client) waitAfter(err *Error, attempt int) time.Duration {
	backoff := c.backoff << min(attempt, maxDoublings)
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
