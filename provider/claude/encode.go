package claude

import (
	"cmp"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/wire"
)

// longReply is the token limit above which a reply may take over ten minutes, and so is always streamed.
const longReply = 21333

func encode(req *agx.Request, model agx.ModelInfo) (*wire.Message, error) {
	m := &wire.Message{Path: "/v1/messages"}
	head := wire.NewSettings(req)
	writeSettings(&head, req, &model, m)
	settings, err := wire.MergeOptions(&head, req, "messages", "system")
	if err != nil {
		return nil, err
	}
	w := wire.NewBody(settings, req)
	wire.WriteTools(&w, req, writeTool)
	leading := slices.IndexFunc(req.Messages, func(m agx.Message) bool { return m.Role != agx.RoleSystem })
	writeSystem(&w, req.Messages[:max(leading, 0)], req.Cache)
	writeMessages(w.Key("messages"), req.Messages[max(leading, 0):])
	m.Body, m.Params = w.Close('}').Buf, wire.Params(settings)
	return m, nil
}

func writeSettings(w *jsonx.Writer, req *agx.Request, model *agx.ModelInfo, m *wire.Message) {
	wire.WriteSampling(w, req)
	w.Key("max_tokens").Int(req.MaxTokens)
	if req.Stream || req.MaxTokens > longReply {
		w.Key("stream").Bool(true)
	}
	if len(req.Stop) > 0 {
		w.Key("stop_sequences").Strings(req.Stop)
	}
	w.Optional("service_tier", req.ServiceTier)
	effort := writeThinking(w, req, model, m)
	if effort != "" || req.Schema != nil {
		w.Key("output_config").Open('{').Optional("effort", effort)
		if req.Schema != nil {
			w.Key("format").Open('{').Field("type", "json_schema").Key("schema").Raw(req.Schema).Close('}')
		}
		w.Close('}')
	}
	writeToolChoice(w, req)
	writeCacheControl(w, req.Cache)
}

// writeThinking returns the effort, which goes elsewhere.
func writeThinking(w *jsonx.Writer, req *agx.Request, model *agx.ModelInfo, m *wire.Message) (effort string) {
	switch r := req.Reasoning; {
	case r == nil:
		return ""
	case r.Effort == "none":
		w.Key("thinking").Open('{').Field("type", cmp.Or(model.ThinkingOff, "disabled")).Close('}')
		return ""
	case r.BudgetTokens > 0 && inToolLoopWithoutThinking(req.Messages):
		m.Warnings = append(m.Warnings, agx.Warning{
			Code: agx.WarnSettingDropped, Path: "reasoning", Message: "thinking cannot be turned on in the middle of a tool loop that began without it",
		})
	case r.BudgetTokens > 0:
		w.Key("thinking").Open('{').Field("type", "enabled").Key("budget_tokens").Int(r.BudgetTokens).Close('}')
	default:
		w.Key("thinking").Verbatim(`{"type":"adaptive","display":"summarized"}`)
	}
	return req.Reasoning.Effort
}

func inToolLoopWithoutThinking(history []agx.Message) bool {
	inLoop := false
	for _, m := range slices.Backward(history) {
		switch {
		case m.Role == agx.RoleUser:
			return inLoop
		case m.Role == agx.RoleTool:
			inLoop = true
		case len(m.Content) > 0 && m.Content[0].Type == agx.PartReasoning:
			return false
		}
	}
	return inLoop
}

func writeToolChoice(w *jsonx.Writer, req *agx.Request) {
	serial := req.ParallelToolCalls != nil && !*req.ParallelToolCalls && req.ToolChoice != "none"
	if (req.ToolChoice == "" && !serial) || !wire.HasTools(req) {
		return
	}
	w.Key("tool_choice").Open('{')
	switch req.ToolChoice {
	case "", "auto", "none":
		w.Field("type", cmp.Or(req.ToolChoice, "auto"))
	case "required":
		w.Field("type", "any")
	default:
		w.Field("type", "tool").Field("name", req.ToolChoice)
	}
	if serial {
		w.Key("disable_parallel_tool_use").Bool(true)
	}
	w.Close('}')
}

func writeCacheControl(w *jsonx.Writer, cache *agx.Cache) {
	if cache != nil {
		w.Key("cache_control").Open('{').Field("type", "ephemeral").Optional("ttl", cache.TTL).Close('}')
	}
}

