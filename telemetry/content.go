package telemetry

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// encodeMessages returns messages as JSON in the conventions' shape. The stop reason is empty for a request's.
func encodeMessages(messages []agx.Message, stop agx.StopReason) string {
	var w jsonx.Writer
	w.Open('[')
	for _, m := range messages {
		w.Open('{').Field("role", string(m.Role))
		w.Key("parts").Open('[')
		for _, p := range m.Content {
			writePart(&w, p)
		}
		w.Close(']')
		w.Optional("finish_reason", string(stop)).Close('}')
	}
	return string(w.Close(']').Buf)
}

func writePart(w *jsonx.Writer, p agx.Part) {
	w.Open('{')
	switch p.Type {
	case agx.PartText, agx.PartJSON:
		w.Field("type", "text").Field("content", p.Text)
	case agx.PartReasoning:
		w.Field("type", "reasoning").Field("content", p.Text)
	case agx.PartToolCall:
		w.Field("type", "tool_call").Field("id", p.CallID).Field("name", p.Name)
		writeArguments(w, p.Arguments)
	case agx.PartToolResult:
		w.Field("type", "tool_call_response").Field("id", p.CallID).Field("response", p.Output)
	default: // an attachment, whose bytes are too many for a span
		w.Field("type", string(p.Type))
	}
	w.Close('}')
}

// writeArguments keeps broken arguments, as a string. They are what the reader of a trace most wants to see.
func writeArguments(w *jsonx.Writer, arguments string) {
	w.Key("arguments")
	if value := jsonx.Value(arguments); value.Valid() {
		w.Raw(value)
		return
	}
	w.String(arguments)
}
