package agx

import (
	"errors"
	"net"
	"sync"
	"time"
)

const (
	// leastFailures is how many calls in a row must fail before a model counts as down.
	leastFailures = 3
	// A model that is down is left alone for firstRest, and twice as long after each probe, up to longestRest.
	firstRest   = 2 * time.Second
	longestRest = time.Minute
	// maxOutages bounds what is remembered, since callers choose the models' names.
	maxOutages = 1024
)

// health is one provider's circuit breaker. It remembers which of its models are down, so that a request with
// somewhere else to go does not wait for their retries. It is safe for concurrent use.
//
// An error from the provider counts against one model, since it may be the only one that is overloaded.
// A failure to connect counts against them all.
type health struct {
	// threshold is more than one request's calls, since a server may fail on something in that request alone.
	threshold int

	mu      sync.Mutex
	outages map[string]*outage // by model
	// cooldowns has an entry for each model that is in a pool, and for no other.
	cooldowns map[string]*cooldown
}

// everyModel is the key of an outage of the provider as a whole. No model has this name.
const everyModel = ""

// outage is a run of failed calls.
type outage struct {
	failures int
	// rest is how long the model is left alone, and until is when that ends.
	rest  time.Duration
	until time.Time
}

// admission says who may call a model.
type admission int

const (
	admitAll    admission = iota // it is up
	admitProbe                   // it was down, and this caller is to find out, with one call, whether it still is
	admitNobody                  // it is down
)

func newHealth(retries int) *health {
	return &health{threshold: max(leastFailures, retries+2), outages: map[string]*outage{}}
}

// admit says whether a request that has a fallback should call a model.
func (h *health) admit(model string) admission {
	h.mu.Lock()
	defer h.mu.Unlock()

	down := h.outages[everyModel]
	if !h.isDown(down) {
		down = h.outages[model]
	}
	switch {
	case !h.isDown(down):
		return admitAll
	case time.Now().Before(down.until):
		return admitNobody
	}
	// The next rest begins now, so that there is only one probe, and none is waited for that never reports.
	down.rest = min(2*down.rest, longestRest)
	down.until = time.Now().Add(down.rest)
	return admitProbe
}

func (h *health) isDown(o *outage) bool { return o != nil && o.failures >= h.threshold }

// note takes the outcome of a call to a model. The error is nil if it succeeded.
func (h *health) note(model string, err *Error) {
	h.mu.Lock()
	defer h.mu.Unlock()

	h.noteCooldown(model, err)
	switch {
	case err != nil && isUnreachable(err):
		h.countFailure(everyModel)
	case err != nil && isOutage(err):
		delete(h.outages, everyModel)
		h.countFailure(model)
	case err == nil || err.Status != 0: // even a refusal shows that the provider is there
		delete(h.outages, everyModel)
		delete(h.outages, model)
	}
}

func (h *health) countFailure(key string) {
	o := h.outages[key]
	if o == nil {
		if len(h.outages) >= maxOutages {
			clear(h.outages)
		}
		o = &outage{rest: firstRest}
		h.outages[key] = o
	}
	o.failures++
	o.until = time.Now().Add(o.rest)
}

// isOutage reports whether the provider itself has failed. A rate limit is no outage, as it may be one key's alone.
func isOutage(err *Error) bool {
	switch err.Kind {
	case KindServer, KindOverloaded, KindTimeout, KindCutStream, KindNetwork:
		return err.Retryable
	}
	return false
}

func isUnreachable(err *Error) bool {
	cause, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && cause.Op == "dial"
}
