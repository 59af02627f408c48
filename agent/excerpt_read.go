package agent

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// The tool that reads a shortened result needs no job, since all that it reads is in the agent's history.

const readerParameters = `{
	"type": "object",
	"properties": {
		"result": {"type": "string", "description": "The result, as its note names it"},
		"offset": {"type": "integer", "minimum": 0, "description": "The byte to begin at. The default is 0"},
		"search": {"type": "string", "description": "Text to find, in any letter case, in place of reading on"}
	},
	"required": ["result"]
}`

// matchContext is how many bytes of its line are shown on each side of a match.
const matchContext = 200

func readerTool(name string) agx.Tool {
	return agx.Tool{
		Name:        name,
		Description: "Read a page of a tool's result that was too large to show whole, or find the lines that hold a text.",
		Parameters:  []byte(jsonx.Compact(jsonx.Value(readerParameters))),
	}
}

// readerName returns a name for that tool which none of the agent's own has.
func (m *member) readerName() string {
	name := "read_result"
	for m.tools[name] != nil {
		name = "agx_" + name
	}
	return name
}

// readResult answers a call of that tool, with no more than the result's excerpt takes.
func (t *thread) readResult(history []agx.Message, arguments json.RawMessage) Result {
	if err := checkArguments(json.RawMessage(readerParameters), arguments); err != nil {
		return errorResult("The arguments are invalid: %v", err)
	}
	asked := jsonx.Value(arguments)
	place := asked.Get("result").Text()
	message, part, found := findResult(history, place)
	if !found || t.excerpts[place] == 0 {
		return errorResult("No result named %q was shortened. A shortened result has a note with its name.", place)
	}

	whole := history[message].Content[part].Output
	room := max(t.excerpts[place], minExcerpt)
	offset := len(textx.Head(whole, int(min(asked.Get("offset").Float(), float64(len(whole))))))
	if search := asked.Get("search").Text(); search != "" {
		return searchResult(whole, search, offset, room)
	}
	page := textx.Head(whole[offset:], room)
	return Result{Output: fmt.Sprintf("[Bytes %d to %d of %d]\n%s", offset, offset+len(page), len(whole), page)}
}

// searchResult lists the lines that hold a text, from an offset on, and says where to go on if they do not all fit.
func searchResult(whole, search string, offset, room int) Result {
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(search))
	if err != nil || len(search) > matchContext {
		return errorResult("The search must be text of up to %d bytes.", matchContext)
	}

	var found strings.Builder
	for {
		match := pattern.FindStringIndex(whole[offset:])
		if match == nil {
			break
		}
		start, end := offset+match[0], offset+match[1]
		if found.Len() >= room {
			fmt.Fprintf(&found, "[There are more matches. Search again from the offset %d.]", start)
			return Result{Output: found.String()}
		}

		before := textx.Tail(whole[:start], matchContext)
		before = before[strings.LastIndexByte(before, '\n')+1:]
		after, _, _ := strings.Cut(textx.Head(whole[end:], matchContext), "\n")
		fmt.Fprintf(&found, "%d: %s\n", start-len(before), before+whole[start:end]+after)
		offset = end + len(after)
	}
	if found.Len() == 0 {
		return Result{Output: "[There is no match.]"}
	}
	return Result{Output: found.String() + "[There are no more matches. Each line begins with its offset.]"}
}
