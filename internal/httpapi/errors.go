package httpapi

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
// An error with no kind is internal, which is why each one from the store must pass through FromStore.

// KindConflict is the one kind that only the server has.
const KindConflict agx.ErrorKind = "conflict"

// The codes that give an error a status other than its kind's.
const (
	CodeTooLarge    = "too_large"
	CodeWrongMethod = "method_not_allowed"
	CodeStalled     = "body_stalled"
)

// CodeShuttingDown tells the server's own error of kind overloaded from a provider's.
const CodeShuttingDown = "shutting_down"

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
	KindConflict:           http.StatusConflict,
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

// StatusOf returns the HTTP status for an error that has passed through [Exchange.ForClient].
func StatusOf(e *agx.Error) int {
	switch e.Code {
	case CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case CodeStalled:
		return http.StatusRequestTimeout
	case CodeWrongMethod:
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

// ErrorBody is the body of every reply that is an error.
type ErrorBody struct {
	// Error is as the client may see it.
	Error *agx.Error `json:"error"`
	// Response holds what had arrived from the provider.
	Response *agx.Response `json:"response,omitzero"`
}

// replyError sends an error as the whole reply.
func (x *Exchange) replyError(err error) {
	e := x.ForClient(err)
	x.NoteFailure(e)
	if x.status != 0 {
		return // the reply had begun, so the log is all that can tell of it
	}
	if x.route.ReplyError != nil {
		x.route.ReplyError(x, e)
		return
	}

	status := StatusOf(e)
	x.SetRetryAfter(e)
	if status == http.StatusUnauthorized {
		x.W.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = ReplyJSON(x, status, ErrorBody{Error: e, Response: e.Partial}) // both always encode
}

// SetRetryAfter sets the header Retry-After, if the error asks for a wait.
func (x *Exchange) SetRetryAfter(e *agx.Error) {
	if e.RetryAfter > 0 {
		secondsRoundedUp := (e.RetryAfter + time.Second - 1) / time.Second
		x.W.Header().Set("Retry-After", strconv.Itoa(int(secondsRoundedUp)))
	}
}

// ForClient returns an error as the client may see it. If it is one of the server's own, it logs the cause.
func (x *Exchange) ForClient(err error) *agx.Error {
	const seeLog = "; its log has the cause"
	e := agx.AsError(err)
	switch { // these have no kind of their own, and must not pass for internal
	case errors.Is(err, store.ErrNotFound):
		e.Kind = agx.KindNotFound
	case errors.Is(err, store.ErrConflict):
		e.Kind = KindConflict
	}

	e = HideCause(e)
	switch {
	case e.Kind == agx.KindStore:
		x.LogError("serving a request", err)
		e.Message += seeLog
		e.Retryable = true
	case e.Kind == agx.KindInternal:
		x.LogError("serving a request", err)
		e.Message += seeLog
		e.Retryable = false
		e.RetryAfter = 0
	case e.Kind == agx.KindCancelled && x.Front.IsDraining():
		cut := ShuttingDown()
		cut.Partial = e.Partial
		return cut
	}
	return e
}

// FromStore gives a kind to an error from the store or the runner, which return the database's errors as they are.
func (x *Exchange) FromStore(err error) error {
	_, hasKind := errors.AsType[*agx.Error](err)
	if hasKind || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrConflict) {
		return err
	}
	// The context is asked rather than the error, since a database that does not answer also gives a timeout.
	if ended := x.Ctx.Err(); ended != nil {
		return ended
	}
	return errs.Store(err)
}

// LogError logs one of the server's own errors, with the route and any panic's stack.
func (x *Exchange) LogError(doing string, err error) {
	attributes := []any{"route", x.R.Pattern, "error", err}
	if panicked, ok := errors.AsType[*panicError](err); ok {
		attributes = append(attributes, "stack", panicked.stack)
	}
	x.Front.Logger.ErrorContext(x.Ctx, doing, attributes...)
}

// panicError is a panic that was recovered. It wraps nothing, so its kind is internal whatever the value was.
type panicError struct {
	value any
	stack string
}

func (p *panicError) Error() string { return fmt.Sprint("panic: ", p.value) }

// RecoverInto turns a panic into a function's error, when that function defers it. net/http would recover too, but it
// only drops the connection, which a client takes for a transient failure.
func RecoverInto(err *error) {
	value := recover()
	if value == nil {
		return
	}
	if value == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too
		panic(value) // it is the way to ask for the connection to be dropped
	}
	*err = &panicError{value: value, stack: string(debug.Stack())}
}

// ShuttingDown returns the error for a request that a draining server does not finish.
func ShuttingDown() *agx.Error {
	return &agx.Error{
		Kind:       agx.KindOverloaded,
		Code:       CodeShuttingDown,
		Message:    "the server is shutting down; send the request again",
		Retryable:  true,
		RetryAfter: busyRetryAfter,
	}
}

func unauthenticated(message string) error {
	return &agx.Error{Kind: agx.KindAuthentication, Message: message}
}

// Forbidden returns an error of kind permission.
func Forbidden(message string) error {
	return &agx.Error{Kind: agx.KindPermission, Message: message}
}