func writeTool(w *jsonx.Writer, tool *agx.Tool) {
	w.Open('{').Field("name", tool.Name).Optional("description", tool.Description).Key("input_schema").Raw(tool.Parameters)
	if tool.Strict {
		w.Key("strict").Bool(true)
	}
	w.Close('}')
}

// writeSystem gives the system prompt a cache breakpoint of its own, so that conversations share it.
func writeSystem(w *jsonx.Writer, system []agx.Message, cache *agx.Cache) {
	if len(system) == 0 {
		return
	}
	w.Key("system").Open('[')
	for i, m := range system {
		for j := range m.Content {
			if w.Open('{').Field("type", "text").Field("text", m.Content[j].Text); i == len(system)-1 && j == len(m.Content)-1 {
				writeCacheControl(w, cache)
			}
			w.Close('}')
		}
	}
	w.Close(']')
}

// writeMessages joins a turn's results, and the user's words after them, in one user message.
func writeMessages(w *jsonx.Writer, history []agx.Message) {
	w.Open('[')
	for i := range history {
		m := &history[i]
		if i == 0 || history[i-1].Role != agx.RoleTool || m.Role == agx.RoleAssistant {
			if i > 0 {
				w.Close(']').Close('}')
			}
			if m.Role == agx.RoleAssistant {
				w.Verbatim(`{"role":"assistant","content":[`)
			} else {
				w.Verbatim(`{"role":"user","content":[`)
			}
		}
		for j := range m.Content {
			writeBlock(w, &m.Content[j])
		}
	}
	if len(history) > 0 {
		w.Close(']').Close('}')
	}
	w.Close(']')
}

func writeBlock(w *jsonx.Writer, p *agx.Part) {
	data := wire.OriginData(p)
	switch p.Type {
	case agx.PartProvider:
		w.Raw(asInput(data))
		return
	case agx.PartReasoning:
		if w.Open('{').Members(data); !data.Get("type").Is("redacted_thinking") {
			w.Field("thinking", p.Text)
		}
	case agx.PartToolCall:
		w.Verbatim(`{"type":"tool_use","id":`).String(p.CallID).Field("name", p.Name).Key("input").Raw([]byte(p.Arguments))
		w.Members(data, "type", "id", "name", "input")
	case agx.PartToolResult:
		writeResult(w, p)
	case agx.PartImage:
		writeSource(w.Verbatim(`{"type":"image"`), p.ImageURL)
	case agx.PartFile:
		w.Verbatim(`{"type":"document"`).Optional("title", textx.Excerpt(p.Name, 400))
		if text, ok := wire.FileText(p); ok {
			w.Key("source").Verbatim(`{"type":"text","media_type":"text/plain","data":`).String(text).Close('}')
		} else {
			writeSource(w, p.FileURL)
		}
	default:
		w.Verbatim(`{"type":"text","text":`).String(p.Text)
	}
	w.Close('}')
}

// asInput leaves out the null fields of a hosted tool's result. Replies have
// some that requests may not, and a null says no more than an absent key.
func asInput(block jsonx.Value) jsonx.Value {
	result := block.Get("content")
	var nulls []string
	for key, value := range result.Members() {
		if !value.Present() {
			nulls = append(nulls, key)
		}
	}
	if nulls == nil {
		return block
	}
	return block.With("content", result.Without(nulls...))
}

func writeSource(w *jsonx.Writer, address string) {
	if w.Key("source").Open('{'); media.IsDataURL(address) {
		mediaType, payload := media.Split(address)
		w.Field("type", "base64").Field("media_type", mediaType).Field("data", payload)
	} else {
		w.Field("type", "url").Field("url", address)
	}
	w.Close('}')
}

func writeResult(w *jsonx.Writer, p *agx.Part) {
	w.Verbatim(`{"type":"tool_result","tool_use_id":`).String(p.CallID)
	switch blank := textx.Blank(p.Output); {
	case len(p.Content) > 0:
		if w.Key("content").Open('['); !blank {
			w.Open('{').Field("type", "text").Field("text", p.Output).Close('}')
		}
		for i := range p.Content {
			writeBlock(w, &p.Content[i])
		}
		w.Close(']')
	case !blank:
		w.Field("content", p.Output)
	case p.IsError: // an error must have content
		w.Field("content", "The tool failed with no output.")
	}
	if p.IsError {
		w.Key("is_error").Bool(true)
	}
}
