package store

import (
	"context"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// Outline is [Store.Conversation] without the bytes of its attachments, and so takes little memory however many there
// are. A data URL of a kilobyte or more is cut after its type, as in "data:image/png;base64,". The result is for
// showing, and must not be sent to a model.
func (s *Store) Outline(ctx context.Context, id string) (*Conversation, error) {
	var outline Conversation
	var messages, calls []jsonx.Value
	err := s.db().Read(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(s.scope(), id)
		if err != nil {
			return err
		}
		outline = Conversation{Summary: summarize(tx, c)}
		messages, calls = tx.Outline(c)
		for _, run := range tx.RunsOf(c) {
			outline.Runs = append(outline.Runs, run.ID)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	outline.Messages, err = storage.Decode(messages)
	if err != nil {
		return nil, err
	}
	outline.Calls, err = decodeCalls(calls)
	if err != nil {
		return nil, err
	}
	return &outline, nil
}
