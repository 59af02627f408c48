package server

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/textx"
)

// Four limits keep some callers from using up the server. None makes a request wait, since a queue would itself hold
// memory without bound. A request that is over one is refused, and told when to try again if that may help.
//
// Slots bound the number of requests in flight. A request takes one before its key is looked up, and keeps it to the
// end of its reply.
//
// The memory budget bounds their bodies. Slots alone would not, since thousands of requests may each have a body of
// the largest size. Bytes are charged as they arrive rather than as Content-Length announces them, so that a client
// cannot take the budget by promising a body that it never sends. They stay charged to the end of the reply, because
// the parsed request is held that long.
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

	// stallTimeout is how long a body or a reply may make no progress.
	stallTimeout = 30 * time.Second
	// busyRetryAfter is the wait that is suggested when there is no slot or no memory.
	busyRetryAfter = time.Second
)

// takeSlot counts the request as in flight, and refuses it if there are then too many. It is counted either way until
// releaseLimits, which lets one atomic addition do for both the test and the taking.
func (h *httpRequest) takeSlot() error {
	h.holdsSlot = true
	inFlight := h.server.inFlight.Add(1)
	if inFlight > int64(h.server.opts.MaxConcurrent) {
		return tooBusy("the server is at its limit of concurrent requests")
	}
	return nil
}

// releaseLimits gives back the request's memory and its slot. It is deferred, so that it runs however the request ends.
func (h *httpRequest) releaseLimits() {
	h.server.bodyBytes.Add(-h.bodyBytes)
	if h.holdsSlot {
		h.server.inFlight.Add(-1)
	}
}

// body returns the request's body under the limits. No route reads it in any other way.
func (h *httpRequest) body() io.Reader { return limitedBody{h} }

type limitedBody struct{ request *httpRequest }

// Read fails with an *agx.Error once the body is too large or the budget is spent.
func (b limitedBody) Read(p []byte) (int, error) {
	h := b.request
	maxBytes := int64(h.server.opts.MaxBodyBytes)
	if h.r.ContentLength > maxBytes {
		return 0, bodyTooLarge(maxBytes)
	}

	h.setReadDeadline(time.Now().Add(stallTimeout))
	n, err := h.r.Body.Read(p)
	if errors.Is(err, io.EOF) {
		// net/http reads on, to notice a hang-up, and would cancel the request if that read timed out.
		h.setReadDeadline(time.Time{})
	}

	h.bodyBytes += int64(n)
	allBodyBytes := h.server.bodyBytes.Add(int64(n))
	if allBodyBytes > max(bodiesInBudget*maxBytes, minBodyBudget) {
		return 0, tooBusy("the server is holding too many large requests")
	}
	if h.bodyBytes > maxBytes {
		return 0, bodyTooLarge(maxBytes)
	}
	return n, err
}

// setReadDeadline and setWriteDeadline do nothing under a ResponseWriter that has no deadlines. The zero time is none.
func (h *httpRequest) setReadDeadline(deadline time.Time) {
	_ = http.NewResponseController(h.w).SetReadDeadline(deadline)
}

func (h *httpRequest) setWriteDeadline(deadline time.Time) {
	_ = http.NewResponseController(h.w).SetWriteDeadline(deadline)
}

func tooBusy(message string) error {
	return &agx.Error{Kind: agx.KindRateLimit, Message: message, Retryable: true, RetryAfter: busyRetryAfter}
}

func bodyTooLarge(maxBytes int64) error {
	return &agx.Error{
		Kind:    agx.KindInvalidInput,
		Code:    codeTooLarge,
		Message: "the body is larger than the limit of " + textx.Size(int(maxBytes)),
	}
}
