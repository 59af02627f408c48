package chat

import (
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

func (c Codec) writeHistory(w *jsonx.Writer, history []agx.Message, req *agx.Request, encoded *protocol.Request) {
	for i := range history {
		switch m := &history[i]; m.Role {
		case agx.RoleAssistant:
			c.writeTurn(w, m, req, encoded)
		case agx.RoleTool:
			c.writeResults(w, m.Content)
		default:
			w.Open('{').Field("role", string(m.Role))
			c.writeContent(w, m.Content)
			w.Close('}')
		}
	}
}

// writeResults writes each result as a message of its own.
func (c Codec) writeResults(w *jsonx.Writer, results []agx.Part) {
	for i := range results {
		w.Open('{').Field("role", "tool")
		w.Field("tool_call_id", results[i].CallID)
		output := agx.Part{Type: agx.PartText, Text: protocol.MarkedOutput(&results[i]), Cache: results[i].Cache}
		// Hand-over leaves attachments here only where a gateway's client has put them.
		c.writeContent(w, append([]agx.Part{output}, results[i].Content...))
		w.Close('}')
	}
}

// writeContent writes a string where it can, since some servers take nothing else.
func (c Codec) writeContent(w *jsonx.Writer, parts []agx.Part) {
	texts := make([]string, 0, 4)
	for i := range parts {
		if text, isText := textOf(&parts[i]); isText {
			texts = append(texts, text)
		}
	}
	if len(texts) == len(parts) && !protocol.HasCacheMark(parts) {
		w.Field("content", strings.Join(texts, "\n\n"))
		return
	}
	w.Key("content").Open('[')
	for i := range parts {
		c.writePart(w, &parts[i])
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

func (c Codec) writePart(w *jsonx.Writer, p *agx.Part) {
	if p.Type == agx.PartProvider { // from a gateway's client
		w.Raw(protocol.OriginData(p))
		return
	}
	text, isText := textOf(p)
	mediaType, payload := media.Split(p.FileURL)
	w.Open('{')
	switch {
	case isText:
		w.Field("type", "text").Field("text", text)
	case p.Type == agx.PartImage:
		w.Field("type", "image_url")
		w.Key("image_url").Open('{').Field("url", p.ImageURL).Optional("detail", p.Detail).Close('}')
	case strings.HasPrefix(mediaType, "audio/"):
		w.Field("type", "input_audio")
		w.Key("input_audio").Open('{').Field("data", payload).Field("format", media.Extension(mediaType)).Close('}')
	default:
		name := protocol.UploadName(p.Name, mediaType)
		w.Field("type", "file")
		w.Key("file").Open('{').Field("filename", name).Field("file_data", p.FileURL).Close('}')
	}
	if c.CacheControl {
		protocol.WriteCacheControl(w, p.Cache)
	} else {
		openaiapi.WriteCacheMark(w, p.Cache)
	}
	w.Close('}')
}

// writeTurn writes a message of the model's: its reasoning, in the field that it came in, its text and its calls.
func (c Codec) writeTurn(w *jsonx.Writer, m *agx.Message, req *agx.Request, encoded *protocol.Request) {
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
	if c.RequireReasoningContent && len(req.Tools) > 0 && field != fieldReasoningContent {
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
		writeCalls(w, m.Content, needsSignatures(req.Model), encoded)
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
