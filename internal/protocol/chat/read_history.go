package chat

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

func readHistory(in *inbound.Request) {
	history := in.Body().Get("messages").Needed()
	in.Expect(history.Len())
	for message := range history.Items() {
		in.GuardFiles(message)
		count := len(in.Read.Messages)
		raw := message.Object()
		switch role := message.Get("role").Needed(); role.Text() {
		case "user":
			in.Add(message, agx.Message{Role: agx.RoleUser, Content: readContent(in, message)})
		case "system", "developer":
			in.Add(message, agx.Message{Role: agx.RoleSystem, Content: readContent(in, message)})
		case "assistant":
			raw = readTurn(in, message)
		case "tool":
			addResult(in, message, message.Get("tool_call_id").Needed().Text())
		case "function":
			addResult(in, message, idOfFunctionCall(count-1))
			raw = nil
		default:
			role.Fail("expected system, developer, user, assistant or tool")
		}
		if in.Last(agx.RoleTool) == nil { // a result's name only repeats that of its call
			in.Pass(message.Get("name"))
		}
		if raw != nil {
			const plainKeys = 2
			isPlain := message.Len() == plainKeys && message.Get("content").Kind() == '"'
			in.Keep(inbound.Piece{Raw: raw, Read: slices.Clip(in.Read.Messages[count:]), IsPlain: isPlain})
		}
	}
	if history.Len() == 0 {
		history.Fail("at least one message is required")
	}
}

func addResult(in *inbound.Request, message inbound.Value, callID string) {
	result := inbound.Result(callID, readContent(in, message))
	in.Add(message, agx.Message{Role: agx.RoleTool, Content: []agx.Part{result}})
}

// idOfFunctionCall makes up an id for a call in the API's first form, from the position of its message.
func idOfFunctionCall(position int) string {
	return ids.Call("function_call " + strconv.Itoa(position))
}

func readContent(in *inbound.Request, message inbound.Value) []agx.Part {
	content := message.Get("content")
	var parts []agx.Part
	if content.Kind() == '"' {
		parts = []agx.Part{inbound.Text(content.Text())}
	} else {
		for part := range content.Items() {
			parts = append(parts, readPart(in, part))
		}
	}
	if mark := inbound.CacheMark(message.Get("cache_control")); mark != nil && parts != nil {
		parts[len(parts)-1].Cache = mark
	}
	return parts
}

func readPart(in *inbound.Request, value inbound.Value) agx.Part {
	var part agx.Part
	switch value.Get("type").Needed().Text() {
	case "text":
		part = inbound.Text(value.Get("text").Needed().Text())
	case "refusal":
		part = inbound.Text(value.Get("refusal").Text())
	case "image_url":
		part = readImage(value.Get("image_url").Needed())
	case "input_audio":
		part = agx.Part{Type: agx.PartFile, FileURL: addressOfAudio(value.Get("input_audio").Needed())}
	case "file":
		file := value.Get("file").Needed()
		part.Type = agx.PartFile
		part.Name = file.Get("filename").Text()
		part.FileURL = openaiapi.FileAddress(file.Get("file_data").Text(), part.Name)
	case "document_url", "file_url": // Mistral's, and Perplexity's
		part.Type = agx.PartFile
		part.FileURL = openaiapi.FileAddress(readImage(value.Get(value.Get("type").Text())).ImageURL, "")
	}
	isUnreadable := part.Type == agx.PartFile && !media.IsDataURL(part.FileURL) && !isWebAddress(part.FileURL)
	if part.Type == "" || isUnreadable {
		return in.UnknownInput(value)
	}
	part.Cache = openaiapi.ReadCacheMark(value)
	return part
}

// addressOfAudio also takes the bare data, as Mistral does.
func addressOfAudio(audio inbound.Value) string {
	if audio.Kind() == '"' {
		return openaiapi.FileAddress(audio.Text(), "")
	}
	return openaiapi.FileAddress(audio.Get("data").Needed().Text(), "."+audio.Get("format").Text())
}

