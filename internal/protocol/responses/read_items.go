package responses

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

// The types of item that only a gateway's client makes AGX tell apart.
const (
	customCallItem    = "custom_tool_call"
	searchCallItem    = "tool_search_call"
	searchOutputItem  = "tool_search_output"
	additionalTools   = "additional_tools"
	compactionItem    = "compaction"
	compactionTrigger = "compaction_trigger"
	madeImageItem     = "image_generation_call"
)

// The words that stand for compaction on a provider that has none.
const (
	compactionPrompt = "Write a summary of this conversation from which the work can go on: the task, what has been " +
		"decided and done, the facts and names that matter, and what is left to do. Call no tool."
	summaryHeading = "[A summary of the conversation so far]\n"
)

func (r *reader) readInput() {
	input := r.Body().Get("input")
	if input.Kind() == '"' {
		r.Add(input, agx.User(input.Text()))
		return
	}
	r.Expect(input.Len())
	for item := range input.Items() {
		r.readItem(item)
	}
	switch {
	case input.Len() == 0 && r.continuesUnseen: // the provider has stored all that the model is to answer
		r.Add(input, agx.User(""))
	case len(r.Read.Messages) == 0:
		input.Needed().Fail("at least one item is required")
	}
}

func (r *reader) readItem(item inbound.Value) {
	kind := item.Get("type").Text()
	isClients := item.Get("execution").Is("client")
	switch {
	case isReference(item, kind):
		r.readReference(item)
	case kind == messageItem || kind == "":
		r.readMessage(item)
	case kind == reasoningItem:
		r.readReasoning(item)
	case kind == callItem || kind == customCallItem || (kind == searchCallItem && isClients):
		r.readCall(item, kind)
	case kind == callItem+"_output" || kind == customCallItem+"_output":
		r.GuardFiles(item)
		r.addResult(item, r.readContent(item.Get("output").Needed()))
	case declaresTools(kind):
		r.readLateTools(item, isClients)
	case kind == compactionItem || kind == compactionTrigger:
		r.readCompaction(item, kind)
	default:
		r.readUnknown(item, kind)
	}
}

func declaresTools(kind string) bool { return kind == searchOutputItem || kind == additionalTools }

// isReference takes the type in any spelling, so that none gets round the guard on what the provider has stored.
func isReference(item inbound.Value, kind string) bool {
	if kind == "" {
		return item.Get("id").Present() && !item.Get("role").Present()
	}
	return jsonx.FoldKey(kind) == "itemreference"
}

// addPart adds a part of the model's turn, or a result. A native provider is sent raw for it, unless that is nil.
func (r *reader) addPart(item inbound.Value, role agx.Role, p agx.Part, raw jsonx.Value) {
	r.addParts(item, role, []agx.Part{p}, raw)
}

func (r *reader) addParts(item inbound.Value, role agx.Role, parts []agx.Part, raw jsonx.Value) {
	piece := inbound.Piece{Raw: raw}
	for i, p := range parts {
		if turn := r.Last(agx.RoleAssistant); turn != nil && role == agx.RoleAssistant && i == 0 {
			piece.NeedsReasoning = turn.Content[len(turn.Content)-1].Type == agx.PartReasoning
			p = inbound.Follow(turn.Content, p)
		}
		r.Extend(item, role, p)
		piece.Read = append(piece.Read, agx.Message{Role: role, Content: []agx.Part{p}})
	}
	if raw == nil || len(parts) == 0 {
		return
	}

	// The provider knows an item by its own id, if at all.
	makersID := protocol.OriginData(&piece.Read[0].Content[0]).Get("id")
	_, isOurs := parseID(item.Get("id").Text())
	switch {
	case makersID != nil && parts[0].Type == agx.PartText && !item.Get("status").Present():
		return // a message with an id needs more keys than the client has kept
	case makersID != nil && !item.Get("id").Is(makersID.Text()):
		piece.Raw = raw.With("id", makersID)
	case isOurs:
		piece.Raw = withoutID(raw)
	}
	r.Keep(piece)
}

// withoutID returns an item with no id. A message has a status only together with one.
func withoutID(item jsonx.Value) jsonx.Value {
	if item.Get("role").Present() {
		return item.Without("id", "status")
	}
	return item.Without("id")
}

