package agx

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
)

var (
	requestTypes = []string{"text", "vision", "json", "image", "embedding", "transcription"}
	toolChoices  = []string{"auto", "none", "required"}
)

// MarshalJSON implements [json.Marshaler].
func (r Request) MarshalJSON() ([]byte, error) {
	type Fields Request
	written := struct {
		Fields
		Input jsonx.Value `json:"input,omitzero"`
	}{Fields: Fields(r)}
	if len(r.Input) == 1 {
		written.Input = jsonx.Quote(r.Input[0])
	} else if r.Input != nil {
		written.Input = new(jsonx.Writer).Strings(r.Input).Buf
	}
	return jsonx.MarshalOpen(written, r.Extra)
}

// UnmarshalJSON reads a request, in the forms that [ParseRequest] lists.
func (r *Request) UnmarshalJSON(data []byte) error {
	type Fields Request
	var read struct {
		Fields
		Messages            oneOrMany[Message]    `json:"messages"`
		Files               oneOrMany[File]       `json:"files"`
		Input               oneOrMany[string]     `json:"input"`
		Stop                oneOrMany[string]     `json:"stop"`
		Fallback            oneOrMany[string]     `json:"fallback"`
		Metadata            map[string]textOrJSON `json:"metadata"`
		ToolChoice          toolChoice            `json:"toolChoice"`
		Cache               cacheOrFlag           `json:"cache"`
		MaxOutputTokens     int                   `json:"max_output_tokens"`
		MaxCompletionTokens int                   `json:"max_completion_tokens"`
		StreamCallback      string                `json:"streamCallback"` // never executed
	}
	if err := jsonx.UnmarshalOpen(data, &read, &read.Extra); err != nil {
		return err
	}
	*r = Request(read.Fields)
	r.Type, r.ToolChoice, r.Cache = canonical(r.Type, requestTypes), string(read.ToolChoice), read.Cache.cache
	r.Messages, r.Files, r.Input, r.Stop, r.Fallback = read.Messages, read.Files, read.Input, read.Stop, read.Fallback
	r.MaxTokens = cmp.Or(r.MaxTokens, read.MaxOutputTokens, read.MaxCompletionTokens)
	r.Schema = unlessNull(r.Schema)
	if len(read.Metadata) > 0 {
		r.Metadata = make(map[string]string, len(read.Metadata))
		for key, value := range read.Metadata {
			r.Metadata[key] = string(value)
		}
	}
	return nil
}

func unlessNull(value json.RawMessage) json.RawMessage {
	if !jsonx.Value(value).Present() {
		return nil
	}
	return value
}

// toolChoice also reads the objects with which the providers' own APIs name a tool.
type toolChoice string

func (c *toolChoice) UnmarshalJSON(data []byte) error {
	v := jsonx.Value(data)
	*c = toolChoice(cmp.Or(v.Text(), v.Get("name").Text(), v.Get("function").Get("name").Text()))
	if *c == "" && v.Present() && !v.Is("") {
		return errors.New(`expected "auto", "none", "required" or a tool's name`)
	}
	return nil
}

type cacheOrFlag struct{ cache *Cache }

func (c *cacheOrFlag) UnmarshalJSON(data []byte) error {
	switch jsonx.Value(data).Kind() {
	case 't':
		c.cache = &Cache{}
	case 'f':
	default:
		return jsonx.Unmarshal(data, &c.cache)
	}
	return nil
}

// MarshalJSON implements [json.Marshaler].
func (t Tool) MarshalJSON() ([]byte, error) {
	type Fields Tool
	return jsonx.MarshalOpen(struct {
		Type string `json:"type"`
		Fields
	}{"function", Fields(t)}, t.Extra)
}

// nestedTool is what stands under "function". It cannot nest again.
type nestedTool Tool

func (t *nestedTool) UnmarshalJSON(data []byte) error {
	type fields Tool
	return jsonx.UnmarshalOpen(data, (*fields)(t), &t.Extra)
}

