package transport

import (
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/transport/sse"
)

// maxErrorBody bounds what is read of a reply that failed, which may be a whole web page.
const maxErrorBody = 1 << 20

// Response is a reply whose body has yet to be read. It is for one goroutine.
//
// If it is not OK, read its ErrorBody. Otherwise call Open (framing.go), and read what that says it is.
// A file of lines is read with Lines (large.go) instead. Pass any error, your own too, through Explain.
type Response struct {
	// Status is the HTTP status.
	Status int

	endpoint *Endpoint
	// credential is what the request was signed with.
	credential string
	header     http.Header
	length     int64
	body       watchedBody

	// buffer is borrowed for head, which holds what Open has read of the body.
	buffer *readBuffer
	head   []byte
	events interface{ Next() (sse.Event, error) }
	// wasWritten says that all of the request has gone out.
	wasWritten atomic.Bool
}

// Close ends the call, and frees the memory that the body or the events were read into.
func (r *Response) Close() {
	r.body.stopClock()
	r.body.close()
	if r.buffer != nil {
		readBuffers.Put(r.buffer)
		r.buffer = nil
	}
}

// OK reports whether the status is one of success.
func (r *Response) OK() bool { return r.Status/100 == 2 }

// StatusText returns the standard words for the status.
func (r *Response) StatusText() string { return http.StatusText(r.Status) }

// Header returns the value of one of the reply's headers, or "".
func (r *Response) Header(name string) string { return r.header.Get(name) }

// ErrorBody returns the start of the body, with any secret that the server repeats already masked.
func (r *Response) ErrorBody() []byte {
	text, _ := io.ReadAll(io.LimitReader(&r.body, maxErrorBody)) // the status says enough if this fails
	return []byte(r.Mask(string(text)))
}

// Mask hides the request's secrets in text. It may be called after Close.
func (r *Response) Mask(text string) string { return r.endpoint.redact(text, r.credential) }

// Explain makes any error in reading the reply fit to return. An *agx.Error keeps its kind, and any other becomes a
// timeout, a cancellation, a size limit or a cut stream. Secrets are masked, and the advice on retrying is added.
// A Renewer is told of a credential that was refused.
func (r *Response) Explain(err error) *agx.Error {
	explained := r.body.explain(err, agx.KindCutStream)
	if explained.Status != 0 { // otherwise the headers were written before the failure, and say nothing of it
		r.addRetryAdvice(explained)
	}
	renewer, renews := r.endpoint.config.Signer.(Renewer)
	if renews && explained.Kind == agx.KindAuthentication && !r.IsReplayed() {
		renewer.Refused(r.credential)
	}
	return r.finish(explained)
}

// IsReplayed reports whether a recording has answered, even through a transport that wraps the one that replays.
func (r *Response) IsReplayed() bool { return r.endpoint.Replays() || playback.IsMarked(r.header) }

// finish masks an error, and marks one that was replayed.
func (r *Response) finish(err *agx.Error) *agx.Error {
	if r.IsReplayed() {
		err.Err = errors.Join(err.Err, playback.ErrReplayed)
	}
	return r.redactError(err)
}

// addRetryAdvice reads Retry-After, and the two headers with which model APIs commonly refine it.
// A delay there replaces one from the body.
func (r *Response) addRetryAdvice(err *agx.Error) {
	switch r.Header("X-Should-Retry") {
	case "true":
		err.Retryable = !isFinal(err.Kind)
	case "false":
		err.Retryable = false
	}

	after := r.Header("Retry-After")
	if wait := parseWait(r.Header("Retry-After-Ms"), time.Millisecond); wait > 0 {
		err.RetryAfter = wait
	} else if wait := parseWait(after, time.Second); wait > 0 {
		err.RetryAfter = wait
	} else if date, parseErr := http.ParseTime(after); parseErr == nil && time.Until(date) > 0 {
		err.RetryAfter = time.Until(date)
	}
}

// isFinal reports whether no wait can help, whatever a header says. Gateways set theirs by the status alone.
func isFinal(kind agx.ErrorKind) bool {
	return kind == agx.KindQuota || kind == agx.KindRefused || kind == agx.KindPermission || kind == agx.KindContextLength
}

// parseWait reads a number of units, which may have a fraction. It returns 0 for anything else.
func parseWait(text string, unit time.Duration) time.Duration {
	const most = 1e9 // keeps the conversion from overflowing
	count, err := strconv.ParseFloat(text, 64)
	if err != nil || count <= 0 || math.IsNaN(count) || math.IsInf(count, 0) {
		return 0
	}
	return time.Duration(min(count, most) * float64(unit))
}
