package chat

import (
	"cmp"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

// EncodeNative implements inbound.Encoder. The server's quirks hold over the client's words.
func (c Codec) EncodeNative(req *agx.Request, model agx.ModelInfo, call *inbound.Call) (*protocol.Request, error) {
	encoded := &protocol.Request{Path: "/chat/completions"}
	write := func(w *jsonx.Writer, req *agx.Request, encoded *protocol.Request) {
		c.writeSettings(w, req, &model, encoded)
	}
	settings, fitted, err := call.Settings(req, encoded, write, "messages", "functions", "function_call")
	if err != nil {
		return nil, err
	}
	settings = c.respell(settings, fitted, call)
	encoded.Params = paramsOf(settings)

	w := call.BeginBody(settings)
	call.WriteTools(&w, req)
	w.Key("messages").Open('[')
	for piece := range call.Stretches(req.Messages) {
		switch m := &piece.Read[0]; {
		case piece.Raw == nil || (m.Role == agx.RoleAssistant && c.mustRewrite(m, piece.Raw, req)):
			c.writeHistory(&w, piece.Read, req, encoded)
		case m.Role == agx.RoleSystem && !call.AsNamed && model.Provider != "openai": // it may not know "developer"
			w.Checked(piece.Raw.With("role", jsonx.Quote("system")))
		case m.Role == agx.RoleAssistant && !piece.IsPlain:
			writeWithoutEchoes(&w, piece.Raw, call.Trusted)
		default:
			w.Checked(piece.Raw)
		}
	}
	encoded.Body = w.Close(']').Close('}').Buf
	return encoded, nil
}

// respell takes from AGX's own settings those that servers spell in different ways, and those that AGX relies on.
func (c Codec) respell(settings, fitted jsonx.Value, call *inbound.Call) jsonx.Value {
	var replaced []string
	// Of two limits a server may take the other, which is not the one that a key's cap was held to.
	hasTwoLimits := call.Setting("max_completion_tokens") != nil && call.Setting("max_tokens") != nil &&
		string(call.Setting("max_completion_tokens")) != string(call.Setting("max_tokens"))
	keepsLimit := call.AsNamed && !hasTwoLimits && fitted.Get("max_completion_tokens") == nil &&
		fitted.Get("max_tokens").Count() == call.Read.MaxTokens
	if !keepsLimit {
		replaced = append(replaced, "max_tokens", "max_completion_tokens")
	}
	if c.SeedKey != "" && call.Read.Seed != nil {
		replaced = append(replaced, "seed", c.SeedKey)
	}
	if needsOwnChoice(call) {
		replaced = append(replaced, "tool_choice", "parallel_tool_calls")
	}

	var w jsonx.Writer
	w.Open('{').MembersExcept(settings, append(replaced, "stream_options")...)
	for _, key := range replaced {
		if value := fitted.Get(key); value != nil {
			w.Key(key).Raw(value)
		}
	}
	if options := fitted.Get("stream_options"); options != nil { // the usage is needed, whether or not the client asks
		w.Key("stream_options").Raw(inbound.Keep(settings.Get("stream_options"), options))
	}
	return w.Close('}').Buf
}

// needsOwnChoice reports whether the client's choice of a tool is in terms that the provider was not given.
func needsOwnChoice(call *inbound.Call) bool {
	choice := call.Setting("tool_choice")
	name := cmp.Or(choice.Get("function").Get("name").Text(), call.Read.ToolChoice)
	return usesFunctions(call.Request) || choice.Get("custom").Present() || name != call.Read.ToolChoice
}

// mustRewrite reports whether a turn in the client's words would break one of the server's rules.
func (c Codec) mustRewrite(m *agx.Message, raw jsonx.Value, req *agx.Request) bool {
	if c.NoReasoningReplay && firstOfType(m.Content, agx.PartReasoning) != nil {
		return true
	}
	if c.RequireReasoningContent && len(req.Tools) > 0 && raw.Get(fieldReasoningContent) == nil {
		return true
	}
	hasCalls := slices.ContainsFunc(m.Content, func(p agx.Part) bool { return p.Type == agx.PartToolCall })
	return hasCalls && needsSignatures(req.Model) && raw.Get("tool_calls").First().Get("extra_content") == nil
}

// writeWithoutEchoes leaves out of a turn what the SDKs add to a reply that they send back, since strict servers refuse
// it. A trusted client keeps what a server may have sent it: empty lists, and the indexes of calls.
func writeWithoutEchoes(w *jsonx.Writer, turn jsonx.Value, isTrusted bool) {
	hasContent := false
	w.Open('{')
	for key, value := range turn.Members() {
		isEmptyList := (key == "annotations" || key == "tool_calls") && value.First() == nil
		switch {
		case key == "parsed" || !value.Present() || (isEmptyList && !isTrusted):
		case key == "tool_calls":
			writeCallsWithoutEchoes(w, value, isTrusted)
		default:
			hasContent = hasContent || key == "content"
			w.Key(key).Checked(value)
		}
	}
	if !hasContent && (!isTrusted || turn.Get("content") != nil) {
		w.Key("content").Verbatim("null")
	}
	w.Close('}')
}

func writeCallsWithoutEchoes(w *jsonx.Writer, calls jsonx.Value, keepsIndexes bool) {
	w.Key("tool_calls").Open('[')
	for _, call := range calls.Items() {
		w.Open('{').MembersExcept(call, "index", "function")
		if index := call.Get("index"); index.Present() && keepsIndexes {
			w.Key("index").Checked(index)
		}
		w.Key("function").Checked(call.Get("function").Without("parsed_arguments")).Close('}')
	}
	w.Close(']')
}
