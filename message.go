package agx

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Extra is a JSON object of the keys that this version does not know. It lets
// them survive a load and a save.
type Extra string

// Role says who a message is from.
type Role string

// The roles.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one turn of a conversation.
type Message struct {
	// ID is a UUID on a model's messages. It need not be set or unique.
	ID      string `json:"msg_id,omitzero"`
	Role    Role   `json:"role"`
	Content []Part `json:"content"`
	// Segments holds a transcription's times, when they were asked for.
	Segments []Segment `json:"segments,omitempty"`
	// ReasoningReset marks a reply for which the provider refused the reasoning
	// in earlier messages. That reasoning is not sent again.
	ReasoningReset bool  `json:"reasoning_reset,omitzero"`
	Extra          Extra `json:"-"`
}

// Segment is a timed piece of a transcription. Times are in seconds.
type Segment struct {
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
	Text    string  `json:"text"`
	Speaker string  `json:"speaker,omitzero"`
	Extra   Extra   `json:"-"`
}

// PartType says what a Part holds.
type PartType string

// The part types, with the fields that each uses.
const (
	PartText       PartType = "text"        // Text, Citations
	PartJSON       PartType = "json"        // Text, which parsed and fits the request's schema
	PartImage      PartType = "image"       // ImageURL
	PartFile       PartType = "file"        // FileURL, Name
	PartToolCall   PartType = "tool_call"   // Name, CallID, Arguments
	PartToolResult PartType = "tool_result" // CallID, Output, IsError, Content
	PartReasoning  PartType = "reasoning"   // Text
	PartProvider   PartType = "provider"    // a block that AGX has no shape for, in Origin
)

// Part is one piece of a message.
type Part struct {
	Type PartType `json:"type"`
	Text string   `json:"text"`
	// ImageURL and FileURL are data URLs, or addresses for the provider to fetch.
	ImageURL string `json:"image_url"`
	FileURL  string `json:"file_url"`
	Name     string `json:"name"`
	CallID   string `json:"call_id"`
	// Arguments is JSON as the model wrote it.
	Arguments string `json:"arguments"`
	Output    string `json:"output"`
	IsError   bool   `json:"is_error"`
	// Content adds images or files to a tool's result.
	Content []Part `json:"content"`
	// Citations is the provider's list of sources for the text, in its own shape.
	Citations json.RawMessage `json:"citations"`
	Origin    *Origin         `json:"origin"`
	Extra     Extra           `json:"-"`
}

// Origin holds what must go back to a part's maker as it came, such as a
// signature. It is sent to the same API, host and model only.
type Origin struct {
	API   string          `json:"api"`
	Host  string          `json:"host"`
	Model string          `json:"model"`
	Data  json.RawMessage `json:"data,omitzero"`
	Extra Extra           `json:"-"`
}

// System returns a system message.
func System(text string) Message { return textMessage(RoleSystem, text) }

// User returns a user message.
func User(text string) Message { return textMessage(RoleUser, text) }

// Assistant returns an assistant message.
func Assistant(text string) Message { return textMessage(RoleAssistant, text) }

// ToolResult returns the message that answers a tool call.
func ToolResult(callID, output string) Message {
	return Message{Role: RoleTool, Content: []Part{{Type: PartToolResult, CallID: callID, Output: output}}}
}

func textMessage(role Role, text string) Message {
	return Message{Role: role, Content: []Part{textPart(text)}}
}

func textPart(text string) Part { return Part{Type: PartText, Text: text} }

func (t PartType) known() bool { return slices.Contains(partTypes, string(t)) }

func (p *Part) isText() bool  { return p.Type == PartText || p.Type == PartJSON }
func (p *Part) isMedia() bool { return p.Type == PartImage || p.Type == PartFile }

// Text joins the message's text and JSON parts.
func (m Message) Text() string {
	text := make([]string, 0, 4)
	for i := range m.Content {
		if m.Content[i].isText() {
			text = append(text, m.Content[i].Text)
		}
	}
	return strings.Join(text, "")
}

// MarshalJSON implements [json.Marshaler].
func (m Message) MarshalJSON() ([]byte, error) {
	var w jsonx.Writer
	m.write(&w)
	return w.Buf, nil
}

func (m *Message) write(w *jsonx.Writer) {
	w.Open('{').Optional("msg_id", m.ID).Field("role", string(m.Role)).Key("content")
	writeParts(w, m.Content)
	if len(m.Segments) > 0 {
		w.Key("segments").Open('[')
		for _, s := range m.Segments {
			w.Open('{').Key("start").Float(s.Start).Key("end").Float(s.End).Field("text", s.Text)
			w.Optional("speaker", s.Speaker).Members(jsonx.Value(s.Extra)).Close('}')
		}
		w.Close(']')
	}
	if m.ReasoningReset {
		w.Key("reasoning_reset").Bool(true)
	}
	w.Members(jsonx.Value(m.Extra)).Close('}')
}

func writeParts(w *jsonx.Writer, parts []Part) {
	w.Open('[')
	for i := range parts {
		parts[i].write(w)
	}
	w.Close(']')
}

// MarshalJSON implements [json.Marshaler].
func (p Part) MarshalJSON() ([]byte, error) {
	var w jsonx.Writer
	p.write(&w)
	return w.Buf, nil
}

// write gives each type its own keys even when they are empty, and any other key that is set.
func (p *Part) write(w *jsonx.Writer) {
	field := func(key, value string, always bool) {
		if always || value != "" {
			w.Field(key, value)
		}
	}
	isCall, isResult := p.Type == PartToolCall, p.Type == PartToolResult
	w.Open('{').Field("type", string(p.Type))
	field("text", p.Text, p.isText() || p.Type == PartReasoning)
	field("image_url", p.ImageURL, p.Type == PartImage)
	field("file_url", p.FileURL, p.Type == PartFile)
	field("name", p.Name, isCall)
	field("call_id", p.CallID, isCall || isResult)
	field("arguments", p.Arguments, isCall)
	field("output", p.Output, isResult)
	if isResult || p.IsError {
		w.Key("is_error").Bool(p.IsError)
	}
	if len(p.Content) > 0 {
		writeParts(w.Key("content"), p.Content)
	}
	if len(p.Citations) > 0 {
		w.Key("citations").Raw(p.Citations)
	}
	if p.Origin != nil {
		p.Origin.write(w.Key("origin"))
	}
	w.Members(jsonx.Value(p.Extra)).Close('}')
}

// MarshalJSON implements [json.Marshaler].
func (o Origin) MarshalJSON() ([]byte, error) {
	var w jsonx.Writer
	o.write(&w)
	return w.Buf, nil
}

func (o *Origin) write(w *jsonx.Writer) {
	w.Open('{').Field("api", o.API).Field("host", o.Host).Field("model", o.Model)
	if len(o.Data) > 0 {
		w.Key("data").Raw(o.Data)
	}
	w.Members(jsonx.Value(o.Extra)).Close('}')
}

// MarshalJSON implements [json.Marshaler].
func (s Segment) MarshalJSON() ([]byte, error) {
	type fields Segment
	return jsonx.MarshalOpen(fields(s), s.Extra)
}
