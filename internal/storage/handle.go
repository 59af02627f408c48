package storage

// Handle is embedded in store.Store. Its methods are not exported, so AGX's own
// packages can make a Store and reach its database, and none of that is public API.
type Handle struct {
	opened *DB
	within Scope
}

type holder interface{ self() *Handle }

func (h *Handle) self() *Handle { return h }

// Bind points a Store at a database.
func Bind[T holder](store T, db *DB, scope Scope) T {
	*store.self() = Handle{db, scope}
	return store
}

// Of returns a Store's database.
func Of(store holder) *DB { return store.self().opened }

// ScopeOf returns what a Store sees.
func ScopeOf(store holder) Scope { return store.self().within }
