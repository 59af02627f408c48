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

	match := tx.Recognize(t.scope.Owner, t.messages())
	isTold := match.Length > 0 && looksIssued(t.request.Messages[match.Length-1].ID)
	if source.MayMislead && !isTold {
		return t.startAnew(tx, newID, match), nil
	}
	return t.placeMatch(tx, newID, match), nil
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
