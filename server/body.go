package server

import (
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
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
func decodeBody[T any](x *httpapi.Exchange, into *T) error {
	text, err := x.ReadBody()
	if err != nil {
		return err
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
