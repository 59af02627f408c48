package agx

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ErrorKind classifies an Error. A kind is itself an error, for use with errors.Is, as in
// errors.Is(err, agx.KindRateLimit). Middleware and providers may return or wrap a bare kind.
type ErrorKind string

// The kinds of error. The first three are found before anything is sent. docs/errors.md says what to do about each.
const (
	KindInvalidInput   ErrorKind = "invalid_input"   // the request is malformed
	KindUnsupported    ErrorKind = "unsupported"     // the provider or the model cannot do this
	KindMissingKey     ErrorKind = "missing_key"     // no API key is set
	KindInvalidRequest ErrorKind = "invalid_request" // the provider refused the request
	KindAuthentication ErrorKind = "authentication"  // the provider refused the key
	KindPermission     ErrorKind = "permission"      // the key may not use this model or feature
	KindNotFound       ErrorKind = "not_found"       // the model or the address does not exist
	KindRateLimit      ErrorKind = "rate_limit"      // too many requests or tokens for now
	KindQuota          ErrorKind = "quota"           // credit or a spend cap is used up
	KindOverloaded     ErrorKind = "overloaded"      // the provider is busy
	KindServer         ErrorKind = "server"          // the provider failed
	KindContextLength  ErrorKind = "context_length"  // the prompt is too long for the model
	KindStaleReasoning ErrorKind = "stale_reasoning" // the provider refused replayed reasoning
	KindRefused        ErrorKind = "refused"         // the model or a filter declined
	KindTruncated      ErrorKind = "truncated"       // JSON was cut by the token limit
	KindBadOutput      ErrorKind = "bad_output"      // the reply does not fit the schema
	KindBadReply       ErrorKind = "bad_reply"       // the reply is not in the API's format, or too large
	KindCutStream      ErrorKind = "cut_stream"      // the reply ended before its closing signal
	KindNetwork        ErrorKind = "network"         // the connection failed
	KindTimeout        ErrorKind = "timeout"         // a deadline passed, or the provider went silent
	KindCancelled      ErrorKind = "cancelled"       // the context was cancelled, or the reader left
	KindStore          ErrorKind = "store"           // the conversation could not be loaded or saved
	KindInternal       ErrorKind = "internal"        // an error from middleware or a custom provider
)

// Error returns the kind's name.
func (k ErrorKind) Error() string { return string(k) }

// Error is the type of every error that a Client returns. It never holds a key.
// Test for a kind with [errors.Is], and get at the fields with [AsError].
type Error struct {
	// Kind is the class of failure. Later releases may add kinds.
	Kind ErrorKind
	// Message is for people. It is the provider's own, when it gave one.
	Message string
	// Path is the place in the request, as in messages[2].content[0], when there is one to blame.
	Path string
	// Provider and Model say who was being asked. They are empty if the request never got that far.
	Provider, Model string
	// Status is the HTTP status. It is 0 if there was no reply, or if the error came within a successful one.
	Status int
	// Code is the provider's code or type of error. For what strict mode refused, it is the warning's code.
	Code string
	// RequestID is the provider's id for the call, to quote to its support.
	RequestID string
	// Retryable says that the failure is transient: the same request may succeed later.
	Retryable bool
	// RetryAfter is how long the provider asked to be left alone, or 0.
	RetryAfter time.Duration
	// Partial holds what had arrived, with the usage and cost of all the request's calls. It is nil when nothing had.
	// Its tool calls must not be run.
	Partial *Response
	// Err is the cause, if there is one.
	Err error
	// Extra holds the unknown keys of an error that was read from JSON.
	Extra Extra
}

// Error gives the provider, the kind, the place and the message, on one line.
func (e *Error) Error() string {
	var text strings.Builder
	if e.Provider != "" {
		text.WriteString(e.Provider + ": ")
	}
	text.WriteString(strings.ReplaceAll(string(e.Kind), "_", " "))
	if e.Status != 0 {
		text.WriteString(" (HTTP " + strconv.Itoa(e.Status) + ")")
	}
	if e.Path != "" {
		text.WriteString(": " + e.Path)
	}
	if e.Message != "" {
		text.WriteString(": " + e.Message)
	}
	if e.RequestID != "" {
		text.WriteString(" [request " + e.RequestID + "]")
	}
	return text.String()
}

// Unwrap returns Err, so that [errors.Is] also matches the cause, such as [context.Canceled].
func (e *Error) Unwrap() error { return e.Err }

// Is matches the error's own kind. It is for [errors.Is] to call.
func (e *Error) Is(target error) bool { return target == error(e.Kind) }

// BeforeSending reports whether the fault is in the request or the set-up, so that no provider was reached.
func (e *Error) BeforeSending() bool {
	return e.Kind == KindInvalidInput || e.Kind == KindUnsupported || e.Kind == KindMissingKey
}

// AsError returns any error as an *Error that the caller may change. It returns nil for nil.
//
// If err is or wraps an *Error, the result is a copy of that. The wrappers are not lost: they become its Err, and
// their words join its Message. Otherwise the result wraps err, and has the ErrorKind that err wraps, or
// KindCancelled or KindTimeout for a context's error, or else KindInternal.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	inner, ok := errors.AsType[*Error](err)
	if !ok {
		return &Error{Kind: kindOf(err), Message: err.Error(), Err: err}
	}
	e := *inner
	if err != error(inner) { //nolint:errorlint // the question is whether anything wraps it
		e.Err = err
		e.Message = messageWithin(err, inner)
	}
	return &e
}

// messageWithin returns a wrapper's text with the inner error's shortened to its message.
// The rest of that, such as the provider and the status, is printed from the fields.
func messageWithin(wrapper error, inner *Error) string {
	before, after, quoted := strings.Cut(wrapper.Error(), inner.Error())
	if !quoted {
		return before + ": " + inner.Message
	}
	return before + inner.Message + after
}

func kindOf(err error) ErrorKind {
	if kind, ok := errors.AsType[ErrorKind](err); ok {
		return kind
	}
	switch {
	case errors.Is(err, context.Canceled):
		return KindCancelled
	case errors.Is(err, context.DeadlineExceeded):
		return KindTimeout
	}
	return KindInternal
}

func invalid(path, format string, args ...any) *Error {
	return &Error{Kind: KindInvalidInput, Path: path, Message: fmt.Sprintf(format, args...)}
}
