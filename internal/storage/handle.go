package storage

// Handle is the content of a store.Store, which embeds it. It has no exported field or method, so AGX's own packages
// can make a Store and reach its database, and none of that is public API.
type Handle struct {
	opened *DB
	within Scope
}

// holder is a *store.Store, which this package cannot import.
type holder interface{ self() *Handle }

func (h *Handle) self() *Handle { return h }

// Bind points a new Store at a database, and returns it.
func Bind[T holder](store T, db *DB, scope Scope) T {
	*store.self() = Handle{opened: db, within: scope}
	return store
}

// Of returns a Store's database.
func Of(store holder) *DB { return store.self().opened }

// ScopeOf returns what a Store sees.
func ScopeOf(store holder) Scope { return store.self().within }

// ShowUsers changes one owner's view, which nobody else may have yet, so that it also sees that owner's users.
func ShowUsers(view holder) { view.self().within.WithUsers = true }