// addMessage adds a user's or the system's, which a native provider is sent as it came.
func (r *reader) addMessage(item inbound.Value, role agx.Role, parts ...agx.Part) {
	count := len(r.Read.Messages)
	r.Add(item, agx.Message{Role: role, Content: parts})
	r.KeepSince(count, item.Object())
}

func (r *reader) readMessage(item inbound.Value) {
	r.GuardFiles(item)
	role := item.Get("role").Needed()
	parts := r.readContent(item.Get("content").Needed())
	switch role.Text() {
	case "user":
		r.addMessage(item, agx.RoleUser, parts...)
	case "system", "developer":
		r.addMessage(item, agx.RoleSystem, parts...)
	case "assistant":
		// An empty text of the client's making would take the id of the item that the reasoning led to.
		if _, isOurs := parseID(item.Get("id").Text()); r.awaitsFollower() && !isOurs {
			parts = slices.DeleteFunc(parts, func(p agx.Part) bool { return p.Type == agx.PartText && p.Text == "" })
		}
		r.addParts(item, agx.RoleAssistant, parts, messageWithoutEchoes(item))
	default:
		role.Fail("expected user, assistant, system or developer")
	}
}

// awaitsFollower reports whether the history so far ends with reasoning that the gateway has carried.
func (r *reader) awaitsFollower() bool {
	turn := r.Last(agx.RoleAssistant)
	if turn == nil {
		return false
	}
	last := &turn.Content[len(turn.Content)-1]
	return last.Type == agx.PartReasoning && !inbound.IsOwn(last)
}

// messageWithoutEchoes leaves out what the SDKs add to a reply that they send back, which the API refuses.
func messageWithoutEchoes(item inbound.Value) jsonx.Value {
	content := item.Get("content")
	if content.Kind() != '[' || content.Raw().First().Get("parsed") == nil {
		return withoutEchoes(item)
	}
	var w jsonx.Writer
	w.Open('[')
	for part := range content.Items() {
		w.Checked(withoutEchoes(part))
	}
	return withoutEchoes(item).With("content", w.Close(']').Buf)
}

func withoutEchoes(object inbound.Value) jsonx.Value {
	var w jsonx.Writer
	w.Open('{')
	for key, value := range object.Members() {
		if key != "parsed" && key != "parsed_arguments" {
			w.Key(key).Checked(value.Raw())
		}
	}
	return w.Close('}').Buf
}

func (r *reader) readContent(content inbound.Value) []agx.Part {
	if content.Kind() == '"' {
		return []agx.Part{inbound.Text(content.Text())}
	}
	parts := make([]agx.Part, 0, content.Len())
	for part := range content.Items() {
		parts = append(parts, r.readPart(part))
	}
	return parts
}

func (r *reader) readPart(value inbound.Value) agx.Part {
	var part agx.Part
	switch kind := value.Get("type").Needed().Text(); kind {
	case "input_text", "output_text", "text":
		part = inbound.Text(value.Get("text").Needed().Text())
		if citations := value.Get("annotations"); citations.Len() > 0 {
			part.Citations = json.RawMessage(jsonx.Compact(citations.Raw()))
		}
	case "refusal":
		part = inbound.Text(value.Get("refusal").Text())
	case "input_image":
		part = agx.Part{Type: agx.PartImage, ImageURL: value.Get("image_url").Text(), Detail: value.Get("detail").Text()}
	case "input_file":
		part = agx.Part{Type: agx.PartFile, Name: value.Get("filename").Text()}
		part.FileURL = cmp.Or(openaiapi.FileAddress(value.Get("file_data").Text(), part.Name), value.Get("file_url").Text())
	default:
		// When its message is repaired, an unknown part may be written as an item, and its guards would not have run.
		if isReference(value, kind) || declaresTools(kind) || kind == reasoningItem || kind == madeImageItem {
			value.Get("type").Fail("this is the type of an item of the input, and not of a part of one")
		}
	}
	if part.Type == "" || (part.Type != agx.PartText && part.ImageURL == "" && part.FileURL == "") {
		return r.UnknownInput(value)
	}
	part.Cache = openaiapi.ReadCacheMark(value)
	return part
}

