package storage

import (
	"context"
	"database/sql"
	"sync"
	"time"
)

// Most of a small commit's time on SQLite goes to waiting for the disk. A commit that does not wait is in the
// write-ahead log all the same: readers see it, and it outlives the process. Only a failure of the machine can lose it,
// and that cannot damage the file. The next commit that does wait flushes all those before it, and if none comes soon,
// one is made for the purpose.

const (
	// flushDelay is how long a commit stays unflushed at most, while the store can be written.
	flushDelay = 200 * time.Millisecond
	// flushTimeout bounds how long another process's lock can hold up closing.
	flushTimeout = 5 * time.Second
)

// flusher is what a DB knows of its unflushed commits. The zero value is ready to use.
type flusher struct {
	// skips says that the writer's connection is set not to wait. Only the group's leader uses it. A new connection
	// waits, so this can only be wrong in the safe direction.
	skips bool

	mu sync.Mutex
	// timer is nil unless a flush is due.
	timer  *time.Timer
	closed bool
}

// WriteUnflushed is [DB.WriteUncut] for something that may be lost if the machine fails in the next moment. On SQLite
// it need not wait for the disk.
func (db *DB) WriteUnflushed(ctx context.Context, work func(*Tx) error) error {
	if db.postgres || db.refusal != nil {
		return db.WriteUncut(ctx, work)
	}
	err := db.group.write(db, write{ctx: ctx, work: work, unflushed: true})
	db.noteWrite(ctx, err)
	return err
}

// setSkipping says whether the writer's next commits wait for the disk.
func (f *flusher) setSkipping(ctx context.Context, writer *sql.Conn, skips bool) error {
	if skips == f.skips {
		return nil
	}
	statement := "PRAGMA synchronous = FULL"
	if skips {
		statement = "PRAGMA synchronous = NORMAL"
		f.skips = true // a statement that fails may have taken effect
	}
	if _, err := writer.ExecContext(ctx, statement); err != nil {
		return err
	}
	f.skips = skips
	return nil
}

// flushSoon is called after a commit that did not wait.
func (db *DB) flushSoon() {
	f := &db.flusher
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.timer == nil && !f.closed {
		f.timer = time.AfterFunc(flushDelay, db.flush)
	}
}

// flush makes a commit that waits. It must change something, or SQLite would have nothing to flush.
func (db *DB) flush() {
	f := &db.flusher
	f.mu.Lock()
	f.timer = nil
	f.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	// If it fails, the writes that follow fail too, and report it.
	_ = db.write(ctx, func(tx *Tx) error {
		tx.touchProbe()
		return nil
	})
}

// flushLast makes the flush that is due, and allows no more.
func (db *DB) flushLast() {
	f := &db.flusher
	f.mu.Lock()
	f.closed = true
	isDue := f.timer != nil && f.timer.Stop()
	f.mu.Unlock()
	if isDue {
		db.flush()
	}
}
