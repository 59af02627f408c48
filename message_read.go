package agx

import (
	"errors"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

var (
	roles     = []string{"system", "user", "assistant", "tool"}
	partTypes = []string{"text", "json", "image", "file", "tool_call", "tool_result", "reasoning", "provider"}
)

// canonical returns the known word that text spells in any letter case, or else text.
func canonical[T ~string](text T, known []string) T {
	for _, word := range known {
		if strings.EqualFold(strings.TrimSpace(string(text)), word) {
			return T(word)
		}
	}
	return text
}

// oneOrMany reads a list, or a single item that stands for a list of one.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if kind := jsonx.Value(data).Kind(); kind == '[' || kind == 'n' {
		return jsonx.Unmarshal(data, (*[]T)(list))
	}
	*list = make([]T, 1)
	return jsonx.Unmarshal(data, &(*list)[0])
}

// textOrJSON reads a string, or any other value as its JSON text.
type textOrJSON string

func (t *textOrJSON) UnmarshalJSON(data []byte) error {
	if v := jsonx.Value(data); v.Kind() == '"' || !v.Present() {
		*t = textOrJSON(v.Text())
	} else {
		*t = textOrJSON(jsonx.Compact(v))
	}
	return nil
}

// UnmarshalJSON reads a message. Its content may be a string, and its role in any letter case.
func (m *Message) UnmarshalJSON(data []byte) error {
	var read struct {
		ID             string          `json:"msg_id"`
		Role           Role            `json:"role"`
		Content        oneOrMany[Part] `json:"content"`
		Segments       []Segment       `json:"segments"`
		ReasoningReset bool            `json:"reasoning_reset"`
	}
	var extra Extra
	if err := jsonx.UnmarshalOpen(data, &read, &extra); err != nil {
		return err
	}
	*m = Message{read.ID, canonical(read.Role, roles), read.Content, read.Segments, read.ReasoningReset, extra}
	if strings.EqualFold(string(m.Role), "developer") {
		m.Role = RoleSystem
	}
	if extra != "" {
		m.adoptChatKeys()
	}
	return nil
}

// adoptChatKeys reads tool calls and results in the Chat Completions shape.
func (m *Message) adoptChatKeys() {
	extra := jsonx.Value(m.Extra)
	switch id, calls := extra.Get("tool_call_id"), extra.Get("tool_calls"); {
	case m.Role == RoleTool && id.Kind() == '"' && !slices.ContainsFunc(m.Content, func(p Part) bool { return !p.isText() }):
		m.Content, extra = ToolResult(id.Text(), m.Text()).Content, extra.Without("tool_call_id")
	case m.Role == RoleAssistant && areChatCalls(calls):
		for _, call := range calls.Items() {
			var arguments textOrJSON
			_ = arguments.UnmarshalJSON(call.Get("function").Get("arguments")) // takes any value
			m.Content = append(m.Content, Part{
				Type: PartToolCall, CallID: call.Get("id").Text(),
				Name: call.Get("function").Get("name").Text(), Arguments: string(arguments),
			})
		}
		extra = extra.Without("tool_calls")
	}
	m.Extra = extraOf(extra)
}

func areChatCalls(calls jsonx.Value) bool {
	for _, call := range calls.Items() {
		if call.Get("function") == nil {
			return false
		}
	}
	return calls.First() != nil
}

func extraOf(object jsonx.Value) Extra {
	if len(object) <= len("{}") {
		return ""
	}
	return Extra(object)
}

// joinExtras returns the keys of both, with first's value for a key that they share.
func joinExtras(first, second Extra) Extra {
	if first == "" || second == "" {
		return first + second
	}
	var w jsonx.Writer
	w.Open('{')
	written := map[string]bool{}
	for _, extra := range [...]Extra{first, second} {
		for key, value := range jsonx.Value(extra).Members() {
			if !written[key] {
				written[key] = true
				w.Key(key).Raw(value)
			}
		}
	}
	return Extra(w.Close('}').Buf)
}

// UnmarshalJSON reads a part. A string is a text part, and a part of an unknown
// type keeps all its other keys in Extra.
func (p *Part) UnmarshalJSON(data []byte) error { return p.read(data, false) }

// innerPart is a part in another's content. It has no content of its own:
// no API takes that, and each level would read all those below it again.
type innerPart Part

func (p *innerPart) UnmarshalJSON(data []byte) error { return (*Part)(p).read(data, true) }

type partContent struct {
	ofInnerPart bool
	parts       []Part
}

func (c *partContent) UnmarshalJSON(data []byte) error {
	if v := jsonx.Value(data); c.ofInnerPart && v.Present() && (v.Kind() != '[' || v.First() != nil) {
		return errors.New("a part inside another part cannot have content of its own")
	}
	var inner oneOrMany[innerPart]
	err := inner.UnmarshalJSON(data)
	c.parts = slices.Grow(c.parts, len(inner))
	for _, part := range inner {
		c.parts = append(c.parts, Part(part))
	}
	return err
}

func (p *Part) read(data []byte, inner bool) error {
	value := jsonx.Value(data)
	if value.Kind() == '"' {
		*p = textPart(value.Text())
		return nil
	}
	kind := canonical(PartType(value.Get("type").Text()), partTypes)
	if strings.EqualFold(string(kind), "image_url") && value.Get("image_url") != nil { // as in Chat Completions
		address := value.Get("image_url")
		*p = Part{Type: PartImage, ImageURL: address.Text() + address.Get("url").Text()}
		p.Extra = joinExtras(extraOf(value.Without("type", "image_url")), extraOf(address.Without("url")))
		return nil
	}
	if kind != "" && !kind.known() {
		*p = Part{Type: kind, Extra: extraOf(value.Without("type"))}
		return nil
	}
	type Fields Part
	var read struct {
		Fields
		Arguments textOrJSON  `json:"arguments"`
		Output    textOrJSON  `json:"output"`
		Content   partContent `json:"content"`
	}
	read.Content.ofInnerPart = inner
	if err := jsonx.UnmarshalOpen(data, &read, &read.Extra); err != nil {
		return err
	}
	*p = Part(read.Fields)
	p.Type, p.Arguments, p.Output, p.Content = canonical(p.Type, partTypes), string(read.Arguments), string(read.Output), read.Content.parts
	if p.Type == "" && p.Text != "" {
		p.Type = PartText
	}
	return nil
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (o *Origin) UnmarshalJSON(data []byte) error {
	type fields Origin
	return jsonx.UnmarshalOpen(data, (*fields)(o), &o.Extra)
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (s *Segment) UnmarshalJSON(data []byte) error {
	type fields Segment
	return jsonx.UnmarshalOpen(data, (*fields)(s), &s.Extra)
}
