package sent

import (
	"reflect"
	"slices"
	"sync"

	"github.com/agx-framework/agx"
)

// Base is a stored call that later requests may refer to. It does not change.
type Base struct {
	id       string
	settings string
	// messages are those of its request, and then those of its reply.
	messages []agx.Message
}

// HistoryOnly returns a copy whose settings and system messages no request will refer to. These seldom change, so
// reading a record would otherwise lead back through every call of a long conversation.
func (b *Base) HistoryOnly() *Base {
	messages := slices.Clone(b.messages)
	for i, m := range messages {
		if m.Role == agx.RoleSystem {
			messages[i] = agx.Message{}
		}
	}
	return &Base{id: b.id, messages: messages}
}

// Bases holds a Base for each of some names. The zero value is ready to use, and safe for concurrent use.
type Bases struct {
	mu     sync.Mutex
	byName map[string]*Base
}

// Get returns the base that was last set for a name, or nil.
func (b *Bases) Get(name string) *Base {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.byName[name]
}

// Set replaces a name's base.
func (b *Bases) Set(name string, base *Base) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byName == nil {
		b.byName = map[string]*Base{}
	}
	b.byName[name] = base
}

// Against gives an outline all its request's messages. It refers to a base, which may be nil, for those that are there.
// If none is, it refers to the conversation, which must begin with history.
func (o Outline) Against(base *Base, history []agx.Message) Outline {
	if o.request == nil {
		return o
	}
	messages := o.request.Messages
	if base == nil || !slices.ContainsFunc(messages, base.has) {
		o.pieces = piecesOf(messages, ofConversation, history)
		return o
	}
	o.base = base.id
	o.hasItsSettings = o.settings == base.settings
	o.pieces = piecesOf(messages, ofBase, base.messages)
	return o
}

func (b *Base) has(m agx.Message) bool { return indexOf(b.messages, &m) >= 0 }

// piecesOf looks for each message in those that are known, from where it found the one before. So a history is still
// found when it follows new instructions, or when a summary has replaced its beginning.
func piecesOf(messages []agx.Message, of source, known []agx.Message) (pieces []piece) {
	next := 0
	for i := range messages {
		skipped := indexOf(known[next:], &messages[i])
		if skipped < 0 {
			pieces = append(pieces, literal(&messages[i]))
			continue
		}
		next += skipped + 1
		pieces = extended(pieces, piece{Of: of, From: next - 1, Upto: next})
	}
	return pieces
}

func indexOf(messages []agx.Message, m *agx.Message) int {
	for i := range messages {
		if isSame(&messages[i], m) {
			return i
		}
	}
	return -1
}

func isSame(a, b *agx.Message) bool {
	if a.ID != b.ID || a.Role != b.Role || len(a.Content) != len(b.Content) {
		return false
	}
	if len(a.Content) == 0 || a.Segments != nil || b.Segments != nil {
		return reflect.DeepEqual(a, b)
	}

	// Fast path: from one step to the next, a thread's messages keep their parts, to which nobody may write.
	first := &a.Content[0]
	other := &b.Content[0]
	if first == other {
		return a.ReasoningReset == b.ReasoningReset && a.Agent == b.Agent && a.Extra == b.Extra
	}
	return first.Text == other.Text && first.CallID == other.CallID && reflect.DeepEqual(a, b)
}
