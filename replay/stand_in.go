package replay

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
)

// AGX makes up a few ids that reach a provider, and they are new each time: that of a tool call to which the server
// gave none, that of a batch, and the tag of its submission. A file has a stand-in for each. Where a reply repeats the
// first two, the player puts in the ids of the request that it is answering.

const batchStandIn = "<batch>"

var submissionTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`("agx_tag": ?"agx-)[0-9a-f-]{36}`)
})

type standIn struct{ id, name string }

// standIns holds those of one request.
type standIns []standIn

func (s *standIns) add(id, name string) {
	if !slices.ContainsFunc(*s, func(known standIn) bool { return known.id == id }) {
		*s = append(*s, standIn{id, name})
	}
}

// findCalls numbers the tool calls of a conversation whose ids may be AGX's own. It looks only where each API has the
// id of a call, since an id among a call's arguments is data.
func (s *standIns) findCalls(body jsonx.Value) {
	take := func(value jsonx.Value) {
		id := value.Text()
		if len(id) == ids.CallLength && ids.Plain(id) && !strings.ContainsAny(id, "_-") {
			s.add(id, "<call "+strconv.Itoa(len(*s)+1)+">")
		}
	}
	for _, item := range body.Get("input").Items() { // Responses
		take(item.Get("call_id"))
	}
	for _, content := range body.Get("contents").Items() { // Gemini
		for _, part := range content.Get("parts").Items() {
			take(part.Get("functionCall").Get("id"))
		}
	}
	for _, message := range body.Get("messages").Items() {
		for _, call := range message.Get("tool_calls").Items() { // Chat Completions
			take(call.Get("id"))
		}
		for _, block := range message.Get("content").Items() { // Messages and Converse
			take(block.Get("id"))
			take(block.Get("toolUse").Get("toolUseId"))
		}
	}
}

// hide puts the stand-ins in place of the ids, in JSON.
func (s *standIns) hide(text []byte) []byte {
	for _, known := range *s {
		text = replaceInStrings(text, known.id, known.name)
	}
	return submissionTag().ReplaceAll(text, []byte("${1}<tag>"))
}

// restore is the inverse of hide, but for the tag.
func (s *standIns) restore(text []byte) []byte {
	for _, known := range *s {
		text = replaceInStrings(text, known.name, known.id)
	}
	return text
}

// replaceInStrings leaves numbers alone, of which an id may be a part.
func replaceInStrings(text jsonx.Value, from, to string) jsonx.Value {
	if !bytes.Contains(text, []byte(from)) {
		return text
	}
	return jsonx.MapStrings(text, func(s string) string { return strings.ReplaceAll(s, from, to) })
}

// rewritten returns a copy of a reply whose JSON has passed through one of those two.
func (r *reply) rewritten(change func([]byte) []byte) (reply, error) {
	var changed reply
	err := jsonx.Unmarshal(change(encode(r)), &changed)
	return changed, err
}
