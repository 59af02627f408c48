package openai

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/openaiapi"
	"github.com/agx-framework/agx/internal/wire"
)

func encode(req *agx.Request, model agx.ModelInfo) (*wire.Message, error) {
	m := &wire.Message{Path: "/responses"}
	head := wire.NewSettings(req)
	writeSettings(&head, req, &model, m)
	settings, err := wire.MergeOptions(&head, req, "input")
	if err != nil {
		return nil, err
	}
	w := wire.NewBody(settings, req)
	wire.WriteTools(&w, req, writeTool)
	w.Key("input").Open('[')
	for i := range req.Messages {
		writeMessage(&w, &req.Messages[i])
	}
	m.Body, m.Params = w.Close(']').Close('}').Buf, wire.Params(settings)
	return m, nil
}

func writeSettings(w *jsonx.Writer, req *agx.Request, model *agx.ModelInfo, m *wire.Message) {
	wire.WriteSampling(w, req)
	if req.MaxTokens > 0 {
		w.Key("max_output_tokens").Int(req.MaxTokens)
	}
	if w.Key("store").Bool(false); req.Stream {
		w.Key("stream").Bool(true)
	}
	if effort := openaiapi.Effort(req, m); effort == "none" {
		w.Key("reasoning").Verbatim(`{"effort":"none"}`)
	} else if effort != "" {
		w.Key("reasoning").Open('{').Field("effort", effort).Field("summary", "auto").Close('}')
	}
	if req.Reasoning != nil || model.ReasonsByDefault {
		w.Key("include").Verbatim(`["reasoning.encrypted_content"]`)
	}
	if req.Type == agx.TypeJSON {
		if w.Key("text").Open('{').Key("format").Open('{'); req.Schema != nil {
			openaiapi.WriteSchema(w.Field("type", "json_schema"), req)
		} else {
			w.Field("type", "json_object")
		}
		w.Close('}').Close('}')
	}
	openaiapi.WriteToolChoice(w, req, func() { w.Field("name", req.ToolChoice) })
	w.Optional("service_tier", req.ServiceTier)
	openaiapi.WriteCache(w, req, model)
}

// writeTool always says whether the tool is strict: left out, that does not mean false.
func writeTool(w *jsonx.Writer, tool *agx.Tool) {
	w.Verbatim(`{"type":"function","name":`).String(tool.Name).Optional("description", tool.Description)
	w.Key("parameters").Raw(tool.Parameters).Key("strict").Bool(tool.Strict).Close('}')
}

func writeMessage(w *jsonx.Writer, m *agx.Message) {
	switch m.Role {
	case agx.RoleAssistant:
		writeTurn(w, m.Content)
	case agx.RoleTool:
		for i := range m.Content {
			writeResult(w, &m.Content[i])
		}
	default:
		w.Open('{').Field("role", string(m.Role)).Key("content").Open('[')
		for i := range m.Content {
			writeInput(w, &m.Content[i])
		}
		w.Close(']').Close('}')
	}
}

func writeInput(w *jsonx.Writer, p *agx.Part) {
	switch text, isText := wire.FileText(p); {
	case p.Type == agx.PartImage:
		w.Verbatim(`{"type":"input_image","image_url":`).String(p.ImageURL).Field("detail", "auto")
	case isText:
		w.Verbatim(`{"type":"input_text","text":`).String(wire.Enclose(p.Name, text))
	case p.Type == agx.PartFile && media.IsDataURL(p.FileURL):
		mediaType, _ := media.Split(p.FileURL)
		w.Verbatim(`{"type":"input_file"`).Field("filename", wire.FileName(p.Name, mediaType)).Field("file_data", p.FileURL)
	case p.Type == agx.PartFile:
		w.Verbatim(`{"type":"input_file"`).Field("file_url", p.FileURL)
	default:
		w.Verbatim(`{"type":"input_text","text":`).String(p.Text)
	}
	w.Close('}')
}

func writeResult(w *jsonx.Writer, p *agx.Part) {
	w.Verbatim(`{"type":"function_call_output","call_id":`).String(p.CallID).Key("output")
	output := wire.ErrorOutput(p)
	if len(p.Content) == 0 {
		w.String(output).Close('}')
		return
	}
	if w.Open('['); output != "" {
		writeInput(w, &agx.Part{Type: agx.PartText, Text: output})
	}
	for i := range p.Content {
		writeInput(w, &p.Content[i])
	}
	w.Close(']').Close('}')
}

// asInput leaves out of a file search what replies have and requests may not.
func asInput(item jsonx.Value) jsonx.Value {
	results := item.Get("results")
	if !item.Get("type").Is("file_search_call") || results.First() == nil {
		return item
	}
	var w jsonx.Writer
	w.Open('[')
	for _, result := range results.Items() {
		w.Raw(result.Without("vector_store_id"))
	}
	return item.With("results", w.Close(']').Buf)
}

// writeTurn writes a model's turn as items. An item keeps its id only behind the
// reasoning that led to it: the API refuses either one without the other.
func writeTurn(w *jsonx.Writer, parts []agx.Part) {
	for i := range parts {
		p := &parts[i]
		data, id := wire.OriginData(p), ""
		if i > 0 && parts[i-1].Type == agx.PartReasoning {
			id = data.Get("id").Text()
		}
		switch p.Type {
		case agx.PartReasoning:
			w.Open('{').Members(data, "next")
		case agx.PartProvider:
			w.Open('{').Members(asInput(data))
		case agx.PartImage:
			_, payload := media.Split(p.ImageURL)
			w.Open('{').Members(data, "result").Field("result", payload)
		case agx.PartToolCall:
			w.Verbatim(`{"type":"function_call"`).Optional("id", id).Field("call_id", p.CallID).Field("name", p.Name)
			w.Field("arguments", p.Arguments).Members(data, "id")
		default:
			// OpenAI infers the type, but other servers refuse a model's message without it.
			if w.Verbatim(`{"type":"message","role":"assistant"`); id != "" {
				w.Field("id", id).Field("status", "completed")
			}
			w.Optional("phase", data.Get("phase").Text())
			w.Key("content").Verbatim(`[{"type":"output_text","text":`).String(p.Text).Verbatim(`"annotations":[]}]`)
		}
		w.Close('}')
	}
}
