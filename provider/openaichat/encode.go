package openaichat

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/openaiapi"
	"github.com/agx-framework/agx/internal/wire"
)

func (p *Provider) encode(req *agx.Request, model agx.ModelInfo) (*wire.Message, error) {
	m := &wire.Message{Path: "/chat/completions"}
	head := wire.NewSettings(req)
	p.writeSettings(&head, req, &model, m)
	settings, err := wire.MergeOptions(&head, req, "messages")
	if err != nil {
		return nil, err
	}
	w := wire.NewBody(settings, req)
	wire.WriteTools(&w, req, writeTool)
	w.Key("messages").Open('[')
	for i := range req.Messages {
		switch message := &req.Messages[i]; message.Role {
		case agx.RoleAssistant:
			p.writeTurn(&w, message, len(req.Tools) > 0, m)
		case agx.RoleTool:
			for j := range message.Content {
				result := &message.Content[j]
				w.Verbatim(`{"role":"tool","tool_call_id":`).String(result.CallID).Field("content", wire.ErrorOutput(result)).Close('}')
			}
		default:
			writeContent(w.Open('{').Field("role", string(message.Role)).Key("content"), message.Content)
			w.Close('}')
		}
	}
	m.Body, m.Params = w.Close(']').Close('}').Buf, wire.Params(settings)
	return m, nil
}

func (p *Provider) writeSettings(w *jsonx.Writer, req *agx.Request, model *agx.ModelInfo, m *wire.Message) {
	wire.WriteSampling(w, req)
	if req.MaxTokens > 0 && (p.quirks.MaxCompletionTokens || (model.Provider == "openai" && model.ReasonsByDefault)) {
		w.Key("max_completion_tokens").Int(req.MaxTokens)
	} else if req.MaxTokens > 0 {
		w.Key("max_tokens").Int(req.MaxTokens)
	}
	if req.Stream {
		if w.Key("stream").Bool(true); !p.quirks.NoStreamOptions {
			w.Key("stream_options").Verbatim(`{"include_usage":true}`)
		}
	}
	if len(req.Stop) > 0 {
		w.Key("stop").Strings(req.Stop)
	}
	w.Optional("reasoning_effort", openaiapi.Effort(req, m)).Optional("service_tier", req.ServiceTier)
	if req.Type == agx.TypeJSON && req.Schema != nil {
		openaiapi.WriteSchema(w.Key("response_format").Verbatim(`{"type":"json_schema","json_schema":{`), req)
		w.Close('}').Close('}')
	} else if req.Type == agx.TypeJSON {
		w.Key("response_format").Verbatim(`{"type":"json_object"}`)
	}
	openaiapi.WriteToolChoice(w, req, func() { w.Key("function").Open('{').Field("name", req.ToolChoice).Close('}') })
	if p.quirks.CacheKey {
		openaiapi.WriteCache(w, req, model)
	}
	if p.quirks.CacheControl && req.Cache != nil {
		w.Key("cache_control").Verbatim(`{"type":"ephemeral"}`)
	}
}

func writeTool(w *jsonx.Writer, tool *agx.Tool) {
	w.Verbatim(`{"type":"function","function":{"name":`).String(tool.Name).Optional("description", tool.Description)
	if w.Key("parameters").Raw(tool.Parameters); tool.Strict {
		w.Key("strict").Bool(true)
	}
	w.Close('}').Close('}')
}

// textOf returns a part's text, if it is text or a text file.
func textOf(p *agx.Part) (string, bool) {
	if text, ok := wire.FileText(p); ok {
		return wire.Enclose(p.Name, text), true
	}
	return p.Text, p.Type == agx.PartText || p.Type == agx.PartJSON
}

// writeContent writes a string where it can, since some servers take nothing else.
func writeContent(w *jsonx.Writer, parts []agx.Part) {
	texts := make([]string, 0, 4)
	for i := range parts {
		if text, ok := textOf(&parts[i]); ok {
			texts = append(texts, text)
		}
	}
	if len(texts) == len(parts) {
		w.String(strings.Join(texts, "\n\n"))
		return
	}
	w.Open('[')
	for i := range parts {
		writePart(w, &parts[i])
	}
	w.Close(']')
}

func writePart(w *jsonx.Writer, p *agx.Part) {
	if text, ok := textOf(p); ok {
		w.Verbatim(`{"type":"text","text":`).String(text).Close('}')
		return
	}
	switch mediaType, payload := media.Split(p.FileURL); {
	case p.Type == agx.PartImage:
		w.Verbatim(`{"type":"image_url","image_url":{"url":`).String(p.ImageURL)
	case strings.HasPrefix(mediaType, "audio/"):
		w.Verbatim(`{"type":"input_audio","input_audio":{"data":`).String(payload).Field("format", media.Extension(mediaType))
	default:
		w.Verbatim(`{"type":"file","file":{"filename":`).String(wire.FileName(p.Name, mediaType)).Field("file_data", p.FileURL)
	}
	w.Close('}').Close('}')
}

func (p *Provider) writeTurn(w *jsonx.Writer, m *agx.Message, hasTools bool, out *wire.Message) {
	w.Verbatim(`{"role":"assistant"`)
	field := ""
	i := slices.IndexFunc(m.Content, func(p agx.Part) bool { return p.Type == agx.PartReasoning })
	if i >= 0 && p.quirks.NoReasoningReplay {
		out.Warnings = append(out.Warnings, agx.Warning{Code: agx.WarnReasoningDropped, Path: "messages", Message: "this server does not take reasoning back"})
	} else if i >= 0 {
		data := wire.OriginData(&m.Content[i])
		if field = data.Get("field").Text(); field == "reasoning" || field == "reasoning_content" {
			w.Field(field, m.Content[i].Text)
		}
		for _, key := range [...]string{"reasoning_details", "extra_content"} {
			if value := data.Get(key); value != nil {
				w.Key(key).Raw(value)
			}
		}
	}
	if p.quirks.RequireReasoningContent && hasTools && field != "reasoning_content" {
		w.Field("reasoning_content", "")
	}
	text := m.Text()
	hasCalls := slices.ContainsFunc(m.Content, func(p agx.Part) bool { return p.Type == agx.PartToolCall })
	switch {
	case field == "content": // Mistral's thinking is a chunk of the content
		w.Key("content").Verbatim(`[{"type":"thinking","thinking":[{"type":"text","text":`).String(m.Content[i].Text).Close('}').Close(']').Close('}')
		if text != "" {
			writePart(w, &agx.Part{Type: agx.PartText, Text: text})
		}
		w.Close(']')
	case text != "" || !hasCalls:
		w.Field("content", text)
	default:
		w.Key("content").Verbatim("null")
	}
	if hasCalls {
		writeCalls(w, m.Content)
	}
	w.Close('}')
}

func writeCalls(w *jsonx.Writer, parts []agx.Part) {
	w.Key("tool_calls").Open('[')
	for i := range parts {
		if call := &parts[i]; call.Type == agx.PartToolCall {
			w.Verbatim(`{"id":`).String(call.CallID).Verbatim(`"type":"function","function":{"name":`).String(call.Name)
			if w.Field("arguments", call.Arguments).Close('}'); call.Origin != nil {
				w.Key("extra_content").Raw(wire.OriginData(call).Get("extra_content"))
			}
			w.Close('}')
		}
	}
	w.Close(']')
}
