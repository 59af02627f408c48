package storage

import (
	"context"
	"errors"
	"sync"
)

// maxGroup bounds the writes in one commit, and so how long the first of them waits.
const maxGroup = 64

// errInterrupted is left on the writes of a group whose leader panicked, which must not pass for done.
var errInterrupted = errors.New("the write was interrupted by a panic in another")

// group commits together the writes that queued up during another commit.
// SQLite has one writer, so each would otherwise wait for a disk flush of its own.
type group struct {
	mu      sync.Mutex
	waiting []*write
	busy    bool
}

type write struct {
	ctx  context.Context
	work func(*Tx) error
	err  error
	// turn receives true when this write is to lead a commit, and false when it is done.
	turn chan bool
}

func (g *group) write(ctx context.Context, db *DB, work func(*Tx) error) error {
	w := &write{ctx: ctx, work: work, err: errInterrupted, turn: make(chan bool, 1)}
	g.mu.Lock()
	g.waiting = append(g.waiting, w)
	lead := !g.busy
	g.busy = true
	g.mu.Unlock()
	if lead || <-w.turn {
		g.lead(db)
	}
	return w.err
}

func (g *group) lead(db *DB) {
	g.mu.Lock()
	batch := g.waiting[:min(len(g.waiting), maxGroup)]
	g.waiting = g.waiting[len(batch):]
	g.mu.Unlock()
	defer func() {
		for _, w := range batch[1:] {
			w.turn <- false
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.busy = len(g.waiting) > 0; g.busy {
			g.waiting[0].turn <- true
		} else {
			g.waiting = nil
		}
	}()
	if len(batch) > 1 && db.commit(batch[0].ctx, func(tx *Tx) error { return together(tx, batch) }) == nil {
		for _, w := range batch {
			w.err = nil
		}
		return
	}
	for _, w := range batch { // one that fails must not fail the others
		w.err = db.commit(w.ctx, w.work)
	}
}

func together(tx *Tx, batch []*write) error {
	for _, w := range batch {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		if err := w.work(tx); err != nil {
			return err
		}
	}
	return nil
}
