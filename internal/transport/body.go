package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/textx"
)

// lingerForEOF is how long drain waits for the end of a body.
const lingerForEOF = 10 * time.Millisecond

// watchedBody is a reply's body under a time limit and a size limit.
//
// One timer serves for both time limits. It runs from the sending of the request to the first byte of the
// body, and after that only while a read waits, so that a slow reader is not taken for a silent provider.
// When it fires it cancels the request and closes the body, which makes the waiting read fail.
type watchedBody struct {
	ctx     context.Context
	cancel  context.CancelFunc
	options *agx.HTTPOptions
	timer   *time.Timer

	idleTimeout time.Duration
	// size counts the bytes so far, and err is what ended them.
	size int
	err  error
	// anySize lifts the limit on the size, for a reader that has its own.
	anySize bool

	// mu guards what the timer's goroutine also uses.
	mu      sync.Mutex
	body    io.ReadCloser
	expired bool
}

// watch returns the context to make the request with.
func (w *watchedBody) watch(ctx context.Context, options *agx.HTTPOptions) context.Context {
	w.options = options
	w.idleTimeout = options.IdleTimeout
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w.ctx
}

func (w *watchedBody) startClock() { w.timer = time.AfterFunc(w.options.FirstByteTimeout, w.expire) }

func (w *watchedBody) restartClock() { w.timer.Reset(w.options.FirstByteTimeout) }

func (w *watchedBody) stopClock() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

func (w *watchedBody) shortenIdleTimeout(timeout time.Duration) {
	w.idleTimeout = min(w.idleTimeout, timeout)
}

func (w *watchedBody) expire() {
	w.mu.Lock()
	w.expired = true
	w.mu.Unlock()
	w.close()
}

func (w *watchedBody) hasExpired() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.expired
}

func (w *watchedBody) attach(body io.ReadCloser) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.body = body
}

func (w *watchedBody) close() {
	w.mu.Lock()
	body := w.body
	w.mu.Unlock()
	w.cancel()
	if body != nil {
		body.Close()
	}
}

func (w *watchedBody) Read(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	if w.size > 0 { // until the first byte, the first limit runs on
		w.timer.Reset(w.idleTimeout)
	}
	n, err := w.body.Read(p)
	if n > 0 {
		w.timer.Stop()
	}
	w.size += n
	w.err = err
	if w.isTooLarge() {
		w.err = errTooLarge("reply", w.options.MaxReplyBytes, "max_reply_bytes")
		return 0, w.err
	}
	return n, err
}

func (w *watchedBody) isTooLarge() bool { return w.size > w.options.MaxReplyBytes && !w.anySize }

// drain reads a little further, in the hope of meeting the end. A body that has more than that is given up on.
func (w *watchedBody) drain() {
	if w.err != nil {
		return
	}
	const reads, bytesPerRead = 4, 64
	w.idleTimeout = lingerForEOF
	rest := make([]byte, bytesPerRead)
	for i := 0; i < reads && w.err == nil; i++ {
		_, _ = w.Read(rest) // w.err keeps the outcome
	}
}

func errTooLarge(what string, limit int, option string) *agx.Error {
	message := fmt.Sprintf("the %s is larger than the limit of %s (%s)", what, textx.Size(limit), option)
	return &agx.Error{Kind: agx.KindBadReply, Message: message}
}

// explain finds the real cause of a failure to connect or to read. The timer and the caller both
// end a call by cancelling it, so err alone would look the same for either, or like a broken connection.
func (w *watchedBody) explain(err error, otherwise agx.ErrorKind) *agx.Error {
	if _, explained := errors.AsType[*agx.Error](err); explained {
		return agx.AsError(err)
	}
	expired := w.hasExpired()
	switch {
	case expired && w.size == 0:
		return errTimeout("no reply within %s (first_byte_timeout)", w.options.FirstByteTimeout)
	case expired:
		return errTimeout("the reply was silent for %s (idle_timeout)", w.idleTimeout)
	case w.ctx.Err() != nil:
		return agx.AsError(w.ctx.Err())
	case w.isTooLarge(): // the limit cut an event short
		return agx.AsError(w.err)
	case otherwise == agx.KindCutStream && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)):
		return &agx.Error{Kind: agx.KindCutStream, Retryable: true, Message: "the reply ended before its closing signal"}
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return &agx.Error{Kind: otherwise, Retryable: !untrusted, Message: err.Error(), Err: err}
}

func errTimeout(format string, limit time.Duration) *agx.Error {
	return &agx.Error{Kind: agx.KindTimeout, Retryable: true, Message: fmt.Sprintf(format, limit)}
}
