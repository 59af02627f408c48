package replay

import (
	"bytes"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// closingEvents are those after which a client of each API reads no further.
var closingEvents = []string{
	"message_stop", "metadata", "response.completed", "response.failed", "response.incomplete", "transcript.text.done",
	"image_generation.completed", "image_edit.completed", "error",
}

func closesStream(e event) bool {
	for _, name := range []string{e.Name, e.Data.Get("type").Text(), e.Chunk.Get("type").Text()} {
		if slices.Contains(closingEvents, name) {
			return true
		}
	}
	return e.Exception != "" || e.Raw == "data: [DONE]\n\n"
}

func beginsLikeEvents(body []byte) bool {
	name, _, _ := bytes.Cut(bytes.TrimLeft(body, "\uFEFF\r\n"), []byte(":"))
	return slices.Contains([]string{"data", "event", "id", "retry", ""}, string(name))
}

// splitEvents leaves out the comments with which a server keeps a connection alive, since their number is one of time.
func splitEvents(stream string) []event {
	var events []event
	for block := range strings.SplitAfterSeq(strings.ReplaceAll(stream, "\r\n", "\n"), "\n\n") {
		line := strings.TrimSpace(block)
		isComment := strings.HasPrefix(line, ":") && !strings.ContainsAny(line, "\r\n")
		if !isComment && line != "" {
			events = append(events, eventOf(block))
		}
	}
	return events
}

func eventOf(block string) event {
	var name string
	rest, isEnded := strings.CutSuffix(block, "\n\n")
	if named, hasName := strings.CutPrefix(rest, "event: "); hasName {
		name, rest, _ = strings.Cut(named, "\n")
	}
	data, hasData := strings.CutPrefix(rest, "data: ")
	if !isEnded || !hasData || strings.ContainsAny(name+data, "\r\n") || !isJSON([]byte(data)) {
		return event{Raw: block}
	}
	return event{Name: name, Data: jsonx.Minify([]byte(data))}
}

func appendEvent(stream []byte, e event) []byte {
	if e.Raw != "" {
		return append(stream, e.Raw...)
	}
	if e.Name != "" {
		stream = append(stream, "event: "+e.Name+"\n"...)
	}
	return append(stream, "data: "+string(jsonx.Minify(e.Data))+"\n\n"...)
}
