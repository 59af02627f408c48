package sim

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// reply is a successful answer: events if it is streamed, and else a body.
type reply struct {
	contentType string
	body        []byte
	events      []event
}

func jsonReply[T any](v T) reply { return reply{contentType: "application/json", body: encode(v)} }

// event is one server-sent event.
type event struct {
	name    string // empty in the APIs that do not name their events
	data    []byte
	closing bool // tells the client that the reply is complete
}

// doneEvent is the last event of OpenAI's older streams.
func doneEvent() event { return event{data: []byte("[DONE]"), closing: true} }

func (e event) appendFrame(frame []byte) []byte {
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

// alwaysNull is the type of a key that the API always sends, for a feature that is not simulated.
type alwaysNull *struct{}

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
