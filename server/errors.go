package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/store"
)

// kindConflict is the one kind that only the server has.
const kindConflict agx.ErrorKind = "conflict"

const (
	codeTooLarge = "too_large"
	codeMethod   = "method_not_allowed"
	// statusClientLeft is nginx's, and is only ever logged.
	statusClientLeft = 499
)

func invalid(path, format string, args ...any) error {
	return &agx.Error{Kind: agx.KindInvalidInput, Path: path, Message: fmt.Sprintf(format, args...)}
}

func forbidden(message string) error { return &agx.Error{Kind: agx.KindPermission, Message: message} }

func tooBusy(message string) error {
	return &agx.Error{Kind: agx.KindRateLimit, Message: message, Retryable: true, RetryAfter: time.Second}
}

var statuses = map[agx.ErrorKind]int{
	agx.KindInvalidInput: 400, agx.KindUnsupported: 400, agx.KindInvalidRequest: 400, agx.KindContextLength: 400, agx.KindStaleReasoning: 400,
	agx.KindAuthentication: 401, agx.KindQuota: 402, agx.KindPermission: 403, agx.KindNotFound: 404, kindConflict: 409,
	agx.KindRefused: 422, agx.KindTruncated: 422, agx.KindBadOutput: 422, agx.KindRateLimit: 429, agx.KindCancelled: statusClientLeft,
	agx.KindInternal: 500, agx.KindMissingKey: 503, agx.KindOverloaded: 503, agx.KindStore: 503, agx.KindTimeout: 504,
}

func statusOf(e *agx.Error) int {
	status := cmp.Or(statuses[e.Kind], http.StatusBadGateway)
	switch {
	case e.Code == codeTooLarge:
		return http.StatusRequestEntityTooLarge
	case e.Code == codeMethod:
		return http.StatusMethodNotAllowed
	case status >= 401 && status <= 403 && e.Provider != "" && e.Code != access.Code:
		return http.StatusBadGateway // the server's own account failed, not the caller's key
	}
	return status
}

// explain gives an error the form that a client sees. The server's own faults go to the log instead.
func (x *exchange) explain(err error) *agx.Error {
	e := agx.AsError(err)
	switch {
	case errors.Is(err, store.ErrNotFound):
		e.Kind = agx.KindNotFound
	case errors.Is(err, store.ErrConflict):
		e.Kind = kindConflict
	case e.Kind == agx.KindInternal || e.Kind == agx.KindStore:
		x.server.opts.Logger.ErrorContext(x.ctx, "serving a request", "route", x.r.Pattern, "error", err)
		e.Kind, e.Message, e.Retryable = agx.KindStore, "the server or its store failed; its log has the cause", true
	}
	return e
}

// failure is the body of every error.
type failure struct {
	Error *agx.Error `json:"error"`
	// Response holds what had arrived from the provider.
	Response *agx.Response `json:"response,omitzero"`
}

func (x *exchange) fail(err error) {
	e := x.explain(err)
	status := statusOf(e)
	if e.RetryAfter > 0 {
		x.w.Header().Set("Retry-After", strconv.Itoa(int((e.RetryAfter+time.Second-1)/time.Second)))
	}
	if status == http.StatusUnauthorized {
		x.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = reply(x, status, failure{e, e.Partial}, nil) // there is nobody else to tell
}
