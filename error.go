package agx

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// ErrorKind classifies an Error. A kind is itself an error, for use with
// errors.Is: errors.Is(err, agx.KindRateLimit).
type ErrorKind string

// The kinds of error. The first three are found before anything is sent.
const (
	KindInvalidInput   ErrorKind = "invalid_input"   // the request is malformed
	KindUnsupported    ErrorKind = "unsupported"     // the provider or the model cannot do this
	KindMissingKey     ErrorKind = "missing_key"     // no API key is set
	KindInvalidRequest ErrorKind = "invalid_request" // the provider refused the request
	KindAuthentication ErrorKind = "authentication"
	KindPermission     ErrorKind = "permission"
	KindNotFound       ErrorKind = "not_found"
	KindRateLimit      ErrorKind = "rate_limit"
	KindQuota          ErrorKind = "quota" // credit or a spend cap is used up
	KindOverloaded     ErrorKind = "overloaded"
	KindServer         ErrorKind = "server"
	KindContextLength  ErrorKind = "context_length"
	KindStaleReasoning ErrorKind = "stale_reasoning" // the provider refused replayed reasoning
	KindRefused        ErrorKind = "refused"         // the model or a filter declined
	KindTruncated      ErrorKind = "truncated"       // JSON was cut by the token limit
	KindBadOutput      ErrorKind = "bad_output"      // the reply does not fit the schema
	KindBadReply       ErrorKind = "bad_reply"       // the reply is not in the API's format, or too large
	KindCutStream      ErrorKind = "cut_stream"      // the reply ended before its closing signal
	KindNetwork        ErrorKind = "network"
	KindTimeout        ErrorKind = "timeout"
	KindCancelled      ErrorKind = "cancelled"
	KindStore          ErrorKind = "store"    // the conversation could not be loaded or saved
	KindInternal       ErrorKind = "internal" // an error from middleware or a custom provider
)

// Error returns the kind's name.
func (k ErrorKind) Error() string { return string(k) }

// Error is the type of every error that a Client returns. It never holds a key.
type Error struct {
	Kind ErrorKind
	// Message is the provider's own, when it gave one.
	Message string
	// Path is the place in the request, as in messages[2].content[0].
	Path            string
	Provider, Model string
	// Status is the HTTP status, and Code the provider's code or type of error.
	Status    int
	Code      string
	RequestID string
	// Retryable says that the same request may succeed later, after RetryAfter if that is set.
	Retryable  bool
	RetryAfter time.Duration
	// Partial holds what had arrived, with its usage. It is nil when nothing had.
	Partial *Response
	// Err is the cause, if there is one.
	Err   error
	Extra Extra
}

// Error gives the provider, the kind, the place and the message.
func (e *Error) Error() string {
	var text strings.Builder
	if e.Provider != "" {
		text.WriteString(e.Provider + ": ")
	}
	text.WriteString(strings.ReplaceAll(string(e.Kind), "_", " "))
	if e.Status != 0 {
		text.WriteString(" (HTTP " + strconv.Itoa(e.Status) + ")")
	}
	for _, detail := range [...]string{e.Path, e.Message} {
		if detail != "" {
			text.WriteString(": " + detail)
		}
	}
	if e.RequestID != "" {
		text.WriteString(" [request " + e.RequestID + "]")
	}
	return text.String()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Is matches the error's own kind.
func (e *Error) Is(target error) bool { return target == error(e.Kind) }

// BeforeSending reports whether the fault is in the request or the set-up, so that no provider was reached.
func (e *Error) BeforeSending() bool {
	return e.Kind == KindInvalidInput || e.Kind == KindUnsupported || e.Kind == KindMissingKey
}

// AsError returns a copy of the *Error in err, or wraps err in a new one. It returns nil for nil.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return new(*e)
	}
	e := &Error{Kind: KindInternal, Message: err.Error(), Err: err}
	if kind, ok := errors.AsType[ErrorKind](err); ok {
		e.Kind = kind
	} else if errors.Is(err, context.Canceled) {
		e.Kind = KindCancelled
	} else if errors.Is(err, context.DeadlineExceeded) {
		e.Kind = KindTimeout
	}
	return e
}

func invalid(path, format string, args ...any) *Error {
	return &Error{Kind: KindInvalidInput, Path: path, Message: fmt.Sprintf(format, args...)}
}

// errorJSON is the stored form of an Error.
type errorJSON struct {
	Kind         ErrorKind `json:"kind"`
	Message      string    `json:"message"`
	Path         string    `json:"path,omitzero"`
	Provider     string    `json:"provider,omitzero"`
	Model        string    `json:"model,omitzero"`
	Status       int       `json:"status,omitzero"`
	Code         string    `json:"code,omitzero"`
	RequestID    string    `json:"request_id,omitzero"`
	Retryable    bool      `json:"retryable,omitzero"`
	RetryAfterMS int64     `json:"retry_after_ms,omitzero"`
}

// MarshalJSON writes the error without Partial and Err.
func (e Error) MarshalJSON() ([]byte, error) {
	return jsonx.MarshalOpen(errorJSON{
		e.Kind, e.Message, e.Path, e.Provider, e.Model, e.Status, e.Code, e.RequestID, e.Retryable, e.RetryAfter.Milliseconds(),
	}, e.Extra)
}

func (e *Error) write(w *jsonx.Writer) {
	data, _ := e.MarshalJSON() // strings and numbers always encode
	w.Raw(data)
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (e *Error) UnmarshalJSON(data []byte) error {
	var j errorJSON
	var extra Extra
	err := jsonx.UnmarshalOpen(data, &j, &extra)
	*e = Error{
		Extra: extra,
		Kind:  j.Kind, Message: j.Message, Path: j.Path, Provider: j.Provider, Model: j.Model, Status: j.Status, Code: j.Code,
		RequestID: j.RequestID, Retryable: j.Retryable, RetryAfter: time.Duration(j.RetryAfterMS) * time.Millisecond,
	}
	return err
}
