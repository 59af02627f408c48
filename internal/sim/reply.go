package sim

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// reply is a successful answer: events if it is streamed, and else a body.
type reply struct {
	contentType string
	body        []byte
	events      []event
	header      http.Header // beyond those of every reply
	isLines     bool        // the body is JSON Lines
}

// before returns the part of the body that is sent before a break. That is half, unless it has lines and some are
// asked for. The last line is never among them, since a break after the end would go unnoticed.
func (r reply) before(lines int) []byte {
	if !r.isLines || lines <= 0 {
		return r.body[:len(r.body)/2]
	}
	size := 0
	for line := range bytes.Lines(r.body) {
		if lines == 0 || size+len(line) == len(r.body) {
			break
		}
		size += len(line)
		lines--
	}
	return r.body[:size]
}

func jsonReply[T any](v T) reply { return reply{contentType: "application/json", body: encode(v)} }

// event is one event of a stream.
type event struct {
	name    string // empty in the APIs that do not name their events
	data    []byte
	closing bool // tells the client that the reply is complete
	failure bool // the name is that of an exception, which only Bedrock sends
}

// doneEvent is the last event of OpenAI's older streams.
func doneEvent() event { return event{data: []byte("[DONE]"), closing: true} }

func (e event) appendFrame(frame []byte, protocol api) []byte {
	switch protocol {
	case apiConverse:
		return e.appendBinaryFrame(frame)
	case apiGemini:
		return fmt.Appendf(frame, "data: %s\r\n\r\n", e.data)
	}

	if e.name != "" {
		frame = fmt.Appendf(frame, "event: %s\n", e.name)
	}
	return fmt.Appendf(frame, "data: %s\n\n", e.data)
}

// encode marshals one of this package's own types, which cannot fail. It writes a nil slice as [], and with omitzero
// leaves a nil one out but still writes an empty one. The reply types rely on both.
func encode[T any](v T) []byte {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		panic(err)
	}
	return data
}

func jsonString(text string) string { return tree.Scalar(tree.String, text).JSON() }

// objectIn returns the object that text holds, or nil if it holds anything else.
func objectIn(text string) *tree.Node {
	n, _ := tree.Parse([]byte(text))
	if n.Kind() != tree.Object {
		return nil
	}
	return n
}

// alwaysNull is the type of a key that the API always sends, for a feature that is not simulated.
type alwaysNull *struct{}

// nullableList is written as null if it is nil, where any other slice is written as [].
type nullableList[T any] []T

// MarshalJSON implements [json.Marshaler].
func (list nullableList[T]) MarshalJSON() ([]byte, error) {
	if list == nil {
		return []byte("null"), nil
	}
	return encode([]T(list)), nil
}

// orNull returns a value that is written as null if s is empty.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// deltas splits text as a stream would: before each space, or sooner when a word is long.
func deltas(text string) iter.Seq[string] {
	const longest = 12
	return func(yield func(string) bool) {
		rest := text
		for rest != "" {
			piece := cmp.Or(clip(rest, longest), rest[:1]) // broken UTF-8 may have no place to clip at
			if space := strings.IndexByte(piece[1:], ' '); space >= 0 {
				piece = piece[:space+1]
			}
			if !yield(piece) {
				return
			}
			rest = rest[len(piece):]
		}
	}
}
