package server

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/store"
)

// An error reaches the client as an agx.Error, whose kind decides the status. Two kinds are the server's own:
//
//   - store: the database failed. That is usually transient, so the client is told to retry.
//   - internal: a plain error or a panic, as from middleware. Nothing says that a retry would do better.
//
// The text of either may name a host, a user or a secret. So it goes to the log, and the client gets a fixed sentence.
// An error with no kind is internal, which is why each one from the store must pass through fromStore.

// kindConflict is the one kind that only the server has.
const kindConflict agx.ErrorKind = "conflict"

// The codes that give an error a status other than its kind's.
const (
	codeTooLarge    = "too_large"
	codeWrongMethod = "method_not_allowed"
	codeStalled     = "body_stalled"
)

// codeShuttingDown tells the server's own error of kind overloaded from a provider's.
const codeShuttingDown = "shutting_down"

// statusClientLeft is the status that nginx logs for a request that was cancelled.
const statusClientLeft = 499

// statusOfKind lacks the kinds that can only be a provider's failure, which get 502.
var statusOfKind = map[agx.ErrorKind]int{
	agx.KindInvalidInput:   http.StatusBadRequest,
	agx.KindUnsupported:    http.StatusBadRequest,
	agx.KindInvalidRequest: http.StatusBadRequest,
	agx.KindContextLength:  http.StatusBadRequest,
	agx.KindStaleReasoning: http.StatusBadRequest,
	agx.KindAuthentication: http.StatusUnauthorized,
	agx.KindQuota:          http.StatusPaymentRequired,
	agx.KindPermission:     http.StatusForbidden,
	agx.KindNotFound:       http.StatusNotFound,
	kindConflict:           http.StatusConflict,
	agx.KindRefused:        http.StatusUnprocessableEntity,
	agx.KindTruncated:      http.StatusUnprocessableEntity,
	agx.KindBadOutput:      http.StatusUnprocessableEntity,
	agx.KindRateLimit:      http.StatusTooManyRequests,
	agx.KindCancelled:      statusClientLeft,
	agx.KindInternal:       http.StatusInternalServerError,
	agx.KindMissingKey:     http.StatusServiceUnavailable,
	agx.KindOverloaded:     http.StatusServiceUnavailable,
	agx.KindStore:          http.StatusServiceUnavailable,
	agx.KindTimeout:        http.StatusGatewayTimeout,
}

func statusOf(e *agx.Error) int {
	switch e.Code {
	case codeTooLarge:
		return http.StatusRequestEntityTooLarge
	case codeStalled:
		return http.StatusRequestTimeout
	case codeWrongMethod:
		return http.StatusMethodNotAllowed
	}

	status, listed := statusOfKind[e.Kind]
	if !listed || isAboutServersAccount(e) {
		return http.StatusBadGateway
	}
	return status
}

// isAboutServersAccount reports whether a provider refused the server's key or credit. With that kind's usual status,
// the caller would think that its own key was at fault.
func isAboutServersAccount(e *agx.Error) bool {
	fromProvider := e.Provider != "" && e.Code != access.Code
	return fromProvider && (e.Kind == agx.KindAuthentication || e.Kind == agx.KindQuota || e.Kind == agx.KindPermission)
}

// errorBody is the body of every reply that is an error.
type errorBody struct {
	Error *agx.Error `json:"error"`
	// Response holds what had arrived from the provider.
	Response *agx.Response `json:"response,omitzero"`
}

// replyError sends an error as the whole reply.
func (h *httpRequest) replyError(err error) {
	e := h.forClient(err)
	if h.status != 0 {
		return // the reply had begun, so the log is all that can tell of it
	}

	status := statusOf(e)
	if e.RetryAfter > 0 {
		secondsRoundedUp := (e.RetryAfter + time.Second - 1) / time.Second
		h.w.Header().Set("Retry-After", strconv.Itoa(int(secondsRoundedUp)))
	}
	if status == http.StatusUnauthorized {
		h.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = replyJSON(h, status, errorBody{Error: e, Response: e.Partial}) // both always encode
}

// forClient returns an error as the client may see it. If it is one of the server's own, it logs the cause.
func (h *httpRequest) forClient(err error) *agx.Error {
	const seeLog = "; its log has the cause"
	e := agx.AsError(err)
	switch { // these have no kind of their own, and must not pass for internal
	case errors.Is(err, store.ErrNotFound):
		e.Kind = agx.KindNotFound
	case errors.Is(err, store.ErrConflict):
		e.Kind = kindConflict
	}

	e = hideCause(e)
	switch {
	case e.Kind == agx.KindStore:
		h.logError("serving a request", err)
		e.Message += seeLog
		e.Retryable = true
	case e.Kind == agx.KindInternal:
		h.logError("serving a request", err)
		e.Message += seeLog
		e.Retryable = false
		e.RetryAfter = 0
	case e.Kind == agx.KindCancelled && h.server.isDraining():
		cut := shuttingDown()
		cut.Partial = e.Partial
		return cut
	}
	return e
}

// fromStore gives a kind to an error from the store or the runner, which return the database's errors as they are.
func (h *httpRequest) fromStore(err error) error {
	_, hasKind := errors.AsType[*agx.Error](err)
	if hasKind || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrConflict) {
		return err
	}
	// The context is asked rather than the error, since a database that does not answer also gives a timeout.
	if ended := h.ctx.Err(); ended != nil {
		return ended
	}
	return errs.Store(err)
}

func (h *httpRequest) logError(doing string, err error) {
	attributes := []any{"route", h.r.Pattern, "error", err}
	if panicked, ok := errors.AsType[*panicError](err); ok {
		attributes = append(attributes, "stack", panicked.stack)
	}
	h.server.opts.Logger.ErrorContext(h.ctx, doing, attributes...)
}

// panicError is a panic that was recovered. It wraps nothing, so its kind is internal whatever the value was.
type panicError struct {
	value any
	stack string
}

func (p *panicError) Error() string { return fmt.Sprint("panic: ", p.value) }

// recoverInto turns a panic into a function's error, when that function defers it. net/http would recover too, but it
// only drops the connection, which a client takes for a transient failure.
func recoverInto(err *error) {
	value := recover()
	if value == nil {
		return
	}
	if value == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too
		panic(value) // it is the way to ask for the connection to be dropped
	}
	*err = &panicError{value: value, stack: string(debug.Stack())}
}

func shuttingDown() *agx.Error {
	return &agx.Error{
		Kind:       agx.KindOverloaded,
		Code:       codeShuttingDown,
		Message:    "the server is shutting down; send the request again",
		Retryable:  true,
		RetryAfter: busyRetryAfter,
	}
}

func unauthenticated(message string) error {
	return &agx.Error{Kind: agx.KindAuthentication, Message: message}
}

func forbidden(message string) error {
	return &agx.Error{Kind: agx.KindPermission, Message: message}
}
