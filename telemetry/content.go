package telemetry

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// conventional writes messages in the conventions' shape. Attachments are named by type only.
func conventional(messages []agx.Message, finish agx.StopReason) string {
	var w jsonx.Writer
	w.Open('[')
	for _, m := range messages {
		w.Open('{').Field("role", string(m.Role)).Key("parts").Open('[')
		for _, p := range m.Content {
			switch w.Open('{'); p.Type {
			case agx.PartText, agx.PartJSON:
				w.Field("type", "text").Field("content", p.Text)
			case agx.PartReasoning:
				w.Field("type", "reasoning").Field("content", p.Text)
			case agx.PartToolCall:
				w.Field("type", "tool_call").Field("id", p.CallID).Field("name", p.Name).Key("arguments")
				if arguments := jsonx.Value(p.Arguments); arguments.Valid() {
					w.Raw(arguments)
				} else { // broken arguments are what a reader most wants to see
					w.String(p.Arguments)
				}
			case agx.PartToolResult:
				w.Field("type", "tool_call_response").Field("id", p.CallID).Field("response", p.Output)
			default:
				w.Field("type", string(p.Type))
			}
			w.Close('}')
		}
		w.Close(']').Optional("finish_reason", string(finish)).Close('}')
	}
	return string(w.Close(']').Buf)
}
