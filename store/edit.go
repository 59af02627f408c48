package store

import (
	"context"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/storage"
)

// Create stores a new conversation, which may have no messages, and returns its id.
//
// A message that could not be read back, such as one with no role, gives an error of kind invalid_input.
func (s *Store) Create(ctx context.Context, messages ...agx.Message) (string, error) {
	encoded, err := encodeChecked(messages)
	if err != nil {
		return "", err
	}

	id := ids.Ordered()
	err = s.db().Write(ctx, func(tx *storage.Tx) error {
		tx.SaveConversation(storage.NewConversation(id, s.scope().Owner), encoded)
		return nil
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

// Append adds messages to a conversation that has exactly length messages. If it has another number, Append fails with
// ErrConflict, so that two writers cannot interleave: read the conversation again, and decide anew. It does
// the same while a run of the conversation has not ended, or has left a workflow halfway.
//
// It fails with ErrNotFound if there is none with the id, and refuses the same messages as [Store.Create].
func (s *Store) Append(ctx context.Context, id string, length int, messages ...agx.Message) error {
	encoded, err := encodeChecked(messages)
	if err != nil {
		return err
	}

	return s.db().Write(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(s.scope(), id)
		if err != nil {
			return err
		}
		if c.Length != length {
			return storage.Conflictf("conversation %q has %d messages, not %d", id, c.Length, length)
		}
		if err := tx.CheckNotBusy(c); err != nil {
			return err
		}
		c.Updated = storage.Now()
		tx.SaveConversation(c, encoded)
		return nil
	})
}

func encodeChecked(messages []agx.Message) ([]storage.Message, error) {
	encoded := storage.Encode(messages)
	if err := storage.Check(encoded); err != nil {
		return nil, errs.Invalid("", "%v", err)
	}
	return encoded, nil
}

// Fork starts a new conversation with the first length messages of another, and returns its id. That is how a turn is
// edited or regenerated. The fork has the source's owner, and none of its calls or metadata. The shared messages are
// not stored again, yet either conversation can then be continued or deleted without changing the other.
//
// It fails with ErrNotFound if there is none with the id. A length below 0 or above the source's gives an error of kind
// invalid_input.
func (s *Store) Fork(ctx context.Context, id string, length int) (string, error) {
	forkID := ids.Ordered()
	err := s.db().Write(ctx, func(tx *storage.Tx) error {
		source, err := tx.Conversation(s.scope(), id)
		if err != nil {
			return err
		}
		return tx.SaveFork(forkID, source, length)
	})
	if err != nil {
		return "", err
	}
	return forkID, nil
}

// Delete removes a conversation with its calls, its runs, and the media that no other uses. What its calls cost stays
// in the usage reports, with their metadata. Its forks keep the messages that they share with it.
//
// It fails with ErrNotFound if there is none with the id, and so also the second time. While one of its runs has not
// ended, still has a tool running, or goes on as a fork, it fails with ErrConflict.
func (s *Store) Delete(ctx context.Context, id string) error {
	return s.db().Write(ctx, func(tx *storage.Tx) error { return tx.DeleteConversation(s.scope(), id) })
}
