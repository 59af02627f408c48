package sent

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// source says what a piece is a range of.
type source string

const (
	ofConversation source = "conversation"
	// ofUnmarked is the conversation less its cache marks.
	ofUnmarked source = "unmarked"
	ofBase     source = "base"
)

// piece is one message, or else the messages of a source from one position up to but not including another.
type piece struct {
	Of      source      `json:"of"`
	From    int         `json:"from"`
	Upto    int         `json:"upto"`
	Message jsonx.Value `json:"message"`
}

func (p piece) length() int {
	if p.Message != nil {
		return 1
	}
	return p.Upto - p.From
}

func lengthOf(pieces []piece) (length int) {
	for _, p := range pieces {
		length += p.length()
	}
	return length
}

// extended returns the pieces with one more, which is joined to the last if it goes on where that ends. It may write
// to the slice that it is given.
func extended(pieces []piece, next piece) []piece {
	if next.length() == 0 {
		return pieces
	}
	last := len(pieces) - 1
	if last >= 0 && next.Of != "" && pieces[last].Of == next.Of && pieces[last].Upto == next.From {
		pieces[last].Upto = next.Upto
		return pieces
	}
	return append(pieces, next)
}

func literal(m *agx.Message) piece {
	body, _ := m.MarshalJSON() // it cannot fail
	return piece{Message: body}
}

// Outline is a request's settings, and where its messages are to be found. Its methods return a changed copy, so a
// transaction that is run again can begin with the same one. The zero Outline is that of a request which is not kept.
type Outline struct {
	request  *agx.Request
	settings string
	pieces   []piece
	// base is the id of a call, or empty. hasItsSettings says that the settings are the same as that one's.
	base           string
	hasItsSettings bool
}

// NewOutline returns an outline with a request's settings, and as yet none of its messages.
func NewOutline(req *agx.Request) Outline {
	settings := *req
	settings.Stream = req.Stream || req.StreamCallback != nil
	settings.ProviderOptions = MaskOptions(req.ProviderOptions)

	// The call or its record has these.
	settings.Type = ""
	settings.Model = ""
	settings.Metadata = nil
	settings.Messages = nil
	settings.Input = nil
	settings.File = nil
	// These never reach a provider, and an unknown key may well be a misplaced secret.
	settings.Conversation = ""
	settings.Fallback = nil
	settings.Extra = ""
	settings.Tools = slices.Clone(req.Tools)
	for i := range settings.Tools {
		settings.Tools[i].Extra = ""
	}

	text, err := settings.MarshalJSON()
	if err != nil { // a setting that this type of request does not use, and so was never checked
		return Outline{}
	}
	return Outline{request: req, settings: string(text)}
}

// WithConversation adds the conversation's messages from one position up to but not including another.
func (o Outline) WithConversation(from, upto int) Outline {
	o.pieces = extended(slices.Clone(o.pieces), piece{Of: ofConversation, From: from, Upto: upto})
	return o
}

// WithUnmarked begins the outline with a conversation's first messages, less their cache marks.
func (o Outline) WithUnmarked(length int) Outline {
	o.pieces = extended(nil, piece{Of: ofUnmarked, Upto: length})
	return o
}

// WithMessages adds messages that are stored nowhere else.
func (o Outline) WithMessages(messages []storage.Message) Outline {
	o.pieces = slices.Clip(o.pieces)
	for _, m := range messages {
		o.pieces = append(o.pieces, piece{Message: m.Body})
	}
	return o
}

// usualMarks is the most cache marks that a provider takes.
const usualMarks = 4

// WithRecognized begins the outline with messages that a conversation also begins with, though perhaps with other cache
// marks. Callers move theirs on each turn, so those that have one are kept whole.
func (o Outline) WithRecognized(tx *storage.Tx, c *storage.Conversation, messages []storage.Message) Outline {
	marks := 0
	for _, m := range messages {
		if storage.HasCacheMark(m.Content) {
			marks++
		}
	}
	// A caller who adds marks and never removes them would have ever more messages kept whole.
	var stored []jsonx.Value
	if marks > usualMarks {
		stored = tx.Messages(c, 0, len(messages))
	}

	o.pieces = nil
	var next piece
	for i, m := range messages {
		isMarked := storage.HasCacheMark(m.Content)
		isAsStored := i < len(stored) && m.IsBesidesID(stored[i])
		switch {
		case isAsStored && (isMarked || next.Of == ofConversation):
			next = piece{Of: ofConversation, From: i, Upto: i + 1}
		case isMarked:
			next = piece{Message: m.Body}
		default:
			next = piece{Of: ofUnmarked, From: i, Upto: i + 1}
		}
		o.pieces = extended(o.pieces, next)
	}
	return o
}

// Literals returns how many messages the outline holds itself.
func (o Outline) Literals() (count int) {
	for _, p := range o.pieces {
		if p.Message != nil {
			count++
		}
	}
	return count
}
