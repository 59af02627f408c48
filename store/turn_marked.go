package store

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/recall"
	"github.com/agx-framework/agx/internal/storage"
)

// recognizeMarked is findTarget for a request from the gateway, whose client sends back only part of each reply.
func (t *turn) recognizeMarked(tx *storage.Tx, newID string) (target, error) {
	source := t.marked.Source(tx)
	if c := source.Conversation; c != nil && t.hasMetadataOf(c) && t.opensLike(tx, c) {
		return t.follow(tx, newID, source)
	}

	start := t.marked.Start()
	if holder := start.Holder(tx); holder != nil && !t.hasIssuedIDAt(start.Length-1) {
		return t.shareStart(tx, newID, holder, start.Length)
	}

	var to target
	match := tx.Recognize(t.scope.Owner, t.messages())
	if source.MayMislead && !t.hasIssuedIDAt(match.Length-1) {
		to = t.startAnew(tx, newID, match)
	} else {
		to = t.placeMatch(tx, newID, match)
	}
	if to.isAnew && !t.hasIssuedIDAt(start.Length-1) {
		to.start = start
	}
	return to, nil
}

// hasIssuedIDAt reports whether one of the request's messages has a msg_id that may say whose history it is.
func (t *turn) hasIssuedIDAt(index int) bool {
	return index >= 0 && looksIssued(t.request.Messages[index].ID)
}

// shareStart is startAnew for a request whose first messages are known to have the same bytes as a conversation's.
func (t *turn) shareStart(tx *storage.Tx, newID string, holder *storage.Conversation, length int) (target, error) {
	c := storage.NewConversation(newID, t.scope.Owner)
	err := tx.InheritUnencoded(c, holder, t.request.Messages[:length])
	return target{conversation: c, asked: t.messagesFrom(length), outline: t.outline.WithConversation(0, length)}, err
}

// follow continues or forks the conversation that a fingerprint has led to. It needs none of the shared messages.
func (t *turn) follow(tx *storage.Tx, newID string, source recall.Source) (target, error) {
	c := source.Conversation
	to := target{
		conversation: c,
		asked:        t.messagesFrom(source.Sent),
		outline:      t.outline.WithUnmarked(source.Stored),
	}
	if c.Length == source.Stored && !tx.IsInherited(c, source.Stored) && tx.CheckNotBusy(c) == nil {
		return to, nil
	}
	var err error
	to.conversation, err = tx.ForkStored(newID, c, source.Stored)
	return to, err
}

// opensLike reports whether a conversation's first message may stand for the request's. The gateway tells instructions
// from other system messages by their msg_id, which no hash covers.
func (t *turn) opensLike(tx *storage.Tx, c *storage.Conversation) bool {
	first := t.request.Messages[0]
	return t.marked == nil || first.Role != agx.RoleSystem || tx.FirstMessageID(c) == first.ID
}
