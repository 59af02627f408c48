package agx

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
)

// SchemaFor infers the JSON Schema of a Go type. Fields with omitempty or
// omitzero are optional, and a jsonschema tag is a field's description.
func SchemaFor[T any]() (json.RawMessage, error) {
	text, err := schema.For[T]()
	if err != nil {
		return nil, invalid("schema", "%v", err)
	}
	return slices.Clone(text), nil
}

// Extract asks for JSON and decodes it into a T. The schema is req's, or else T's own.
func Extract[T any](ctx context.Context, client *Client, req *Request) (T, *Response, error) {
	var value, zero T
	if req == nil {
		return zero, nil, invalid("", "the request is nil")
	}
	asked := *req
	if asked.Type = TypeJSON; len(asked.Schema) == 0 {
		var err error
		if asked.Schema, err = SchemaFor[T](); err != nil {
			return zero, nil, err
		}
	}
	res, err := client.Do(ctx, &asked)
	if err != nil {
		return zero, nil, err
	}
	if err := res.Decode(&value); err != nil {
		return zero, res, err
	}
	return value, res, nil
}

// Decode reads the reply's JSON part into the value that target points to, as json.Unmarshal does.
func (r *Response) Decode(target any) error {
	err := errors.New("the reply has no JSON part; it stopped with " + string(r.Object.StopReason))
	for _, m := range r.Messages {
		if i := slices.IndexFunc(m.Content, func(p Part) bool { return p.Type == PartJSON }); i >= 0 {
			if err = json.Unmarshal(jsonx.PlainIntegers(jsonx.Value(m.Content[i].Text)), target); err == nil {
				return nil
			}
		}
	}
	return &Error{Kind: KindBadOutput, Message: err.Error(), Partial: r, Err: err}
}
