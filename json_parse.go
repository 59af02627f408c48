package agx

import (
	"bytes"
	"cmp"
	"errors"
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
	// Values bounds the number of keys and values in a request's JSON, each of
	// which takes memory once read. Numbers are not counted, so that a Node.js
	// Buffer passes. The default is 1,000,000.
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
	data = textx.DocumentToUTF8(data)
	if err := limits.check(data); err != nil {
		return nil, err
	}
	req := new(Request)
	if err := jsonx.Unmarshal(data, req); err != nil {
		return nil, decodingFault(data, err)
	}
	if err := req.firstFault(limits); err != nil {
		return nil, positioned(err, data, locate(data, err.Path))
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
	if kind := jsonx.Value(data).Kind(); kind != '{' {
		return invalid("", "a request is a JSON object, which begins with '{' (%s)", textx.Position(data, bytes.IndexByte(data, kind)))
	}
	depth, values := measure(data)
	if most := cmp.Or(l.Depth, schema.MaxDepth); depth > most {
		return invalid("", "the request is nested deeper than the limit of %d (limits.depth)", most)
	}
	if most := cmp.Or(l.Values, 1_000_000); values > most {
		return invalid("", "the request has more than the limit of %d values (limits.values)", most)
	}
	return nil
}

// measure returns how deeply JSON nests, and how many keys and values it has beside numbers.
func measure(data []byte) (depth, values int) {
	level := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			values++
		case '{', '[':
			level++
			depth, values = max(depth, level), values+1
		case '}', ']':
			level--
		case 't', 'f', 'n': // each occurs once in true, false and null
			values++
		}
	}
	return depth, values
}

func readAtMost(r io.Reader, limit int, path string) ([]byte, error) {
	data, err := textx.ReadAtMost(nil, r, limit)
	if errors.Is(err, textx.ErrTooLong) {
		return nil, &Error{
			Kind: KindInvalidInput, Code: "too_large", Path: path,
			Message: "the request is larger than the limit of " + textx.Size(limit) + " (limits.request_bytes)",
		}
	}
	if err != nil {
		return nil, &Error{Kind: KindInvalidInput, Path: path, Message: err.Error(), Err: err}
	}
	return data, nil
}
