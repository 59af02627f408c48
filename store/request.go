package store

import (
	"context"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
)

// Request returns the request of one of a conversation's calls, given the [Call.ID]. Sent through the same client, it
// gives the provider the same body again.
//
// It is the request as the recorder or the run passed it on, before it was fitted to a model. Its Messages hold the
// whole history and the attached files, and for a corrective turn the correction. The Input of an embedding is that of
// this call's batch. Model is the provider and the model that this call went to, and there is no Conversation and no
// Fallback. A secret in ProviderOptions reads "****", and must be put back before the request is sent.
//
// It fails with ErrNotFound if there is no such conversation or call, or if the call's request was not kept. That is so
// for a call that an earlier version stored, and for one whose history was deleted while it was being answered.
func (s *Store) Request(ctx context.Context, conversation, call string) (*agx.Request, error) {
	var stored *sent.Stored
	err := s.db().Read(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(s.scope(), conversation)
		if err != nil {
			return err
		}
		stored, err = sent.Load(tx, c, call)
		return err
	})
	if err != nil {
		return nil, err
	}
	return stored.Decode()
}
