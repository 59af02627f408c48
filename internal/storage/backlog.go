package storage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// maxBacklog bounds the writes that wait for an outage to end.
	maxBacklog = 100_000
	// closingTimeout is how long Close tries to write them.
	closingTimeout = 3 * time.Second
)

// backlog holds the writes of WriteLater, oldest first. A goroutine works on them for as long as there are any.
type backlog struct {
	mu     sync.Mutex
	writes []func(*Tx) error
	closed bool
	// stop is nil unless that goroutine is running.
	stop   context.CancelFunc
	writer sync.WaitGroup
}

// WriteLater keeps a write in memory, and makes it once the database works again. Work must be safe to repeat, and is
// dropped if it fails for another reason than an outage. What is lost, to that or to the end of the process, is logged.
func (db *DB) WriteLater(work func(*Tx) error) {
	b := &db.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed || len(b.writes) >= maxBacklog {
		slog.Error("store: a write was lost, since the store is closed or has been failing for too long")
		return
	}

	b.writes = append(b.writes, work)
	if b.stop == nil {
		ctx, stop := context.WithCancel(context.Background())
		b.stop = stop
		b.writer.Go(func() { db.catchUp(ctx) })
	}
}

// CheckCaughtUp returns an error while writes from [DB.WriteLater] are waiting.
func (db *DB) CheckCaughtUp() error {
	db.backlog.mu.Lock()
	defer db.backlog.mu.Unlock()
	if waiting := len(db.backlog.writes); waiting > 0 {
		return fmt.Errorf("%d records are waiting for the store to take writes again", waiting)
	}
	return nil
}

// catchUp makes the backlog's writes in order, until there are none or ctx ends.
func (db *DB) catchUp(ctx context.Context) {
	for work := db.backlog.first(); work != nil; work = db.backlog.first() {
		err := db.writeOnce(ctx, work)
		if err != nil && ctx.Err() != nil {
			return
		}
		if db.IsOutage(err) {
			_ = sleep(ctx, outagePause) // the next attempt finds that ctx has ended
			continue
		}
		if err != nil && !errors.Is(err, ErrReadOnly) { // its writer has been told of that
			slog.Error("store: a write was lost", "error", err)
		}
		db.backlog.dropFirst()
	}
}

// first returns the oldest write. If there is none, it notes that the goroutine is about to end.
func (b *backlog) first() func(*Tx) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.writes) > 0 {
		return b.writes[0]
	}
	b.stop()
	b.stop = nil
	return nil
}

func (b *backlog) dropFirst() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.writes[0] = nil
	b.writes = b.writes[1:]
}

// close gives the goroutine a last while, and waits for it.
func (b *backlog) close() {
	b.mu.Lock()
	b.closed = true
	stop := b.stop
	b.mu.Unlock()
	if stop == nil {
		return
	}

	timeUp := time.AfterFunc(closingTimeout, stop)
	defer timeUp.Stop()
	b.writer.Wait()

	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.writes) > 0 {
		slog.Error("store: writes were lost, since the store was closed while it was failing", "count", len(b.writes))
	}
	b.writes = nil
}
