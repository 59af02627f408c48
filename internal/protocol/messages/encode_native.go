package messages

import (
	"bytes"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

// EncodeNative implements inbound.Encoder.
func (Codec) EncodeNative(req *agx.Request, model agx.ModelInfo, call *inbound.Call) (*protocol.Request, error) {
	encoded := &protocol.Request{Path: "/messages"}
	write := func(w *jsonx.Writer, req *agx.Request, encoded *protocol.Request) {
		writeSettings(w, req, &model, encoded)
	}
	settings, fitted, err := call.Settings(req, encoded, write, "messages", "system")
	if err != nil {
		return nil, err
	}
	if !settings.Get("max_tokens").Present() {
		settings = settings.With("max_tokens", fitted.Get("max_tokens"))
	}
	choice := settings.Get("tool_choice")
	if name := choice.Get("name").Text(); name != "" && call.Tools.Has("", name) {
		native := nativeName(&call.Tools, call.Tools.Flat("", name))
		settings = settings.With("tool_choice", choice.With("name", jsonx.Quote(native)))
	}
	encoded.Params = paramsOf(settings)

	w := call.BeginBody(settings)
	call.WriteTools(&w, req)
	history := writeNativeSystem(&w, req, &model, call)
	w.Key("messages").Open('[')
	for piece := range call.Stretches(history) {
		if piece.Raw != nil {
			w.Checked(piece.Raw)
		} else {
			writeHistory(&w, withNativeNames(piece.Read, &call.Tools))
		}
	}
	encoded.Body = w.Close(']').Close('}').Buf
	return encoded, nil
}

// writeNativeSystem writes the system prompt, and returns the rest of the history.
func writeNativeSystem(w *jsonx.Writer, req *agx.Request, model *agx.ModelInfo, call *inbound.Call) []agx.Message {
	sent := req.Messages[:firstTurn(req.Messages)]
	read := call.Read.Messages[:firstTurn(call.Read.Messages)]
	own := call.Setting("system")
	isAllOwn := len(read) == 0 || (len(read) == 1 && read[0].ID == systemID)
	isAnthropics := model.Dialect.OwnModelsOnly || strings.Contains(strings.ToLower(req.Model), "claude")

	billing := billingIn(own)
	hasBilling := billing != ""
	isAsRead := isAllOwn && inbound.Unchanged(sent, read)
	switch {
	case isAsRead && own != nil && (isAnthropics || !hasBilling):
		w.Key("system").Checked(own)
	case isAnthropics && hasBilling:
		writeSystem(w, slices.Insert(slices.Clone(sent), 0, agx.System(billing)), nil)
	default:
		writeSystem(w, sent, nil)
	}
	return req.Messages[len(sent):]
}

// billingIn returns the billing line that a client's system prompt begins with, or "".
func billingIn(system jsonx.Value) string {
	opening := system
	if system.Kind() == '[' {
		opening = system.First().Get("text")
	}
	if !bytes.HasPrefix(opening, []byte(`"`+billingMark)) { // a long prompt need not be decoded
		return ""
	}
	billing, _ := cutBilling(opening.Text())
	return billing
}

// withNativeNames returns a copy of some messages in which the calls have the names that the provider was given.
func withNativeNames(messages []agx.Message, tools *inbound.Toolbox) []agx.Message {
	named := slices.Clone(messages)
	for i := range named {
		named[i].Content = slices.Clone(named[i].Content)
		for j := range named[i].Content {
			if p := &named[i].Content[j]; p.Type == agx.PartToolCall {
				p.Name = nativeName(tools, p.Name)
			}
		}
	}
	return named
}
