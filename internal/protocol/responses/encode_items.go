package responses

import (
	"cmp"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

// writeItems writes a message as one item, or as one for each part if it is the model's or holds results.
func writeItems(w *jsonx.Writer, m *agx.Message) {
	switch m.Role {
	case agx.RoleAssistant:
		for i := range m.Content {
			followsReasoning := i > 0 && m.Content[i-1].Type == agx.PartReasoning
			writeOutputItem(w, &m.Content[i], followsReasoning)
		}
	case agx.RoleTool:
		for i := range m.Content {
			writeResult(w, &m.Content[i], callItem+"_output")
		}
	default:
		w.Open('{').Field("role", string(m.Role)).Key("content").Open('[')
		for i := range m.Content {
			writeInput(w, &m.Content[i])
		}
		w.Close(']').Close('}')
	}
}

// writeInput writes a part of a user's message, of a system message or of a result.
func writeInput(w *jsonx.Writer, p *agx.Part) {
	w.Open('{')
	switch p.Type {
	case agx.PartImage:
		w.Field("type", "input_image").Field("image_url", p.ImageURL).Field("detail", cmp.Or(p.Detail, "auto"))
	case agx.PartFile:
		writeInputFile(w, p)
	case agx.PartProvider: // from a gateway's client
		w.Members(protocol.OriginData(p))
	default:
		w.Field("type", "input_text").Field("text", p.Text)
	}
	openaiapi.WriteCacheMark(w, p.Cache)
	w.Close('}')
}

// writeInputFile writes the members of a file's part.
func writeInputFile(w *jsonx.Writer, p *agx.Part) {
	if text, isText := protocol.FileText(p); isText {
		w.Field("type", "input_text").Field("text", protocol.EncloseFile(p.Name, text))
		return
	}
	w.Field("type", "input_file")
	if media.IsDataURL(p.FileURL) {
		mediaType, _ := media.Split(p.FileURL)
		w.Field("filename", protocol.UploadName(p.Name, mediaType)).Field("file_data", p.FileURL)
	} else {
		w.Field("file_url", p.FileURL)
	}
}

func writeResult(w *jsonx.Writer, p *agx.Part, kind string) {
	w.Open('{').Field("type", kind).Field("call_id", p.CallID)
	output := protocol.MarkedOutput(p)
	if len(p.Content) == 0 && p.Cache == nil {
		w.Field("output", output).Close('}')
		return
	}

	var parts []agx.Part
	if output != "" || len(p.Content) == 0 {
		parts = append(parts, agx.Part{Type: agx.PartText, Text: output})
	}
	parts = append(parts, p.Content...)
	parts[len(parts)-1].Cache = p.Cache // only a part can have the mark
	w.Key("output").Open('[')
	for i := range parts {
		writeInput(w, &parts[i])
	}
	w.Close(']').Close('}')
}

// writeOutputItem sends a part of the model's turn back as the item that it came from. A message or a
// call keeps its id only behind the reasoning that led to it: the API refuses either one without the other.
func writeOutputItem(w *jsonx.Writer, p *agx.Part, followsReasoning bool) {
	data := protocol.OriginData(p)
	var id string
	if followsReasoning {
		id = data.Get("id").Text()
	}
	w.Open('{')
	switch p.Type {
	case agx.PartReasoning:
		w.MembersExcept(data, "next")
	case agx.PartProvider:
		w.Members(asInput(data))
	case agx.PartImage:
		_, payload := media.Split(p.ImageURL)
		w.MembersExcept(data, "result").Field("result", payload)
	case agx.PartToolCall:
		w.Field("type", callItem).Optional("id", id)
		w.Field("call_id", p.CallID).Field("name", p.Name).Field("arguments", p.Arguments)
		w.MembersExcept(data, "id")
	default:
		writeOutputMessage(w, p.Text, id, data.Get("phase").Text())
	}
	w.Close('}')
}

// writeOutputMessage writes the members of a message of the model's.
func writeOutputMessage(w *jsonx.Writer, text, id, phase string) {
	// OpenAI infers the type, but other servers refuse a model's message without it.
	w.Field("type", messageItem).Field("role", "assistant")
	if id != "" {
		w.Field("id", id).Field("status", "completed")
	}
	w.Optional("phase", phase)
	w.Key("content").Open('[')
	w.Open('{').Field("type", "output_text").Field("text", text).Key("annotations").Verbatim("[]").Close('}')
	w.Close(']')
}

// asInput leaves out of a file search what replies have, and the published schema of a request does not allow.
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
