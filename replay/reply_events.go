package replay

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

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
	return e.Exception != "" || e.Raw == "data: [DONE]\n\n" || e.Raw == "data:[DONE]\n\n"
}

func beginsLikeEvents(body []byte) bool {
	name, _, _ := bytes.Cut(bytes.TrimLeft(body, "\uFEFF\r\n"), []byte(":"))
	return slices.Contains([]string{"data", "event", "id", "retry", ""}, string(name))
}

// withWholeCharacters leaves out the start of a character with which a stream was cut off, since all the stream would
// otherwise be taken for bytes, in which a secret in pieces is not found.
func withWholeCharacters(stream []byte) []byte {
	for size := 1; size < utf8.UTFMax && size <= len(stream); size++ {
		start := len(stream) - size
		if !utf8.FullRune(stream[start:]) {
			return stream[:start]
		}
	}
	return stream
}

// splitEvents leaves out the comments with which a server keeps a connection alive, since their number is one of time.
func splitEvents(stream string) []event {
	stream = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, "\uFEFF"))
	var events []event
	for block := range strings.SplitAfterSeq(stream, "\n\n") {
		line := strings.TrimSpace(block)
		isComment := strings.HasPrefix(line, ":") && !strings.Contains(line, "\n")
		if !isComment && line != "" {
			events = append(events, eventOf(block))
		}
	}
	return events
}

// eventOf reads an event in any of the standard's spellings, since secrets in pieces are looked for only in Data.
func eventOf(block string) event {
	var name string
	var data []byte
	for line := range strings.SplitSeq(block, "\n") {
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch field {
		case "event":
			name = value
		case "data":
			data = append(data, value+"\n"...)
		case "", "id", "retry": // a comment, and what only a browser needs
		default:
			return event{Raw: block}
		}
	}
	if !strings.HasSuffix(block, "\n\n") || !isJSON(data) {
		return event{Raw: block}
	}
	return event{Name: name, Data: jsonx.Minify(data)}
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
