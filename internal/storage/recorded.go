package storage

import "context"

// recordedIn is a context's key. It names the database, since one call may rightly be recorded in two.
type recordedIn struct{ db *DB }

// MarkRecorded returns a context which says that its calls are being stored in this database already, by a recorder or
// by a run. A recorder further in leaves them alone, so that none is counted twice.
func (db *DB) MarkRecorded(ctx context.Context) context.Context {
	return context.WithValue(ctx, recordedIn{db}, true)
}

// IsRecorded reports whether [DB.MarkRecorded] marked the context for this database.
func (db *DB) IsRecorded(ctx context.Context) bool { return ctx.Value(recordedIn{db}) != nil }
