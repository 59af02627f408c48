package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/sse"
	"github.com/agx-framework/agx/internal/textx"
)

// watched is a reply's body under a time limit and a size limit. The clock runs
// only while a read waits, so a slow reader is not taken for a silent provider.
type watched struct {
	ctx     context.Context
	cancel  context.CancelFunc
	options *agx.HTTPOptions
	timer   *time.Timer
	idle    time.Duration
	size    int
	err     error

	mu      sync.Mutex
	body    io.ReadCloser
	expired bool
}

func watch(ctx context.Context, options *agx.HTTPOptions) (context.Context, *watched) {
	w := &watched{options: options, idle: options.IdleTimeout}
	w.ctx, w.cancel = context.WithCancel(ctx)
	w.timer = time.AfterFunc(options.FirstByteTimeout, w.expire)
	return w.ctx, w
}

func (w *watched) expire() {
	w.mu.Lock()
	w.expired = true
	w.mu.Unlock()
	w.close()
}

func (w *watched) attach(body io.ReadCloser) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.body = body
}

func (w *watched) close() {
	w.mu.Lock()
	body := w.body
	w.mu.Unlock()
	w.cancel()
	if body != nil {
		body.Close()
	}
}

func (w *watched) Read(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	if w.size > 0 { // until the first byte, the first limit runs on
		w.timer.Reset(w.idle)
	}
	n, err := w.body.Read(p)
	if n > 0 {
		w.timer.Stop()
	}
	if w.size += n; w.size > w.options.MaxReplyBytes {
		n, err = 0, tooLarge("reply", w.options.MaxReplyBytes, "max_reply_bytes")
	}
	w.err = err
	return n, err
}

func (w *watched) drain() {
	if w.err == nil {
		w.idle = lingerForEOF
		rest := make([]byte, 64)
		for i := 0; i < 4 && w.err == nil; i++ {
			_, _ = w.Read(rest) // w.err keeps the outcome
		}
	}
}

func tooLarge(what string, limit int, name string) *agx.Error {
	return &agx.Error{Kind: agx.KindBadReply, Message: "the " + what + " is larger than the limit of " + textx.Size(limit) + " (" + name + ")"}
}

// explain turns a failure to connect or to read into an error of the right kind.
func (w *watched) explain(err error, otherwise agx.ErrorKind) *agx.Error {
	w.mu.Lock()
	expired := w.expired
	w.mu.Unlock()
	if reported, ok := errors.AsType[*agx.Error](err); ok {
		return reported
	}
	switch {
	case expired && w.size == 0:
		return &agx.Error{Kind: agx.KindTimeout, Retryable: true, Message: "no reply within " + w.options.FirstByteTimeout.String() + " (first_byte_timeout)"}
	case expired:
		return &agx.Error{Kind: agx.KindTimeout, Retryable: true, Message: "the reply was silent for " + w.idle.String() + " (idle_timeout)"}
	case w.ctx.Err() != nil:
		return agx.AsError(w.ctx.Err())
	case w.size > w.options.MaxReplyBytes: // the limit cut an event short
		return agx.AsError(w.err)
	case errors.Is(err, sse.ErrTooLarge):
		return tooLarge("stream event", w.options.MaxEventBytes, "max_event_bytes")
	case otherwise == agx.KindCutStream && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)):
		return &agx.Error{Kind: otherwise, Retryable: true, Message: "the reply ended before its closing signal"}
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return &agx.Error{Kind: otherwise, Retryable: !untrusted, Message: err.Error(), Err: err}
}
