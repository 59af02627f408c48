package agx

import (
	"bytes"
	"cmp"
	"io"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/textx"
)

// Limits bounds what AGX reads. A zero field takes its default.
type Limits struct {
	// RequestBytes bounds a request's JSON, and each file. The default is 128 MiB.
	RequestBytes int `json:"request_bytes,omitzero"`
	// Depth bounds the nesting of a request's JSON. The default is 256.
	Depth int `json:"depth,omitzero"`
	// Values bounds the number of objects and strings in a request's JSON,
	// each of which takes memory once read. The default is 2,000,000.
	Values int `json:"values,omitzero"`
}

func (l Limits) requestBytes() int { return cmp.Or(l.RequestBytes, 128<<20) }

// ParseRequest reads a request as people write it: in UTF-8 or UTF-16, with or
// without a byte order mark, keys and roles in any letter case, snake_case for
// camelCase, a string for a message's content, and tools nested as in Chat
// Completions. An error gives the line, the column and the JSON path.
func ParseRequest(r io.Reader, limits Limits) (*Request, error) {
	data, err := readAtMost(r, limits.requestBytes(), "")
	if err != nil {
		return nil, err
	}
	data = textx.ToUTF8(data)
	if err := limits.check(data); err != nil {
		return nil, err
	}
	req := new(Request)
	if err := jsonx.Unmarshal(data, req); err != nil {
		fault := jsonx.Explain(err)
		return nil, invalid(fault.Path, "%s (%s)", fault.Problem, textx.Position(data, fault.Offset))
	}
	if path, problem := req.misspelling(); path != "" {
		return nil, invalid(path, "%s (%s)", problem, textx.Position(data, jsonx.Locate(data, path)))
	}
	return req, nil
}

func (l Limits) check(data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return invalid("", "the request is empty")
	}
	if at := textx.FirstInvalid(data); at >= 0 {
		return invalid("", "the request is not UTF-8 or UTF-16; save it as UTF-8 (%s)", textx.Position(data, at))
	}
	depth, values := jsonx.Value(data).Measure()
	if most := cmp.Or(l.Depth, schema.MaxDepth); depth > most {
		return invalid("", "the request is nested deeper than the limit of %d (limits.depth)", most)
	}
	if most := cmp.Or(l.Values, 2_000_000); values > most {
		return invalid("", "the request has more than the limit of %d values (limits.values)", most)
	}
	if kind := jsonx.Value(data).Kind(); kind != '{' {
		return invalid("", "a request is a JSON object, which begins with '{' (%s)", textx.Position(data, bytes.IndexByte(data, kind)))
	}
	return nil
}

func readAtMost(r io.Reader, limit int, path string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, &Error{Kind: KindInvalidInput, Path: path, Message: err.Error(), Err: err}
	}
	if len(data) > limit {
		return nil, &Error{
			Kind: KindInvalidInput, Code: "too_large", Path: path,
			Message: "the request is larger than the limit of " + textx.Size(limit) + " (limits.request_bytes)",
		}
	}
	return data, nil
}