// UnmarshalJSON reads a tool, flat or nested under "function" as in Chat Completions.
func (t *Tool) UnmarshalJSON(data []byte) error {
	type Fields Tool
	var read struct {
		Fields
		Type        string          `json:"type"`
		Function    *nestedTool     `json:"function"`
		InputSchema json.RawMessage `json:"input_schema"`
	}
	if err := jsonx.UnmarshalOpen(data, &read, &read.Extra); err != nil {
		return err
	}
	if read.Type != "" && !strings.EqualFold(read.Type, "function") {
		return fmt.Errorf(`a tool's type is "function", not %q; a provider's own tools go in providerOptions`, textx.Excerpt(read.Type, 60))
	}
	*t = Tool(read.Fields)
	if nested := read.Function; nested != nil {
		t.Name, t.Description = cmp.Or(nested.Name, t.Name), cmp.Or(nested.Description, t.Description)
		t.Strict, t.Extra = nested.Strict || t.Strict, joinExtras(nested.Extra, t.Extra)
		if unlessNull(nested.Parameters) != nil {
			t.Parameters = nested.Parameters
		}
	}
	if t.Parameters = unlessNull(t.Parameters); t.Parameters == nil {
		t.Parameters = unlessNull(read.InputSchema)
	}
	return nil
}

// MarshalJSON implements [json.Marshaler].
func (f File) MarshalJSON() ([]byte, error) {
	type fields File
	return jsonx.MarshalOpen(fields(f), f.Extra)
}

// UnmarshalJSON reads a file. Its buffer is base64 or a Node.js Buffer.
func (f *File) UnmarshalJSON(data []byte) error {
	type Fields File
	var read struct {
		Fields
		Buffer buffer `json:"buffer"`
	}
	if err := jsonx.UnmarshalOpen(data, &read, &read.Extra); err != nil {
		return err
	}
	*f = File(read.Fields)
	f.Data = read.Buffer.data
	return nil
}

type buffer struct{ data []byte }

func (b *buffer) UnmarshalJSON(data []byte) (err error) {
	const expected = `expected the file's bytes as base64 or as {"type":"Buffer","data":[…]}`
	v := jsonx.Value(data)
	switch v.Kind() {
	case 'n':
		return nil
	case '"':
		if b.data, err = media.Decode(v.Text()); err != nil {
			return fmt.Errorf("%s, but %q is %w", expected, textx.Excerpt(v.Text(), 24), err)
		}
		return nil
	case '{':
		v = v.Get("data")
	}
	b.data = make([]byte, 0, bytes.Count(v, []byte(","))+1)
	s := jsonx.Scan(v)
	for range s.Elements() {
		n := s.Index()
		if b.data = append(b.data, byte(n)); n > 255 {
			s.Fail()
		}
	}
	if !s.Done() {
		return errors.New(expected)
	}
	return nil
}

// MarshalJSON implements [json.Marshaler].
func (r Reasoning) MarshalJSON() ([]byte, error) {
	type fields Reasoning
	return jsonx.MarshalOpen(fields(r), r.Extra)
}

// UnmarshalJSON reads the options, or a string as the effort.
func (r *Reasoning) UnmarshalJSON(data []byte) error {
	type fields Reasoning
	if v := jsonx.Value(data); v.Kind() == '"' {
		*r = Reasoning{Effort: v.Text()}
		return nil
	}
	return jsonx.UnmarshalOpen(data, (*fields)(r), &r.Extra)
}

// MarshalJSON implements [json.Marshaler].
func (c Cache) MarshalJSON() ([]byte, error) {
	type fields Cache
	return jsonx.MarshalOpen(fields(c), c.Extra)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Cache) UnmarshalJSON(data []byte) error {
	type fields Cache
	return jsonx.UnmarshalOpen(data, (*fields)(c), &c.Extra)
}

// MarshalJSON implements [json.Marshaler].
func (o ImageOptions) MarshalJSON() ([]byte, error) {
	type fields ImageOptions
	return jsonx.MarshalOpen(fields(o), o.Extra)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (o *ImageOptions) UnmarshalJSON(data []byte) error {
	type fields ImageOptions
	return jsonx.UnmarshalOpen(data, (*fields)(o), &o.Extra)
}
