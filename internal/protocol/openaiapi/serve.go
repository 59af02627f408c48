package openaiapi

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

// ErrorBody returns the body of a reply to a client that is an error.
func ErrorBody(f inbound.Failure) []byte {
	var w jsonx.Writer
	WriteError(w.Open('{'), f)
	return w.Close('}').Buf
}

// WriteError writes the key "error" into the open object.
func WriteError(w *jsonx.Writer, f inbound.Failure) {
	w.Key("error").Open('{').Field("message", f.Message).Field("type", f.Type)
	WriteNullable(w, "param", f.Param)
	WriteNullable(w, "code", f.Code)
	w.Close('}')
}

// WriteNullable writes a key with a string, or with null if that is empty.
func WriteNullable(w *jsonx.Writer, key, text string) {
	if text == "" {
		w.Key(key).Verbatim("null")
	} else {
		w.Field(key, text)
	}
}

// UsageNames holds a protocol's keys for the counts of the input and the output, and for their details.
type UsageNames struct{ Input, InputDetails, Output, OutputDetails string }

// WriteUsage writes every count, even at 0, since clients fail on a missing one. The input includes what was cached.
// Any other keys of a native provider's own usage are kept.
func (n *UsageNames) WriteUsage(w *jsonx.Writer, usage agx.Usage, wire jsonx.Value) {
	w.Key("usage").Open('{')
	w.Key(n.Input).Int(usage.PromptTokens())
	w.Key(n.InputDetails).Open('{')
	w.Key("cached_tokens").Int(usage.CacheReadInputTokens)
	w.Key("cache_write_tokens").Int(usage.CacheCreationInputTokens)
	w.MembersExcept(wire.Get(n.InputDetails), "cached_tokens", "cache_write_tokens").Close('}')
	w.Key(n.Output).Int(usage.OutputTokens)
	w.Key(n.OutputDetails).Open('{').Key("reasoning_tokens").Int(usage.ReasoningOutputTokens)
	w.MembersExcept(wire.Get(n.OutputDetails), "reasoning_tokens").Close('}')
	w.Key("total_tokens").Int(usage.PromptTokens() + usage.OutputTokens)
	w.MembersExcept(wire, n.Input, n.InputDetails, n.Output, n.OutputDetails, "total_tokens").Close('}')
}

// WriteErrorEvent ends a stream of images or of a transcript with an error.
func WriteErrorEvent(out *inbound.Output, f inbound.Failure) {
	WriteError(out.BeginEvent("error"), f)
	out.EndEvent()
}
