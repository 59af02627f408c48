package store

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/recall"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
)

// target is where a turn goes.
type target struct {
	// conversation may not be saved yet.
	conversation *storage.Conversation
	// asked holds those of the request's messages that are new to it, and outline all that came before them.
	asked   []storage.Message
	outline sent.Outline
	// isAnew says that the conversation is new and no fork, and will have the request's messages byte for byte.
	isAnew bool
	// start is to be saved with the conversation. It may be zero.
	start recall.Start
}

// findTarget picks the conversation that the request belongs to. A new one, if one is needed, gets newID.
func (t *turn) findTarget(tx *storage.Tx, newID string, answered bool) (target, error) {
	switch {
	case t.request.Conversation != "":
		return t.continueNamed(tx, newID, answered), nil
	case t.marked != nil:
		return t.recognizeMarked(tx, newID)
	}
	return t.placeMatch(tx, newID, tx.Recognize(t.scope.Owner, t.messages())), nil
}

// continueNamed is findTarget for a request that names its conversation.
func (t *turn) continueNamed(tx *storage.Tx, newID string, answered bool) target {
	c, err := tx.Conversation(t.scope, t.request.Conversation)
	wasDeleted := err != nil || c.Length < len(t.history) // a shorter one has been imported in its place
	if wasDeleted {                                       // its history must not come back, even as a call's request
		return target{conversation: storage.NewConversation(newID, t.owner), asked: t.messages()}
	}
	// If another writer was first, this reply knows nothing of that turn.
	if answered && (c.Length != len(t.history) || tx.CheckNotBusy(c) != nil) {
		c = tx.Fork(newID, c, storage.Encode(t.history))
	}
	return target{conversation: c, asked: t.messages(), outline: t.outline.WithConversation(0, len(t.history))}
}

// placeMatch is findTarget for a request that names no conversation, and may have brought a stored history itself.
func (t *turn) placeMatch(tx *storage.Tx, newID string, match storage.Match) target {
	source, mayJoin := t.identify(tx, match)
	if source == nil || !t.opensLike(tx, source) {
		return t.startAnew(tx, newID, match)
	}

	shared := t.messages()[:match.Length]
	to := target{conversation: source, asked: t.messages()[match.Length:]}
	switch {
	case mayJoin && source.Length == match.Length && !hasOnlyFailed(tx, source) && tx.CheckNotBusy(source) == nil:
	case hasReplyAt(tx, source, match.Length-1):
		to.conversation = tx.Fork(newID, source, shared)
	default: // they share only an example or a set greeting, which anyone may send
		return t.startAnew(tx, newID, match)
	}
	to.outline = t.outline.WithRecognized(tx, source, shared)
	return to
}

// identify returns the conversation that a matching history has come from, or nil if it could be somebody else's.
// MayJoin is false if it is known to have come from there, but perhaps by way of a fork that is another user's.
func (t *turn) identify(tx *storage.Tx, match storage.Match) (source *storage.Conversation, mayJoin bool) {
	if match.Length == 0 {
		return nil, false
	}

	if id := t.messages()[match.Length-1].ID; looksIssued(id) {
		if holder := tx.HolderWithID(match, id); holder != 0 {
			source = tx.ConversationAt(holder)
			return source, source != nil && (t.hasMetadataOf(source) || !tx.IsInherited(source, match.Length))
		}
		if looksIssued(match.ID) { // the same words were said to someone else
			return nil, false
		}
	}

	// Of several matches, the one with the same metadata need not be the right one: that may be a time or a counter.
	if !match.IsOnly || slices.ContainsFunc(t.messages()[match.Length:], wasIssuedElsewhere) {
		return nil, false
	}
	source = tx.ConversationAt(match.Newest)
	if source == nil || !t.hasMetadataOf(source) || tx.IsInherited(source, match.Length) {
		return nil, false
	}
	return source, true
}

// wasIssuedElsewhere takes a message that is not stored. A reply with an id shows that the history came another way.
func wasIssuedElsewhere(m storage.Message) bool {
	return m.Role == agx.RoleAssistant && looksIssued(m.ID)
}

// looksIssued reports whether a msg_id has the shape of a UUID, as a reply's does. A caller's own, such as "2", may be
// in any number of histories.
func looksIssued(id string) bool {
	const example = "00000000-0000-0000-0000-000000000000"
	return len(id) == len(example) && strings.Count(id, "-") == strings.Count(example, "-")
}

func (t *turn) hasMetadataOf(c *storage.Conversation) bool {
	return maps.Equal(t.request.Metadata, storage.ReadMetadata(jsonx.Value(c.Details).Get("metadata")))
}

// hasReplyAt reports whether the message at a position came from one of the conversation's own calls.
func hasReplyAt(tx *storage.Tx, c *storage.Conversation, position int) bool {
	for call := range tx.NewestCalls(c) {
		if call.Get("position").Count() == position && !call.Get("status").Is("failed") {
			return true
		}
	}
	return false
}

// hasOnlyFailed reports whether a conversation has calls, and no answer to any. Its messages may then be ones that it
// only shared with another that has been deleted, while the question that failed is its user's own.
func hasOnlyFailed(tx *storage.Tx, c *storage.Conversation) bool {
	if c.Status != string(agx.StatusFailed) {
		return false
	}
	for call := range tx.NewestCalls(c) {
		if !call.Get("status").Is(string(agx.StatusFailed)) {
			return false
		}
	}
	return true
}

// startAnew returns a new conversation. To save space it shares a match's messages, but only as far as they have the
// very same bytes, so that not even a msg_id of the other shows through.
func (t *turn) startAnew(tx *storage.Tx, newID string, match storage.Match) target {
	c := storage.NewConversation(newID, t.scope.Owner)
	if match.Length == 0 {
		return target{conversation: c, asked: t.messages(), outline: t.outline, isAnew: true}
	}

	same := 0
	if other := tx.ConversationAt(match.Newest); other != nil {
		stored := tx.Messages(other, 0, match.Length)
		for same < len(stored) && bytes.Equal(stored[same], t.messages()[same].Body) {
			same++
		}
		tx.Inherit(c, other, t.messages()[:same])
	}
	outline := t.outline.WithConversation(0, same)
	return target{conversation: c, asked: t.messages()[same:], outline: outline, isAnew: true}
}
