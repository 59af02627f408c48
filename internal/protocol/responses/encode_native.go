package responses

import (
	"cmp"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

// EncodeNative implements inbound.Encoder.
func (Codec) EncodeNative(req *agx.Request, model agx.ModelInfo, call *inbound.Call) (*protocol.Request, error) {
	encoded := &protocol.Request{Path: "/responses"}
	write := func(w *jsonx.Writer, req *agx.Request, encoded *protocol.Request) {
		writeSettings(w, req, &model, encoded)
	}
	settings, fitted, err := call.Settings(req, encoded, write, "input")
	if err != nil {
		return nil, err
	}
	history := req.Messages
	if hasOwnInstructions(history, call) {
		history = history[1:]
	} else if !call.Setting("instructions").Is("") {
		settings = settings.Without("instructions")
	}
	settings = withGatewaysState(settings, fitted, call)
	encoded.Params = paramNames.Params(settings, protocol.Extracted{})

	w := call.BeginBody(settings)
	call.WriteTools(&w, req)
	switch own := call.Setting("input"); {
	case own.First() != nil || !isOnlyText(history, own.Text()):
		writeNativeInput(&w, history, call)
	case own != nil:
		w.Key("input").Checked(own)
	}
	encoded.Body = w.Close('}').Buf
	return encoded, nil
}

// isOnlyText reports whether a history is what an input with no items was read as.
func isOnlyText(history []agx.Message, text string) bool {
	return inbound.Unchanged(history, []agx.Message{agx.User(text)})
}

func hasOwnInstructions(history []agx.Message, call *inbound.Call) bool {
	read := call.Read.Messages
	return len(read) > 0 && read[0].ID == instructionsID && inbound.Unchanged(history[:1], read[:1])
}

const encryptedReasoning = "reasoning.encrypted_content"

// withGatewaysState sees to it that the gateway, and not the provider, keeps what the next request will need.
func withGatewaysState(settings, fitted jsonx.Value, call *inbound.Call) jsonx.Value {
	if _, isOurs := parseID(settings.Get("previous_response_id").Text()); isOurs {
		settings = settings.Without("previous_response_id")
	}
	cache := settings.Get("prompt_cache_options")
	if _, isOurs := parseID(cache.Get("comparison_response_id").Text()); isOurs {
		settings = settings.With("prompt_cache_options", cache.Without("comparison_response_id"))
	}

	needsStore := settings.Get("conversation").Present() || settings.Get("background").Kind() == 't'
	if !needsStore && !call.Allowed("store") {
		settings = settings.With("store", jsonx.Value("false"))
	}

	var included []string
	for _, entry := range settings.Get("include").Items() {
		included = append(included, entry.Text())
	}
	if fitted.Get("include") != nil && !slices.Contains(included, encryptedReasoning) {
		var w jsonx.Writer
		settings = settings.With("include", w.Strings(append(included, encryptedReasoning)).Buf)
	}

	choice := settings.Get("tool_choice")
	if name := choice.Get("name").Text(); choice.Get("namespace") == nil && call.Tools.Has("", name) {
		native := nativeTool(&call.Tools, call.Tools.Flat("", name))
		settings = settings.With("tool_choice", choice.With("name", jsonx.Quote(native.Name)))
	}
	return settings
}

// nativeInput writes the items of a native request.
type nativeInput struct {
	w     *jsonx.Writer
	tools *inbound.Toolbox
	// forms holds that of each call so far, by its id.
	forms            map[string]inbound.Form
	followsReasoning bool
}

func writeNativeInput(w *jsonx.Writer, history []agx.Message, call *inbound.Call) {
	input := nativeInput{w: w, tools: &call.Tools, forms: map[string]inbound.Form{}}
	w.Key("input").Open('[')
	for piece := range call.Stretches(asItems(history)) {
		switch {
		case piece.Raw == nil:
		case piece.NeedsReasoning && !input.followsReasoning && piece.Read[0].Content[0].Type != agx.PartProvider:
			w.Checked(withoutID(piece.Raw))
		default:
			w.Checked(piece.Raw)
		}
		for i := range piece.Read {
			if piece.Raw == nil {
				input.write(&piece.Read[i])
			}
			input.note(&piece.Read[i].Content[0])
		}
	}
	w.Close(']')
}

// asItems gives each part of the model's turns, and each result, a message of its own.
func asItems(history []agx.Message) []agx.Message {
	items := make([]agx.Message, 0, len(history))
	for _, m := range history {
		if m.Role != agx.RoleAssistant && m.Role != agx.RoleTool {
			items = append(items, m)
			continue
		}
		for i := range m.Content {
			items = append(items, agx.Message{Role: m.Role, Content: m.Content[i : i+1]})
		}
	}
	return items
}

func (n *nativeInput) note(p *agx.Part) {
	n.followsReasoning = p.Type == agx.PartReasoning
	if p.Type == agx.PartToolCall {
		n.forms[p.CallID] = n.tools.Find(p.Name).Form
	}
}

// write is writeItems with the calls and the results in the forms in which the client has declared their tools.
func (n *nativeInput) write(m *agx.Message) {
	p := &m.Content[0]
	switch {
	case p.Type == agx.PartToolCall:
		origin := protocol.OriginData(p)
		n.w.Open('{')
		writeCall(n.w, p, nativeTool(n.tools, p.Name))
		if n.followsReasoning {
			n.w.Optional("id", origin.Get("id").Text())
		}
		n.w.MembersExcept(origin, "id").Close('}')
	case p.Type == agx.PartToolResult:
		n.writeResult(p)
	case m.Role == agx.RoleAssistant:
		writeOutputItem(n.w, p, n.followsReasoning)
	case p.Type == agx.PartProvider && (m.Role == agx.RoleTool || protocol.OriginData(p).Get("type").Is(additionalTools)):
		n.w.Raw(p.Origin.Data)
	default:
		writeItems(n.w, m)
	}
}

func (n *nativeInput) writeResult(p *agx.Part) {
	for i := range p.Content {
		if item := protocol.OriginData(&p.Content[i]); item.Get("type").Is(searchOutputItem) {
			n.w.Raw(item.With("call_id", jsonx.Quote(p.CallID)))
			return
		}
	}
	kind := callItem
	if n.forms[p.CallID] == inbound.Custom {
		kind = customCallItem
	}
	writeResult(n.w, p, kind+"_output")
}

// writeCall writes the members of a call of a client's tool, but for its id and its status.
func writeCall(w *jsonx.Writer, p *agx.Part, tool inbound.Tool) {
	switch tool.Form {
	case inbound.Search:
		w.Field("type", searchCallItem).Field("call_id", p.CallID).Field("execution", "client")
		w.Key("arguments").Raw([]byte(cmp.Or(p.Arguments, "{}")))
		return
	case inbound.Custom:
		w.Field("type", customCallItem).Field("input", inbound.CustomInput(p.Arguments))
	default:
		w.Field("type", callItem).Field("arguments", p.Arguments)
	}
	w.Field("call_id", p.CallID).Field("name", tool.Name).Optional("namespace", tool.Namespace)
}

// asFunctionCall returns a native provider's call of one of the client's tools as that of the function for it.
// So the reply is the same to AGX, and in the store, whichever provider gave it. Any other item stays as it is.
func (d *decoder) asFunctionCall(item jsonx.Value) jsonx.Value {
	if !d.reply.IsNative() {
		return item
	}
	kind := item.Get("type").Text()
	name := item.Get("name").Text()
	var arguments string
	switch {
	case kind == callItem:
	case kind == customCallItem:
		arguments = inbound.CustomArguments(item.Get("input").Text())
	case kind == searchCallItem && item.Get("execution").Is("client"):
		name = searchTool
		arguments = item.Get("arguments").TextOrCompact()
	default:
		return item
	}

	flat, declared := d.reply.Tap.Flatten(item.Get("namespace").Text(), name)
	if !declared {
		return item
	}
	call := item.Without("namespace", "input").With("type", jsonx.Quote(callItem)).With("name", jsonx.Quote(flat))
	if kind != callItem {
		call = call.With("arguments", jsonx.Quote(arguments))
	}
	return call
}
