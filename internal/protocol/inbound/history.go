package inbound

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// history is what a Request remembers of how its messages were read.
type history struct {
	// places holds, for each message of Read, where it begins in the body.
	places []Value
	pieces []Piece
	// unanswered holds the attachments since the model's last turn that only a native provider can be sent.
	unanswered []Value
	// hasOwnParts says that there may be a part from [Request.OwnPart].
	hasOwnParts bool
}

// Piece is a message or an item in the client's own words, with what was read from it.
type Piece struct {
	Raw  jsonx.Value
	Read []agx.Message
	// NeedsReasoning says that Raw has an id which the provider takes only behind the reasoning that led to it.
	NeedsReasoning bool
	// IsPlain says that Raw has nothing but a role and a text.
	IsPlain bool
}

// Expect makes room for so many more messages or items.
func (in *Request) Expect(count int) {
	in.Read.Messages = slices.Grow(in.Read.Messages, count)
	in.places = slices.Grow(in.places, count)
	in.pieces = slices.Grow(in.pieces, count)
}

// Add appends a message to Read, unless it is empty.
func (in *Request) Add(at Value, m agx.Message) {
	if len(m.Content) == 0 {
		return
	}
	if m.Role == agx.RoleAssistant {
		in.unanswered = nil
	}
	in.Read.Messages = append(in.Read.Messages, m)
	in.places = append(in.places, at)
}

// AddStored appends messages that the client has only referred to.
func (in *Request) AddStored(at Value, messages []agx.Message) {
	for _, m := range messages {
		m.Content = slices.Clip(m.Content)
		in.Add(at, m)
	}
	in.hasOwnParts = true
}

// Extend appends a part to the last message if that has the role, and otherwise begins one.
func (in *Request) Extend(at Value, role agx.Role, p agx.Part) {
	if last := in.Last(role); last != nil {
		last.Content = append(last.Content, p)
		return
	}
	in.Add(at, agx.Message{Role: role, Content: []agx.Part{p}})
}

// Last returns the last message so far if it has the role, or else nil.
func (in *Request) Last(role agx.Role) *agx.Message {
	messages := in.Read.Messages
	if len(messages) == 0 || messages[len(messages)-1].Role != role {
		return nil
	}
	return &messages[len(messages)-1]
}

// Keep notes the client's own words for some messages. Pieces must be kept in the history's order.
func (in *Request) Keep(piece Piece) {
	if len(piece.Read) > 0 {
		in.pieces = append(in.pieces, piece)
	}
}

// KeepSince is Keep for the messages that were added since Read had so many.
func (in *Request) KeepSince(count int, raw jsonx.Value) {
	in.Keep(Piece{Raw: raw, Read: slices.Clip(in.Read.Messages[count:])})
}

// OwnOrigin marks data as the client's. It names no maker, and any model on the client's protocol may be sent it.
func (in *Request) OwnOrigin(data jsonx.Value) *agx.Origin {
	return &agx.Origin{API: in.API, Data: []byte(jsonx.Compact(data))}
}

// IsOwn reports whether a part's origin is from [Request.OwnOrigin].
func IsOwn(p *agx.Part) bool { return p.Origin != nil && p.Origin.Host == "" && p.Origin.Model == "" }

// OwnPart returns a part for a block that only a native provider is sent. Another loses nothing by its absence.
func (in *Request) OwnPart(block Value) agx.Part {
	in.hasOwnParts = true
	return agx.Part{Type: agx.PartProvider, Origin: in.OwnOrigin(block.Object())}
}

// UnknownPart is OwnPart for a block that another provider is the worse off without.
func (in *Request) UnknownPart(block Value) agx.Part {
	kind := block.Get("type").Needed().Text()
	in.extras = append(in.extras, extra{
		at:     block,
		code:   agx.WarnPartDropped,
		reason: "the provider has another API, with no place for this " + textx.Excerpt(kind, maxPath),
	})
	return in.OwnPart(block)
}

// attachmentWords are in the types of the blocks that attach something.
var attachmentWords = []string{"image", "file", "audio", "video", "document", "upload"}

// UnknownInput is UnknownPart for what a user or a tool said. A question is probably about what is attached to it,
// so a request is refused rather than sent without that.
func (in *Request) UnknownInput(block Value) agx.Part {
	kind := block.Get("type").Text()
	if slices.ContainsFunc(attachmentWords, func(word string) bool { return strings.Contains(kind, word) }) {
		in.unanswered = append(in.unanswered, block)
	}
	return in.UnknownPart(block)
}

// Result makes a tool's result of its parts. All its text becomes the output.
func Result(callID string, parts []agx.Part) agx.Part {
	result := agx.Part{Type: agx.PartToolResult, CallID: callID}
	var texts []string
	for _, p := range parts {
		if p.Cache != nil {
			result.Cache = p.Cache
			p.Cache = nil
		}
		if p.Type == agx.PartText {
			texts = append(texts, p.Text)
		} else {
			result.Content = append(result.Content, p)
		}
	}
	result.Output = strings.Join(texts, "\n")
	return result
}

// Text returns a text part.
func Text(text string) agx.Part { return agx.Part{Type: agx.PartText, Text: text} }

// CacheMark reads a mark in any of the protocols' shapes, which all have a ttl.
func CacheMark(mark Value) *agx.Cache {
	if !mark.Present() {
		return nil
	}
	return &agx.Cache{TTL: mark.Get("ttl").Text()}
}

// withoutOwnParts returns a history with none of the parts from [Request.OwnPart].
func withoutOwnParts(messages []agx.Message) []agx.Message {
	kept := make([]agx.Message, 0, len(messages))
	for _, m := range messages {
		hadParts := len(m.Content) > 0
		m.Content = partsWithoutOwn(m.Content)
		if len(m.Content) > 0 || !hadParts {
			kept = append(kept, m)
		}
	}
	return kept
}

func partsWithoutOwn(parts []agx.Part) []agx.Part {
	if !hasOwnPart(parts) {
		return parts
	}
	var kept []agx.Part
	for _, p := range parts {
		if p.Type != agx.PartProvider || !IsOwn(&p) {
			p.Content = partsWithoutOwn(p.Content)
			kept = append(kept, p)
		}
	}
	return kept
}

func hasOwnPart(parts []agx.Part) bool {
	for i := range parts {
		if (parts[i].Type == agx.PartProvider && IsOwn(&parts[i])) || hasOwnPart(parts[i].Content) {
			return true
		}
	}
	return false
}
