package chat

import (
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/protocol"
)

func (c Codec) writeMessages(w *jsonx.Writer, req *agx.Request, encoded *protocol.Request) {
	w.Key("messages").Open('[')
	for i := range req.Messages {
		switch m := &req.Messages[i]; m.Role {
		case agx.RoleAssistant:
			c.writeTurn(w, m, len(req.Tools) > 0, encoded)
		case agx.RoleTool:
			writeResults(w, m.Content)
		default:
			w.Open('{').Field("role", string(m.Role))
			writeContent(w, m.Content)
			w.Close('}')
		}
	}
	w.Close(']')
}

// writeResults writes each result as a message of its own.
func writeResults(w *jsonx.Writer, results []agx.Part) {
	for i := range results {
		w.Open('{').Field("role", "tool")
		w.Field("tool_call_id", results[i].CallID)
		w.Field("content", protocol.MarkedOutput(&results[i]))
		w.Close('}')
	}
}

// writeContent writes a string where it can, since some servers take nothing else.
func writeContent(w *jsonx.Writer, parts []agx.Part) {
	texts := make([]string, 0, 4)
	for i := range parts {
		if text, isText := textOf(&parts[i]); isText {
			texts = append(texts, text)
		}
	}
	if len(texts) == len(parts) {
		w.Field("content", strings.Join(texts, "\n\n"))
		return
	}
	w.Key("content").Open('[')
	for i := range parts {
		writePart(w, &parts[i])
	}
	w.Close(']')
}

// textOf returns a part's text, if it is text or a text file.
func textOf(p *agx.Part) (text string, isText bool) {
	if text, isText := protocol.FileText(p); isText {
		return protocol.EncloseFile(p.Name, text), true
	}
	return p.Text, p.Type == agx.PartText || p.Type == agx.PartJSON
}

func writeText(w *jsonx.Writer, text string) {
	w.Open('{').Field("type", "text").Field("text", text).Close('}')
}

func writePart(w *jsonx.Writer, p *agx.Part) {
	if text, isText := textOf(p); isText {
		writeText(w, text)
		return
	}
	mediaType, payload := media.Split(p.FileURL)
	w.Open('{')
	switch {
	case p.Type == agx.PartImage:
		w.Field("type", "image_url")
		w.Key("image_url").Open('{').Field("url", p.ImageURL).Close('}')
	case strings.HasPrefix(mediaType, "audio/"):
		w.Field("type", "input_audio")
		w.Key("input_audio").Open('{').Field("data", payload).Field("format", media.Extension(mediaType)).Close('}')
	default:
		name := protocol.UploadName(p.Name, mediaType)
		w.Field("type", "file")
		w.Key("file").Open('{').Field("filename", name).Field("file_data", p.FileURL).Close('}')
	}
	w.Close('}')
}

// writeTurn writes a message of the model's: its reasoning, in the field that it came in, its text and its calls.
func (c Codec) writeTurn(w *jsonx.Writer, m *agx.Message, hasTools bool, encoded *protocol.Request) {
	reasoning := firstOfType(m.Content, agx.PartReasoning)
	if reasoning != nil && c.NoReasoningReplay {
		encoded.Warn(agx.WarnReasoningDropped, "messages", "this server does not take reasoning back")
		reasoning = nil
	}
	w.Open('{').Field("role", "assistant")

	var field string
	if reasoning != nil {
		field = protocol.OriginData(reasoning).Get("field").Text()
		writeReasoning(w, reasoning, field)
	}
	if c.RequireReasoningContent && hasTools && field != fieldReasoningContent {
		w.Field(fieldReasoningContent, "")
	}

	text := m.Text()
	hasCalls := firstOfType(m.Content, agx.PartToolCall) != nil
	switch {
	case field == fieldContent:
		writeContentWithThinking(w, reasoning.Text, text)
	case text == "" && hasCalls:
		w.Key("content").Verbatim("null")
	default:
		w.Field("content", text)
	}
	if hasCalls {
		writeCalls(w, m.Content)
	}
	w.Close('}')
}

func firstOfType(parts []agx.Part, kind agx.PartType) *agx.Part {
	for i := range parts {
		if parts[i].Type == kind {
			return &parts[i]
		}
	}
	return nil
}

func writeReasoning(w *jsonx.Writer, reasoning *agx.Part, field string) {
	if field == fieldReasoning || field == fieldReasoningContent {
		w.Field(field, reasoning.Text)
	}
	for _, key := range [...]string{"reasoning_details", "extra_content"} {
		if value := protocol.OriginData(reasoning).Get(key); value != nil {
			w.Key(key).Raw(value)
		}
	}
}

// writeContentWithThinking is for Mistral, whose reasoning is a chunk of the content.
func writeContentWithThinking(w *jsonx.Writer, thinking, text string) {
	w.Key("content").Open('[')
	w.Open('{').Field("type", "thinking").Key("thinking").Open('[')
	writeText(w, thinking)
	w.Close(']').Close('}')
	if text != "" {
		writeText(w, text)
	}
	w.Close(']')
}

func writeCalls(w *jsonx.Writer, parts []agx.Part) {
	w.Key("tool_calls").Open('[')
	for i := range parts {
		call := &parts[i]
		if call.Type != agx.PartToolCall {
			continue
		}
		w.Open('{').Field("id", call.CallID).Field("type", "function")
		w.Key("function").Open('{').Field("name", call.Name).Field("arguments", call.Arguments).Close('}')
		if call.Origin != nil {
			w.Key("extra_content").Raw(protocol.OriginData(call).Get("extra_content"))
		}
		w.Close('}')
	}
	w.Close(']')
}
