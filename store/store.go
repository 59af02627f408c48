package store

import (
	"context"

	"github.com/agx-framework/agx/internal/storage"
)

// Errors to test for with errors.Is.
var (
	// ErrNotFound says that there is no conversation, run or key with an id. Another owner's counts as not there.
	ErrNotFound = storage.ErrNotFound
	// ErrConflict says that something changed since the caller read it. Nothing was stored.
	ErrConflict = storage.ErrConflict
	// ErrTooNew says that a later version of AGX made the store, or wrote
	// something to a run that this one does not know. Either is left untouched.
	ErrTooNew = storage.ErrTooNew
)

// Store is a database of conversations. It is safe for concurrent use, and for several processes at once. The zero
// Store cannot be used: open one with package sqlite, postgres or auto.
//
// A method that changes the store does all of its work or none, and returns nil only once that is durable. Import does
// so for each conversation. Beside the errors that it names, any method may return the database's or its context's.
type Store struct{ handle }

// handle is an alias so that the field is not exported.
type handle = storage.Handle

func (s *Store) db() *storage.DB      { return storage.Of(s) }
func (s *Store) scope() storage.Scope { return storage.ScopeOf(s) }

// As returns a view that sees only one owner's data, and gives that owner all that it stores. A store as it is opened
// sees everything, and what it makes has the owner "".
//
// A view is cheap, and shares the store's connections. As may be called on a view too, and then changes the owner, so a
// view is no barrier against the code that holds it.
func (s *Store) As(owner string) *Store {
	return storage.Bind(new(Store), s.db(), storage.OwnedBy(owner))
}

// Close closes the database, for every view of it. Nothing is lost by not calling it, and it may be called twice.
func (s *Store) Close() error { return s.db().Close() }

// Ping returns nil if the database answers. It fails with ErrTooNew if a later version of AGX has upgraded the store
// since it was opened.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.db().StoredVersion(ctx)
	return err
}