func (r *reader) readReasoning(item inbound.Value) {
	words := reasoningText(item.Object())
	encrypted := item.Get("encrypted_content").Text()
	_, isOurs := parseID(item.Get("id").Text())
	seal, isSealed := inbound.Unseal(encrypted)
	switch {
	case isSealed:
		if turn := r.Last(agx.RoleAssistant); turn != nil {
			turn.Content = seal.AddTo(turn.Content, words)
		} else {
			r.Add(item, agx.Message{Role: agx.RoleAssistant, Content: seal.AddTo(nil, words)})
		}
	case isOurs: // the client has kept only its id
		r.addStored(item, false)
	default: // it is from before the client came to the gateway
		if encrypted == "" && item.Get("content").Len() == 0 {
			const unknown = "this reasoning has no encrypted_content, and no reply of this server has its id"
			r.GuardWith(item, unknown, "item_reference", "store")
		}
		part := agx.Part{Type: agx.PartReasoning, Text: words, Origin: r.OwnOrigin(withoutEchoes(item))}
		r.addPart(item, agx.RoleAssistant, part, withoutEchoes(item))
	}
}

func (r *reader) readCall(item inbound.Value, kind string) {
	part := agx.Part{Type: agx.PartToolCall, CallID: item.Get("call_id").Needed().Text()}
	name := searchTool
	if kind != searchCallItem {
		name = item.Get("name").Needed().Text()
	}
	part.Name = r.Tools.Flat(item.Get("namespace").Text(), name)
	part.Arguments = cmp.Or(item.Get("arguments").Raw().TextOrCompact(), "{}")
	if kind == customCallItem {
		part.Arguments = inbound.CustomArguments(item.Get("input").Text())
	}

	raw := withoutEchoes(item)
	if !item.Get("namespace").Present() && !openaiapi.TakesName(name) {
		raw = raw.With("name", jsonx.Quote(part.Name))
	}
	r.calls[part.CallID] = true
	r.addPart(item, agx.RoleAssistant, part, raw)
}

func (r *reader) addResult(item inbound.Value, parts []agx.Part) {
	result := inbound.Result(item.Get("call_id").Needed().Text(), parts)
	if r.continuesUnseen && !r.calls[result.CallID] { // hand-over would take it for one that has lost its call
		result = r.OwnPart(item)
	}
	r.addPart(item, agx.RoleTool, result, item.Object())
}

// readLateTools reads an item that declares tools. A provider that is not native gets them with all the others.
func (r *reader) readLateTools(item inbound.Value, answersCall bool) {
	for tool := range item.Get("tools").Items() {
		if tool.Get("authorization").Present() || tool.Get("headers").Len() > 0 {
			tool.Fail("the input is stored, so a tool with credentials must be declared in tools")
		}
	}
	names := r.declareAll(item.Get("tools"), namespace{})
	switch {
	case answersCall:
		found := "No tool was found."
		if names != nil {
			found = "These tools can now be called: " + strings.Join(names, ", ")
		}
		r.addResult(item, []agx.Part{inbound.Text(found), r.OwnPart(item)})
	case item.Get("type").Is(additionalTools):
		r.addMessage(item, agx.RoleSystem, r.OwnPart(item))
	default:
		r.addPart(item, agx.RoleAssistant, r.OwnPart(item), item.Object())
	}
}

func (r *reader) readCompaction(item inbound.Value, kind string) {
	seal, isSealed := inbound.Unseal(item.Get("encrypted_content").Text())
	switch {
	case kind == compactionTrigger:
		r.addMessage(item, agx.RoleUser, inbound.Text(compactionPrompt))
	case isSealed && seal.Text != nil:
		r.Add(item, agx.User(summaryHeading+*seal.Text))
	default:
		r.Require(item, "the provider has another API, and cannot read a history that this one has compacted")
		r.addPart(item, agx.RoleAssistant, r.OwnPart(item), item.Object())
	}
}

// asksToCompact reports whether a request's reply must be one compaction item.
func asksToCompact(in *inbound.Request) bool {
	messages := in.Read.Messages
	return len(messages) > 0 && messages[len(messages)-1].Content[0].Text == compactionPrompt
}

func (r *reader) readUnknown(item inbound.Value, kind string) {
	role := agx.RoleAssistant
	if strings.HasSuffix(kind, "_output") || strings.HasSuffix(kind, "_response") {
		role = agx.RoleTool
	}
	if !strings.HasSuffix(kind, "_call") { // those name the files that the provider's own tool has found
		r.GuardFiles(item)
	}
	if result := item.Get("result"); kind == madeImageItem && (!result.Present() || result.Is("")) {
		r.GuardWith(item, "this image has only its id, and no result", "item_reference", "store", "image_generation")
	}
	r.addPart(item, role, r.UnknownPart(item), item.Object())
}
