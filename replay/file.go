package replay

import (
	"bytes"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/match"
)

// The format is a promise: people commit these files.
const (
	formatKey     = "agx_recording"
	formatVersion = 1
)

// recording is the content of one file.
type recording struct {
	Format  int     `json:"agx_recording"`
	Request request `json:"request"`
	Replies []reply `json:"replies"`

	// file is the name that it was read from.
	file string
	// canonical is the form of the request that a miss is compared with.
	canonical jsonx.Value
}

// request holds all that must be the same for a request to match. A body is in one of Body and Form.
type request struct {
	Method  string            `json:"method"`
	Path    string            `json:"path"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    jsonx.Value       `json:"body,omitzero"`
	Form    []field           `json:"form,omitzero"`
}

// field is one part of a multipart form.
type field struct {
	Name     string      `json:"name"`
	Filename string      `json:"filename,omitzero"`
	Value    jsonx.Value `json:"value"`
}

// reply is what came of one call. A body is in one of the fields from JSON to Base64.
type reply struct {
	// Host is the one that was asked, unless that was this machine.
	Host string `json:"host,omitzero"`
	// Agent is the member of a team that asked, if one did.
	Agent string `json:"agent,omitzero"`

	// Status is 0 if the call failed before it had one.
	Status  int               `json:"status,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`

	JSON   jsonx.Value   `json:"json,omitzero"`
	Events []event       `json:"events,omitzero"`
	Frames []event       `json:"frames,omitzero"`
	Lines  []jsonx.Value `json:"lines,omitzero"`
	Text   []string      `json:"text,omitzero"`
	Base64 []byte        `json:"base64,omitzero"`

	// Cut says why nothing more came. It is empty for a reply that is whole.
	Cut cut `json:"cut,omitzero"`
}

// event is a server-sent event, or one of Amazon's frames.
type event struct {
	Name string `json:"event,omitzero"`
	// Exception stands in place of Name in a frame that reports a failure.
	Exception string      `json:"exception,omitzero"`
	Data      jsonx.Value `json:"data,omitzero"`
	// Chunk is the JSON that a frame has in base64.
	Chunk jsonx.Value `json:"chunk,omitzero"`
	// Raw has the text of an event that is not whole, has a field beyond the standard, or holds no JSON.
	Raw string `json:"raw,omitzero"`
}

type cut string

const (
	cutBroken    cut = "broken"    // the connection failed
	cutAbandoned cut = "abandoned" // the client stopped waiting
)

func (r *request) asJSON() jsonx.Value { return encode(r) }

// key is what requests that match have in common.
func (r *request) key() string { return match.Digest(r.asJSON()) }

// fileName begins with the route, so that a folder's listing says something.
func (r *request) fileName(key string) string {
	const longestRoute, keyLength = 32, 16
	path, _, _ := strings.Cut(r.Path, "?")
	route := strings.ToLower(path[strings.LastIndexAny(path, "/:")+1:])
	route = strings.Map(func(c rune) rune {
		if (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') {
			return c
		}
		return '_'
	}, route)
	return route[:min(len(route), longestRoute)] + "-" + key[:keyLength] + ".json"
}

func encode[T any](value T) jsonx.Value {
	text, _ := jsonx.Marshal(value) // every raw value in these types has been checked
	return text
}

// text returns the bytes of the file.
func (r *recording) text() []byte {
	var out bytes.Buffer
	layOut(&out, encode(r), 0, false)
	out.WriteByte('\n')
	return out.Bytes()
}

// layOut indents JSON. Unlike jsonx.Indent it gives one line to each event and to a list of numbers, or a short answer
// or a single embedding would fill screens.
func layOut(out *bytes.Buffer, value jsonx.Value, depth int, holdsEvents bool) {
	const depthOfReply = 2
	kind := value.Kind()
	hasMembers := (kind == '{' || kind == '[') && len(value) > len("{}")
	if !hasMembers || (kind == '[' && strings.IndexByte("-0123456789", value[1]) >= 0) {
		out.Write(value)
		return
	}

	separator := string(kind)
	indent := "\n" + strings.Repeat("  ", depth)
	beginLine := func() {
		out.WriteString(separator + indent + "  ")
		separator = ","
	}
	for key, member := range value.Members() {
		beginLine()
		out.Write(jsonx.Quote(key))
		out.WriteString(": ")
		layOut(out, member, depth+1, depth == depthOfReply && (key == "events" || key == "frames"))
	}
	for _, item := range value.Items() {
		beginLine()
		if holdsEvents {
			out.Write(item)
		} else {
			layOut(out, item, depth+1, false)
		}
	}
	out.WriteString(indent)
	out.WriteByte(value[len(value)-1])
}
