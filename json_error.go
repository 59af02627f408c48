package agx

import (
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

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

// MarshalJSON writes the error without Partial and Err, and with RetryAfter as retry_after_ms.
func (e Error) MarshalJSON() ([]byte, error) {
	return jsonx.MarshalOpen(errorJSON{
		Kind:         e.Kind,
		Message:      e.Message,
		Path:         e.Path,
		Provider:     e.Provider,
		Model:        e.Model,
		Status:       e.Status,
		Code:         e.Code,
		RequestID:    e.RequestID,
		Retryable:    e.Retryable,
		RetryAfterMS: e.RetryAfter.Milliseconds(),
	}, e.Extra)
}

func (e *Error) write(w *jsonx.Writer) {
	data, _ := e.MarshalJSON() // strings and numbers always encode
	w.Raw(data)
}

// UnmarshalJSON reads what MarshalJSON writes, and keeps any other key in Extra.
func (e *Error) UnmarshalJSON(data []byte) error {
	var read errorJSON
	var extra Extra
	err := jsonx.UnmarshalOpen(data, &read, &extra)
	*e = Error{
		Kind:       read.Kind,
		Message:    read.Message,
		Path:       read.Path,
		Provider:   read.Provider,
		Model:      read.Model,
		Status:     read.Status,
		Code:       read.Code,
		RequestID:  read.RequestID,
		Retryable:  read.Retryable,
		RetryAfter: time.Duration(read.RetryAfterMS) * time.Millisecond,
		Extra:      extra,
	}
	return err
}
