package recall

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// Many requests begin with the same examples, whose replies no model gave. Each starts a conversation of its own, which
// shares the stored examples if they have the very same bytes. To compare those, all of them would have to be encoded
// and loaded. So such a start gets a handle that stands for its bytes.

// Start is a request's messages up to and with its last reply.
type Start struct {
	// Length is the number of its messages. It is 0 if the request has no reply.
	Length int

	handle storage.Digest
}

// Start returns that of the request.
func (m *Marked) Start() Start {
	last := m.recorded.lastReply()
	if last == nil {
		return Start{}
	}
	h := newHasher()
	h.write(string(last.fingerprint[:]))
	for _, message := range m.recorded.messages[:last.upto] {
		h.writeBesidesWords(message)
	}
	exact := h.finish()
	return Start{Length: last.upto, handle: m.turn.owner.handle(kindStart, exact[:])}
}

// writeBesidesWords writes all of a message that its fingerprint may lack, which is all but the words of its only text.
func (h hasher) writeBesidesWords(m agx.Message) {
	if len(m.Content) == 1 && m.Content[0].Type == agx.PartText {
		part := m.Content[0]
		trimmed := strings.TrimLeftFunc(part.Text, unicode.IsSpace)
		before := part.Text[:len(part.Text)-len(trimmed)]
		words := strings.TrimRightFunc(trimmed, unicode.IsSpace)
		part.Text = before + strconv.Itoa(len(words)) + trimmed[len(words):]
		m.Content = []agx.Part{part}
	}
	body, _ := m.MarshalJSON() // it cannot fail
	h.write(string(body))
}

// Holder returns a conversation that was saved with the very same start, or nil. It is locked.
func (s Start) Holder(tx *storage.Tx) *storage.Conversation {
	if s.Length == 0 {
		return nil
	}
	to := tx.NewestReferent(s.handle)
	if to == nil {
		return nil
	}
	return tx.ConversationAt(to.Conversation)
}

// Save notes that a saved conversation begins with these very messages, if there are any.
func (s Start) Save(tx *storage.Tx, c *storage.Conversation) {
	if s.Length > 0 {
		tx.InsertHandle(s.handle, storage.Referent{Conversation: c.Seq, Position: s.Length - 1, Heritable: true})
	}
}