func isWebAddress(address string) bool {
	return len(address) > len("http://") && strings.HasPrefix(address, "http")
}

// readImage also takes a bare address, as several servers do.
func readImage(image inbound.Value) agx.Part {
	if image.Kind() == '"' {
		return agx.Part{Type: agx.PartImage, ImageURL: image.Text()}
	}
	return agx.Part{Type: agx.PartImage, ImageURL: image.Get("url").Needed().Text(), Detail: image.Get("detail").Text()}
}

// readTurn reads a message of the model's. It returns what a native provider is sent for it, or nil if AGX must
// write that.
func readTurn(in *inbound.Request, message inbound.Value) jsonx.Value {
	turn, wasSealed := readReasoning(in, message)
	words := readContent(in, message)
	if refusal := message.Get("refusal").Text(); refusal != "" {
		words = append(words, inbound.Text(refusal))
	}
	for _, p := range words {
		if p.Type != agx.PartText || p.Text != "" {
			turn = append(turn, inbound.Follow(turn, p))
		}
	}

	isAsSent := !wasSealed
	for call := range message.Get("tool_calls").Items() {
		part := readCall(in, call)
		turn = append(turn, inbound.Follow(turn, part))
		isAsSent = isAsSent && call.Get("function").Get("name").Is(part.Name)
	}
	if function := message.Get("function_call"); function.Present() {
		part := readFunctionCall(in, function, idOfFunctionCall(len(in.Read.Messages)))
		turn = append(turn, inbound.Follow(turn, part))
		isAsSent = false
	}
	if audio := message.Get("audio"); audio.Present() {
		in.Guard(audio, "audio")
	}
	if turn == nil { // the store may have more of such a turn, and otherwise hand-over decides whether it is sent
		turn = []agx.Part{inbound.Text("")}
		isAsSent = isAsSent && (words != nil || message.Get("audio").Present())
	}

	in.Add(message, agx.Message{Role: agx.RoleAssistant, Content: turn})
	if !isAsSent {
		return nil
	}
	return message.Object()
}

// readReasoning returns the reasoning in a seal, or else in the fields in which compatible servers give theirs.
func readReasoning(in *inbound.Request, message inbound.Value) (turn []agx.Part, wasSealed bool) {
	field := fieldReasoningContent
	if !message.Get(field).Present() {
		field = fieldReasoning
	}
	words := message.Get(field).Raw().Text()
	details := message.Get("reasoning_details")
	for detail := range details.Items() {
		if seal, isSealed := inbound.Unseal(detail.Get("data").Raw().Text()); isSealed {
			turn = seal.AddTo(turn, words)
			words = "" // they are the whole turn's, and so are not to be repeated for each seal
		}
	}
	if turn != nil {
		return turn, true
	}
	if words == "" && details.Len() == 0 {
		return nil, false
	}

	var origin jsonx.Writer
	origin.Open('{')
	if words != "" {
		origin.Field("field", field)
	}
	if details.Len() > 0 {
		origin.Key("reasoning_details").Raw(details.Raw())
	}
	return []agx.Part{{Type: agx.PartReasoning, Text: words, Origin: in.OwnOrigin(origin.Close('}').Buf)}}, false
}

func readCall(in *inbound.Request, call inbound.Value) agx.Part {
	id := call.Get("id").Text()
	custom := call.Get("custom")
	if !custom.Present() {
		return readFunctionCall(in, call.Get("function").Needed(), id)
	}
	return agx.Part{
		Type:      agx.PartToolCall,
		CallID:    id,
		Name:      in.Tools.Flat("", custom.Get("name").Needed().Text()),
		Arguments: inbound.CustomArguments(custom.Get("input").Text()),
	}
}

func readFunctionCall(in *inbound.Request, function inbound.Value, id string) agx.Part {
	return agx.Part{
		Type:      agx.PartToolCall,
		CallID:    id,
		Name:      in.Tools.Flat("", function.Get("name").Needed().Text()),
		Arguments: cmp.Or(function.Get("arguments").Raw().TextOrCompact(), "{}"),
	}
}
