package recall

import (
	"context"
	"errors"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// ErrUnknown says that no stored reply has an id. One that was deleted, or is another owner's, counts as not there.
var ErrUnknown = errors.New("no stored reply has this id")

// Reply returns the stored message of the reply with an id, which is one that was given to [Turn.Mark] or
// [Turn.SaveRunReply]. It may also be the provider's id for a hosted part of a reply that has such an id, and the
// newest reply with that part is then meant.
//
// It fails with ErrUnknown if there is none. Hold is used as by [Turn.Restore].
func Reply(ctx context.Context, db *storage.DB, owner, id string, hold func(bytes int64) error) (agx.Message, error) {
	var to *storage.Referent
	err := db.Read(ctx, func(tx *storage.Tx) (err error) {
		to, _, err = ownerOf(owner).resolve(tx, id, kindID, kindItem)
		return err
	})
	if err != nil {
		return agx.Message{}, err
	}

	var bodies []jsonx.Value
	err = holdAndRead(ctx, db, hold, to.Size, func(tx *storage.Tx) error {
		to, c, err := ownerOf(owner).resolve(tx, id, kindID, kindItem)
		if err != nil {
			return err
		}
		if to.Run != "" {
			bodies = []jsonx.Value{storage.Encode([]agx.Message{agx.Assistant(to.Said)})[0].Body}
			return nil
		}
		bodies = tx.Messages(c, to.Position, to.Position+1)
		return nil
	})
	if err != nil {
		return agx.Message{}, err
	}
	messages, err := storage.Decode(bodies)
	if err != nil {
		return agx.Message{}, err
	}
	if len(messages) == 0 {
		return agx.Message{}, ErrUnknown
	}
	return messages[0], nil
}

// History returns the conversation up to and with the reply that has an id from [Turn.Mark]. For one from
// [Turn.SaveRunReply] it returns only what an end user may see of that, and it ends with what the client was told.
//
// It fails with ErrUnknown if there is no such reply. Hold is used as by [Turn.Restore].
func History(
	ctx context.Context, db *storage.DB, owner, id string, hold func(bytes int64) error,
) ([]agx.Message, error) {
	var size int64
	err := db.Read(ctx, func(tx *storage.Tx) error {
		to, c, err := ownerOf(owner).resolve(tx, id, kindID)
		if err != nil {
			return err
		}
		size = tx.StartSize(c, to.Position+1) + int64(len(to.Said))
		return nil
	})
	if err != nil {
		return nil, err
	}

	var last storage.Referent
	var bodies []jsonx.Value
	err = holdAndRead(ctx, db, hold, size, func(tx *storage.Tx) error {
		to, c, err := ownerOf(owner).resolve(tx, id, kindID) // it may have been deleted meanwhile
		if err != nil {
			return err
		}
		last = *to
		bodies = tx.Messages(c, 0, to.Position+1)
		return nil
	})
	if err != nil {
		return nil, err
	}
	messages, err := storage.Decode(bodies)
	if err != nil || last.Run == "" {
		return messages, err
	}
	said := access.OnlySaid(messages)
	for i := range said {
		said[i].Agent = "" // to its client, a team is one speaker
	}
	return endingWith(said, last.Said), nil
}

// resolve returns the reply that has an id of one of some kinds, and its conversation.
func (o owner) resolve(tx *storage.Tx, id string, kinds ...byte) (*storage.Referent, *storage.Conversation, error) {
	for _, kind := range kinds {
		to := tx.NewestReferent(o.handle(kind, []byte(id)))
		if to == nil {
			continue
		}
		if c := tx.ConversationAt(to.Conversation); c != nil {
			return to, c, nil
		}
	}
	return nil, nil, ErrUnknown
}
