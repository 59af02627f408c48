// Package store keeps conversations, the calls that made them and agents' runs.
// Open one with package sqlite or postgres, and record with one line:
//
//	client = client.With(st.Recorder())
package store

import (
	"context"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// Errors to test for with errors.Is.
var (
	ErrNotFound = storage.ErrNotFound
	// ErrConflict says that something changed since the caller read it.
	ErrConflict = storage.ErrConflict
	// ErrTooNew says that a later version of AGX made the store, which is left untouched.
	ErrTooNew = storage.ErrTooNew
)

// Store is a database of conversations. It is safe for concurrent use, and for several processes at once.
type Store struct{ handle }

// handle is an alias so that the field is not exported.
type handle = storage.Handle

func (s *Store) db() *storage.DB      { return storage.Of(s) }
func (s *Store) scope() storage.Scope { return storage.ScopeOf(s) }

// As returns a view that sees only one owner's data, and gives that owner all
// that it stores. A store as it is opened sees everything.
func (s *Store) As(owner string) *Store {
	return storage.Bind(new(Store), s.db(), storage.OwnedBy(owner))
}

// Close closes the database, for every view of it.
func (s *Store) Close() error { return s.db().Close() }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.db().StoredVersion(ctx)
	return err
}

// Summary describes a conversation without its messages.
type Summary struct {
	ID    string `json:"id"`
	Owner string `json:"owner,omitzero"`
	// Title is the opening of its first user message.
	Title string `json:"title"`
	// Model and Status are those of its last call.
	Model     string     `json:"model,omitzero"`
	Status    agx.Status `json:"status,omitzero"`
	CreatedAt time.Time  `json:"created_at"`
	UpdatedAt time.Time  `json:"updated_at"`
	// Length is the number of its messages.
	Length int `json:"length"`
	// ForkedFrom is the conversation whose first ForkedAt messages it began with.
	ForkedFrom string            `json:"forked_from,omitzero"`
	ForkedAt   int               `json:"forked_at,omitzero"`
	Metadata   map[string]string `json:"metadata,omitempty"`
	Totals     Totals            `json:"totals"`
}

// Conversation is a conversation in full.
type Conversation struct {
	Summary
	Messages []agx.Message `json:"messages"`
	Calls    []Call        `json:"calls"`
	// Runs holds the ids of the agent runs that wrote to it.
	Runs []string `json:"runs,omitempty"`
}

func summarize(tx *storage.Tx, c *storage.Conversation) Summary {
	details := jsonx.Value(c.Details)
	s := Summary{
		ID: c.ID, Owner: c.Owner, Title: c.Title, Model: c.Model, Status: agx.Status(c.Status), Length: c.Length,
		CreatedAt: storage.Time(c.Created), UpdatedAt: storage.Time(c.Updated),
		ForkedFrom: details.Get("forked_from").Text(), ForkedAt: details.Get("forked_at").Count(),
	}
	for key, value := range details.Get("metadata").Members() {
		if s.Metadata == nil {
			s.Metadata = map[string]string{}
		}
		if s.Metadata[key] = value.Text(); value.Kind() != '"' {
			s.Metadata[key] = string(value)
		}
	}
	s.Totals = Totals(tx.Totals(c))
	return s
}

// Conversation returns a conversation with its messages and calls.
func (s *Store) Conversation(ctx context.Context, id string) (*Conversation, error) {
	var whole Conversation
	var messages, calls []jsonx.Value
	err := s.db().Read(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(s.scope(), id)
		if err != nil {
			return err
		}
		whole = Conversation{Summary: summarize(tx, c)}
		messages, calls = tx.Messages(c, 0, c.Length), tx.Calls(c)
		for _, run := range tx.RunsOf(c) {
			whole.Runs = append(whole.Runs, run.ID)
		}
		return nil
	})
	if err == nil {
		whole.Messages, err = storage.Decode(messages)
	}
	if err == nil {
		whole.Calls, err = decodeCalls(calls)
	}
	if err != nil {
		return nil, err
	}
	return &whole, nil
}

// Messages returns a conversation's messages.
func (s *Store) Messages(ctx context.Context, id string) ([]agx.Message, error) {
	var bodies []jsonx.Value
	err := s.db().Read(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(s.scope(), id)
		if err == nil {
			bodies = tx.Messages(c, 0, c.Length)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return storage.Decode(bodies)
}

// Create stores a new conversation and returns its id.
func (s *Store) Create(ctx context.Context, messages ...agx.Message) (string, error) {
	id, encoded := ids.Ordered(), storage.Encode(messages)
	if err := storage.Check(encoded); err != nil {
		return "", invalid("%v", err)
	}
	err := s.db().Write(ctx, func(tx *storage.Tx) error {
		tx.SaveConversation(storage.NewConversation(id, s.scope().Owner), encoded)
		return nil
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

// Append adds messages to a conversation that has exactly length messages, and
// fails with ErrConflict if it has not, so that two writers cannot interleave.
func (s *Store) Append(ctx context.Context, id string, length int, messages ...agx.Message) error {
	encoded := storage.Encode(messages)
	if err := storage.Check(encoded); err != nil {
		return invalid("%v", err)
	}
	return s.db().Write(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(s.scope(), id)
		if err != nil {
			return err
		}
		if c.Length != length {
			return fmt.Errorf("conversation %q has %d messages, not %d: %w", id, c.Length, length, ErrConflict)
		}
		c.Updated = storage.Now()
		tx.SaveConversation(c, encoded)
		return nil
	})
}

// Fork starts a new conversation with the first length messages of another, and
// returns its id. That is how a turn is edited or regenerated.
func (s *Store) Fork(ctx context.Context, id string, length int) (string, error) {
	fork := ids.Ordered()
	err := s.db().Write(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(s.scope(), id)
		if err != nil {
			return err
		}
		if length < 0 || length > c.Length {
			return invalid("conversation %q has %d messages, so it cannot fork at %d", id, c.Length, length)
		}
		prefix, err := storage.Decode(tx.Messages(c, 0, length))
		if err == nil {
			tx.SaveConversation(tx.Fork(fork, c, storage.Encode(prefix)), nil)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return fork, nil
}

// Delete removes a conversation with its calls, its runs, and the media that no
// other uses. Its forks keep the messages that they share with it.
func (s *Store) Delete(ctx context.Context, id string) error {
	return s.db().Write(ctx, func(tx *storage.Tx) error { return tx.DeleteConversation(s.scope(), id) })
}

func invalid(format string, args ...any) error {
	return &agx.Error{Kind: agx.KindInvalidInput, Message: fmt.Sprintf(format, args...)}
}
