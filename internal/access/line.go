package access

import (
	"context"
	"sync"

	"github.com/agx-framework/agx/internal/storage"
)

// Every reservation, settlement and count against a rate locks its key's row. On PostgreSQL each that waited for the
// lock would hold a connection, so one key could take all of a process's, and keep its leases from being renewed. And a
// process that froze would be given the lock once for each, and keep it every time until the server's timeout.
// So a process's writes to one key wait in line here, and only the first is in the database.

type lineID struct {
	db    *storage.DB
	keyID string
}

// line is the writes of this process that are waiting for a key, or are being made.
type line struct {
	// front is full while one is being made.
	front  chan struct{}
	length int
}

// lines holds those that are not empty. Its mutex also guards their lengths.
var lines = struct {
	sync.Mutex
	byID map[lineID]*line
}{byID: map[lineID]*line{}}

// writeInLine is [storage.DB.Write] for work that locks a key.
func writeInLine(ctx context.Context, db *storage.DB, keyID string, work func(*storage.Tx) error) error {
	return inLine(ctx, db, keyID, func() error { return db.WriteUncut(ctx, work) })
}

// inLine calls write when it is the first in a key's line.
func inLine(ctx context.Context, db *storage.DB, keyID string, write func() error) error {
	if !db.IsServer() { // SQLite has one writer, and writes that wait for it share a commit
		return write()
	}

	l, leave := joinLine(lineID{db, keyID})
	defer leave()
	select {
	case l.front <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-l.front }()
	return write()
}

func joinLine(id lineID) (l *line, leave func()) {
	lines.Lock()
	defer lines.Unlock()
	l = lines.byID[id]
	if l == nil {
		l = &line{front: make(chan struct{}, 1)}
		lines.byID[id] = l
	}
	l.length++

	return l, func() {
		lines.Lock()
		defer lines.Unlock()
		l.length--
		if l.length == 0 {
			delete(lines.byID, id)
		}
	}
}
