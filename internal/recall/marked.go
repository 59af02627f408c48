package recall

import (
	"context"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// Marked is a request that a recorder has got under [Turn.Mark]. It does not change, so a transaction that is run again
// can use it again.
type Marked struct {
	mark
	// recorded is the request's messages, which middleware may have changed since the Turn saw them.
	recorded fingerprinted
	// isWhole is false if the request names a conversation, so that its messages are only the end of a history.
	isWhole bool
}

// Of returns nil unless the context is marked for the recorder of a database and a scope.
func Of(ctx context.Context, db *storage.DB, scope storage.Scope, req *agx.Request) *Marked {
	mark, ok := ctx.Value(markKey{db: db, owner: owner(scope.Owner)}).(mark)
	if !ok {
		return nil
	}
	m := &Marked{mark: mark, isWhole: req.Conversation == ""}
	switch {
	case mark.turn.restored.isOf(req.Messages):
		m.recorded = mark.turn.restored
	case mark.turn.sent.isOf(req.Messages):
		m.recorded = mark.turn.sent
	default:
		m.recorded = fingerprint(req.Messages)
	}
	return m
}

// Source says where a request's history has come from.
type Source struct {
	// Conversation is the only one in which the history led to its last reply, or nil. It is locked.
	Conversation *storage.Conversation
	// Stored is how many of that conversation's messages there are up to and with the reply, and Sent how many of the
	// request's. They differ if the client has grouped them otherwise.
	Stored, Sent int
	// MayMislead says that the messages may match another end user's byte for byte, and no others. That is so if the
	// fingerprint is in several conversations, or if a reply has been restored.
	MayMislead bool
}

// Source looks for the history by its fingerprint.
func (m *Marked) Source(tx *storage.Tx) Source {
	last := m.recorded.lastReply()
	if last == nil {
		return Source{}
	}
	rows := tx.OldestReferents(m.turn.owner.handle(kindHistory, last.fingerprint[:]))
	source := Source{MayMislead: len(rows) > 1 || !m.turn.sent.isOf(m.turn.restored.messages)}
	if len(rows) == 1 {
		source.Conversation = tx.ConversationAt(rows[0].Conversation)
		source.Stored = rows[0].Position + 1
		source.Sent = last.upto
	}
	return source
}

// SaveHandles gives its handles to the answer with which a saved conversation now ends.
func (m *Marked) SaveHandles(tx *storage.Tx, c *storage.Conversation, answer []storage.Message) {
	var messages []agx.Message
	to := storage.Referent{Conversation: c.Seq, Position: c.Length - 1, Span: len(answer)}
	for _, message := range answer {
		messages = append(messages, *message.Message)
		to.Size += int64(len(message.Body))
	}
	if len(messages) == 0 || slices.ContainsFunc(messages, isNotAssistants) {
		return
	}

	if m.replyID != "" {
		m.saveIDs(tx, to, answer)
	}
	if !m.isWhole {
		return
	}
	for _, p := range m.turn.pins {
		tx.CopyHandle(p.byHistory, p.byCalls)
	}

	fingerprint := m.recorded.answeredBy(messages)
	history := m.turn.owner.handle(kindHistory, fingerprint[:])
	whole := m.recorded.wholeReply(messages)
	if hasHidden(m.turn.api, whole) && !wasGivenBare(tx, history, whole) {
		m.saveOriginal(tx, to, messages)
	}
	if !hasHidden(chatAPI, whole) {
		to.Size = 0 // for wasGivenBare
	}
	tx.InsertHandle(history, to)
}

func isNotAssistants(m agx.Message) bool { return m.Role != agx.RoleAssistant }

// wasGivenBare reports whether the history first got the same words with nothing to hide from any client. Whoever got
// those sends them back as they are, and they must not begin to be replaced now. A reply with calls is restored all the
// same, since a provider may refuse it otherwise.
func wasGivenBare(tx *storage.Tx, history storage.Digest, reply []agx.Message) bool {
	if len(callsIn(reply)) > 0 {
		return false
	}
	rows := tx.OldestReferents(history)
	return len(rows) > 0 && rows[0].Size == 0
}

// saveIDs writes the handles for [Reply] and [History].
func (m *Marked) saveIDs(tx *storage.Tx, to storage.Referent, answer []storage.Message) {
	tx.InsertHandle(m.turn.owner.handle(kindID, []byte(m.replyID)), to)

	first := to.Position + 1 - len(answer)
	for i, message := range answer {
		to.Position = first + i
		for _, p := range message.Content {
			if id := hostedID(p); id != "" {
				tx.InsertHandle(m.turn.owner.handle(kindItem, []byte(id)), to)
			}
		}
	}
}

// hostedID returns the provider's id for the work of one of its own tools, or "" for any other part.
func hostedID(p agx.Part) string {
	if p.Origin == nil || (p.Type != agx.PartProvider && p.Type != agx.PartImage) {
		return ""
	}
	return jsonx.Value(p.Origin.Data).Get("id").Text()
}

// saveOriginal writes the handles for [Turn.Restore]. They follow the history as the client has it, and pass to a fork,
// which must go on getting the same originals when its source is deleted.
func (m *Marked) saveOriginal(tx *storage.Tx, to storage.Referent, answer []agx.Message) {
	whole := m.recorded.wholeReply(answer)
	for _, begun := range storage.Encode(whole[:len(whole)-len(answer)]) {
		to.Span++
		to.Size += int64(len(begun.Body))
	}
	to.Heritable = true

	asSent := m.turn.sent.wholeReply(answer)
	calls := newHasher().calls(asSent)
	text := textOf(asSent)
	l := m.turn.lookupOf(m.turn.sent.answeredBy(answer), calls, text)
	tx.InsertHandle(l.byHistory, to)
	if calls == (sum{}) {
		return
	}
	tx.InsertHandle(l.byCalls, to)
	if text != "" { // some clients keep only the calls
		tx.InsertHandle(m.turn.owner.callsHandle(calls, ""), to)
	}
}
