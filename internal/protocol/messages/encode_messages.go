package messages

import (
	"cmp"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/textx"
)

// maxTitle is the most characters of a file's name that are sent.
const maxTitle = 400

// writeSystem writes the system prompt, with one more cache mark at its end unless that is nil.
func writeSystem(w *jsonx.Writer, system []agx.Message, endMark *agx.Cache) {
	if len(system) == 0 {
		return
	}
	w.Key("system").Open('[')
	for i, m := range system {
		for j := range m.Content {
			w.Open('{').Field("type", "text").Field("text", m.Content[j].Text)
			mark := m.Content[j].Cache
			if i == len(system)-1 && j == len(m.Content)-1 {
				mark = cmp.Or(mark, endMark)
			}
			protocol.WriteCacheControl(w, mark)
			w.Close('}')
		}
	}
	w.Close(']')
}

func writeHistory(w *jsonx.Writer, history []agx.Message) {
	for len(history) > 0 {
		n := sentAsOne(history)
		writeMessage(w, history[:n])
		history = history[n:]
	}
}

// sentAsOne returns how many messages from the start of a history make one in this API.
// All of a turn's results, and the user's words after them, must be a single user message.
func sentAsOne(history []agx.Message) int {
	n := 1
	for n < len(history) && history[n-1].Role == agx.RoleTool && isUsersOrResult(history[n].Role) {
		n++
	}
	return n
}

func isUsersOrResult(role agx.Role) bool { return role == agx.RoleUser || role == agx.RoleTool }

func writeMessage(w *jsonx.Writer, group []agx.Message) {
	role := group[0].Role
	if role == agx.RoleTool {
		role = agx.RoleUser
	}
	w.Open('{').Field("role", string(role)).Key("content").Open('[')
	for i := range group {
		for j := range group[i].Content {
			writeBlock(w, &group[i].Content[j])
		}
	}
	w.Close(']').Close('}')
}

// writeBlock writes a part as a block. The functions that it calls write the block's members.
func writeBlock(w *jsonx.Writer, p *agx.Part) {
	if containerIn(p) != nil {
		return // writeContainer sends it
	}
	w.Open('{')
	switch p.Type {
	case agx.PartReasoning:
		writeThinkingBlock(w, p)
	case agx.PartToolCall:
		writeToolUse(w, p)
	case agx.PartToolResult:
		writeToolResult(w, p)
	case agx.PartImage:
		w.Field("type", "image")
		writeSource(w, p.ImageURL)
	case agx.PartFile:
		writeDocument(w, p)
	case agx.PartProvider:
		w.Members(asInput(protocol.OriginData(p)))
	default:
		w.Field("type", "text").Field("text", p.Text)
	}
	protocol.WriteCacheControl(w, p.Cache)
	w.Close('}')
}

// writeThinkingBlock puts the block together again: its type and signature from the origin, and its words.
func writeThinkingBlock(w *jsonx.Writer, p *agx.Part) {
	data := protocol.OriginData(p)
	w.Members(data)
	if !data.Get("type").Is("redacted_thinking") {
		w.Field("thinking", p.Text)
	}
}

func writeToolUse(w *jsonx.Writer, p *agx.Part) {
	w.Field("type", "tool_use")
	w.Field("id", p.CallID)
	w.Field("name", p.Name)
	w.Key("input").Raw([]byte(p.Arguments))
	w.MembersExcept(protocol.OriginData(p), "type", "id", "name", "input")
}

// writeToolResult leaves out blank output, since the API refuses blank text anywhere.
func writeToolResult(w *jsonx.Writer, p *agx.Part) {
	w.Field("type", "tool_result").Field("tool_use_id", p.CallID)
	hasOutput := !textx.Blank(p.Output)
	switch {
	case len(p.Content) > 0:
		w.Key("content").Open('[')
		if hasOutput {
			writeBlock(w, &agx.Part{Type: agx.PartText, Text: p.Output})
		}
		for i := range p.Content {
			writeBlock(w, &p.Content[i])
		}
		w.Close(']')
	case hasOutput:
		w.Field("content", p.Output)
	case p.IsError: // an error must have content
		w.Field("content", "The tool failed with no output.")
	}
	if p.IsError {
		w.Key("is_error").Bool(true)
	}
}

func writeDocument(w *jsonx.Writer, p *agx.Part) {
	w.Field("type", "document").Optional("title", textx.Excerpt(p.Name, maxTitle))
	if text, isText := protocol.FileText(p); isText {
		w.Key("source").Open('{').Field("type", "text").Field("media_type", "text/plain").Field("data", text).Close('}')
	} else {
		writeSource(w, p.FileURL)
	}
}

func writeSource(w *jsonx.Writer, address string) {
	w.Key("source").Open('{')
	if media.IsDataURL(address) {
		mediaType, payload := media.Split(address)
		w.Field("type", "base64").Field("media_type", mediaType).Field("data", payload)
	} else {
		w.Field("type", "url").Field("url", address)
	}
	w.Close('}')
}

// asInput leaves out the null fields of a hosted tool's result. Replies have some that
// the published schema of a request does not allow, and a null says no more than an absent key.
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
