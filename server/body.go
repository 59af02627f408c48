package server

import (
	"errors"
	"io"
	"os"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	// maxBodyValues bounds the keys and values of a body, each of which takes more memory decoded than as text. A
	// request to a model is under the client's limits instead.
	maxBodyValues = 250_000
	// maxBlankBody is the most white space that is taken for no body at all.
	maxBlankBody = 64
)

// decodeBody reads an optional JSON body into a struct.
func decodeBody[T any](h *httpRequest, into *T) error {
	text, uploads, err := h.readJSONAndUploads()
	if err != nil {
		return err
	}
	if len(uploads) > 0 {
		return errs.Invalid(uploads[0].field, "this route takes no files")
	}
	return decodeJSON(text, into)
}

// decodeJSON refuses unknown keys, and leaves the struct as it is if there is no JSON.
func decodeJSON[T any](data []byte, into *T) error {
	data = textx.DocumentToUTF8(data)
	if len(data) <= maxBlankBody && textx.Blank(string(data)) {
		return nil
	}

	depth, values := jsonx.Value(data).Measure()
	if depth > limit.Depth || values > maxBodyValues {
		return errs.Invalid("", "the body is nested more than %d deep, or has more than %d values",
			limit.Depth, maxBodyValues)
	}

	if err := jsonx.UnmarshalStrict(data, into); err != nil {
		explained := jsonx.Explain(err)
		return errs.Invalid(explained.Path, "%s (%s)", explained.Problem, textx.Position(data, explained.Offset))
	}
	return nil
}

// readAll reads a body, or a part of one, to its end.
func readAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, fromBody(err)
	}
	return data, nil
}

// fromBody gives a kind to an error from reading a body. Unless it is one of the limits, the client sent a bad body.
func fromBody(err error) error {
	if overLimit, ok := errors.AsType[*agx.Error](err); ok {
		return overLimit
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &agx.Error{Kind: agx.KindTimeout, Code: codeStalled, Message: "the body stopped arriving", Retryable: true}
	}
	return errs.Invalid("", "reading the body: %v", err)
}
