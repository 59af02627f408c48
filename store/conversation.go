package store

import (
	"context"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// Summary describes a conversation without its messages.
type Summary struct {
	// ID names it in Request.Conversation and to the store's methods. It is unique across owners.
	ID string `json:"id"`
	// Owner is that of the view which made it, and empty if the store itself did.
	Owner string `json:"owner,omitzero"`
	// Title is the opening of its first user message, on one line. It is empty until there is one with text.
	Title string `json:"title"`
	// Model is that of the call that gave its last reply, or of its last call if that request failed. Until it has a
	// call it is empty, or on a fork the source's.
	Model string `json:"model,omitzero"`
	// Status is that of the same call, and empty until there is one.
	Status agx.Status `json:"status,omitzero"`
	// CreatedAt is when it was made, in UTC and to the microsecond. An import keeps the original's times.
	CreatedAt time.Time `json:"created_at"`
	// UpdatedAt is when a request, a run or Append last changed it. Lists are in this order.
	UpdatedAt time.Time `json:"updated_at"`
	// Length is the number of its messages, shared ones included. [Store.Append] and [Store.Fork] count the same way.
	Length int `json:"length"`
	// ForkedFrom is the id of the conversation that it is a fork of, or empty. That one may have been deleted since.
	ForkedFrom string `json:"forked_from,omitzero"`
	// ForkedAt is how many of that conversation's messages it began with.
	ForkedAt int `json:"forked_at,omitzero"`
	// Metadata merges that of its requests, with a later value replacing an earlier one. It is nil if they had none.
	Metadata map[string]string `json:"metadata,omitempty"`
	// Totals adds up its own calls. A fork does not count those of its source.
	Totals Totals `json:"totals"`
}

// Conversation is a conversation in full. It is a copy, so changing it changes nothing in the store.
type Conversation struct {
	Summary
	// Messages has all its messages in order, those that it shares with others too.
	Messages []agx.Message `json:"messages"`
	// Calls has its own calls, failed ones too, in the order in which they were stored. Those of a batch's lines are
	// left out, though they count in Totals.
	Calls []Call `json:"calls"`
	// Runs holds the ids of the agent runs that wrote to it, oldest first. It is nil if there were none.
	Runs []string `json:"runs,omitempty"`
}

// Conversation returns a conversation with its messages and calls, all as they were at one moment. It fails with
// ErrNotFound if there is none with the id.
func (s *Store) Conversation(ctx context.Context, id string) (*Conversation, error) {
	return s.readConversation(ctx, id, func(tx *storage.Tx, c *storage.Conversation) (messages, calls []jsonx.Value) {
		return tx.Messages(c, 0, c.Length), tx.CallsWithoutRequests(c)
	})
}

// Outline is [Store.Conversation] without the bytes of its attachments, and so takes little memory however many there
// are. A data URL of a kilobyte or more is cut after its type, as in "data:image/png;base64,". The result is for
// showing, and must not be sent to a model.
func (s *Store) Outline(ctx context.Context, id string) (*Conversation, error) {
	return s.readConversation(ctx, id, (*storage.Tx).Outline)
}

// bodyReader returns the JSON of a conversation's messages and calls.
type bodyReader func(*storage.Tx, *storage.Conversation) (messages, calls []jsonx.Value)

func (s *Store) readConversation(ctx context.Context, id string, readBodies bodyReader) (*Conversation, error) {
	var whole Conversation
	var messages, calls []jsonx.Value
	err := s.db().Read(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(s.scope(), id)
		if err != nil {
			return err
		}
		whole = Conversation{Summary: summarize(tx, c)}
		messages, calls = readBodies(tx, c)
		for _, run := range tx.RunsOf(c) {
			whole.Runs = append(whole.Runs, run.ID)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	// Decoding can take long, so it waits until the connection has been given back.
	whole.Messages, err = storage.Decode(messages)
	if err != nil {
		return nil, err
	}
	whole.Calls, err = decodeCalls(calls)
	if err != nil {
		return nil, err
	}
	return &whole, nil
}

// Messages returns a conversation's messages alone, which is cheaper than [Store.Conversation]. It fails with
// ErrNotFound if there is none with the id.
func (s *Store) Messages(ctx context.Context, id string) ([]agx.Message, error) {
	var bodies []jsonx.Value
	err := s.db().Read(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(s.scope(), id)
		if err != nil {
			return err
		}
		bodies = tx.Messages(c, 0, c.Length)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return storage.Decode(bodies)
}

func summarize(tx *storage.Tx, c *storage.Conversation) Summary {
	details := jsonx.Value(c.Details)
	return Summary{
		ID:         c.ID,
		Owner:      c.Owner,
		Title:      c.Title,
		Model:      c.Model,
		Status:     agx.Status(c.Status),
		CreatedAt:  storage.Time(c.Created),
		UpdatedAt:  storage.Time(c.Updated),
		Length:     c.Length,
		ForkedFrom: details.Get("forked_from").Text(),
		ForkedAt:   details.Get("forked_at").Count(),
		Metadata:   storage.ReadMetadata(details.Get("metadata")),
		Totals:     Totals(tx.Totals(c)),
	}
}
