package agx

import (
	"cmp"
	"errors"
	"io"

	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/textx"
)

// Limits bounds what AGX reads, and so the memory that one request can take. A zero field takes its default.
// Input past a limit is an error of KindInvalidInput that names the limit.
type Limits struct {
	// RequestBytes bounds a request's JSON, and each file. The default is 128 MiB.
	RequestBytes int `json:"request_bytes,omitzero"`
	// Depth bounds the nesting of a request's JSON. The default is 256.
	Depth int `json:"depth,omitzero"`
	// Values bounds the number of keys and values in a request's JSON, each of
	// which takes memory once read. Numbers are not counted, so that a Node.js
	// Buffer passes. The default is 1,000,000.
	Values int `json:"values,omitzero"`
}

func (l Limits) requestBytes() int { return cmp.Or(l.RequestBytes, limit.RequestBytes) }
func (l Limits) depth() int        { return cmp.Or(l.Depth, limit.Depth) }
func (l Limits) values() int       { return cmp.Or(l.Values, limit.Values) }

// readAll reads to the end, or until RequestBytes is passed. The path is for the error.
func (l Limits) readAll(r io.Reader, path string) ([]byte, *Error) {
	data, err := textx.ReadAtMost(nil, r, l.requestBytes())
	if errors.Is(err, textx.ErrTooLong) {
		size := textx.Size(l.requestBytes())
		tooLarge := invalid(path, "the request is larger than the limit of %s (limits.request_bytes)", size)
		tooLarge.Code = "too_large"
		return nil, tooLarge
	}
	if err != nil {
		return nil, &Error{Kind: KindInvalidInput, Path: path, Message: err.Error(), Err: err}
	}
	return data, nil
}
