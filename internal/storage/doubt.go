package storage

import (
	"errors"
	"hash/maphash"
)

// A server may carry out a commit although its answer never arrives, because the connection was lost or the caller's
// context ended. Such a write is in doubt. Whoever would hold something by it, such as a lease, must find out.

// doubtError is the failure of a commit that was sent to a server.
type doubtError struct{ cause error }

func (e doubtError) Error() string { return e.cause.Error() }
func (e doubtError) Unwrap() error { return e.cause }

// InDoubt reports whether a write that failed with this error may have been stored even so.
func InDoubt(err error) bool {
	_, inDoubt := errors.AsType[doubtError](err)
	return inDoubt
}

var idLockSeed = maphash.MakeSeed()

// LockID waits for this process's other transactions that have locked an id, and holds it until this one ends. It
// stands in for the lock of a row that is being inserted, which no other transaction can see until it is committed.
func (tx *Tx) LockID(id string) { tx.takeTurns(int64(maphash.String(idLockSeed, id))) }
