package storage

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// Group commit. SQLite has one writer, and most of a write's time is the wait for the disk to flush. So the writes that
// queue up during one commit share the next, and its flush.
//
// There is no goroutine for this. One write at a time is the leader, and the others wait in a queue. The leader begins
// a transaction, claims the writes that are waiting as its followers, runs its own work and theirs, and commits. It
// then tells its followers how that went, and passes the lead to the first write in the queue. A write that finds
// nobody leading leads at once, so one on its own pays nothing for any of this.
//
// A transaction fails as a whole, and one write's failure must not become the others'. So when a group fails, each of
// its writes joins the queue again, to be committed alone.
//
// A write can leave the queue when its context ends. Once claimed it cannot, because its work may be running on the
// leader's goroutine, with the caller's variables. That is why the leader claims followers only when it has the file's
// lock: the wait for another process may be long, and the rest is short.

// maxGroup bounds the writes in one commit, and so how long the first of them waits.
const maxGroup = 64

var (
	// errGroupFailed tells a write to try again alone. It never reaches a caller.
	errGroupFailed = errors.New("a write in the same commit failed")
	// errInterrupted is what followers get when their leader panics, so that they do not pass for done.
	errInterrupted = errors.New("the write was interrupted by a panic in another")
)

// group is the queue of a SQLite database's writes.
type group struct {
	mu        sync.Mutex
	hasLeader bool
	waiting   []*write
}

// write is one call of DB.Write.
type write struct {
	ctx  context.Context
	work func(*Tx) error
	// alone keeps it from sharing a commit.
	alone bool
	// unflushed lets it skip the flush, if it leads and finds no other write waiting to share one.
	unflushed bool
	// turn receives one value, from whoever takes the write out of the queue.
	turn chan turn
}

// turn ends a write's wait. Either it is to lead, or it was a follower and err is its outcome.
type turn struct {
	lead bool
	err  error
}

// write commits work, together with other writes if it can.
func (g *group) write(db *DB, w write) error {
	err := g.submit(db, &w)
	if errors.Is(err, errGroupFailed) {
		return g.submit(db, &write{ctx: w.ctx, work: w.work, alone: true})
	}
	return err
}

// submit takes a write through the queue once, as a leader or as a follower.
func (g *group) submit(db *DB, w *write) error {
	queued := g.join(w)
	if queued {
		turn := g.await(w)
		if !turn.lead {
			return turn.err
		}
	}
	defer g.passLead()
	return g.lead(db, w)
}

// join puts a write in the queue, or makes it the leader if there is none.
func (g *group) join(w *write) (queued bool) {
	g.mu.Lock()
	defer g.mu.Unlock()

	if !g.hasLeader {
		g.hasLeader = true
		return false
	}
	w.turn = make(chan turn, 1)
	g.waiting = append(g.waiting, w)
	return true
}

// await waits for a queued write's turn, or for its context to end.
func (g *group) await(w *write) turn {
	select {
	case turn := <-w.turn:
		return turn
	case <-w.ctx.Done():
	}

	withdrawn := g.withdraw(w)
	if withdrawn {
		return turn{err: w.ctx.Err()}
	}
	return <-w.turn // it has been claimed, or given the lead
}

// withdraw takes a write out of the queue, and reports whether it was still there.
func (g *group) withdraw(w *write) bool {
	g.mu.Lock()
	defer g.mu.Unlock()

	i := slices.Index(g.waiting, w)
	if i < 0 {
		return false
	}
	g.waiting = slices.Delete(g.waiting, i, i+1)
	return true
}

// lead commits the leader's work and that of its followers, and tells them the outcome.
func (g *group) lead(db *DB, leader *write) error {
	if leader.unflushed && g.isQueueEmpty() {
		unflushed := &pool{connections: db.writer.connections, skipsFlush: true}
		defer db.flushSoon()
		return db.commitToFile(leader.ctx, unflushed, leader.work)
	}

	var followers []*write
	outcome := errInterrupted
	defer func() {
		for _, w := range followers {
			w.turn <- turn{err: outcome}
		}
	}()

	err := db.commitToFile(leader.ctx, db.writer, func(tx *Tx) error {
		if !leader.alone && len(followers) == 0 { // if the transaction is run again, it keeps those that it has
			followers = g.claim()
		}
		if err := leader.work(tx); err != nil {
			return err
		}
		return runFollowers(tx, followers)
	})

	outcome = err
	if err != nil && len(followers) > 0 {
		outcome = errGroupFailed
	}
	return outcome
}

func (g *group) isQueueEmpty() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.waiting) == 0
}

func runFollowers(tx *Tx, followers []*write) error {
	for _, w := range followers {
		tx.caller = w.ctx
		if err := w.work(tx); err != nil {
			return err
		}
	}
	return nil
}

// claim takes the writes that can share the leader's commit from the front of the queue.
func (g *group) claim() []*write {
	g.mu.Lock()
	defer g.mu.Unlock()

	count := 0
	for count < len(g.waiting) && count < maxGroup-1 && !g.waiting[count].alone {
		count++
	}
	followers := slices.Clone(g.waiting[:count])
	g.waiting = slices.Delete(g.waiting, 0, count)
	return followers
}

// passLead makes the first write in the queue the leader, if there is one.
func (g *group) passLead() {
	g.mu.Lock()
	defer g.mu.Unlock()

	if len(g.waiting) == 0 {
		g.hasLeader = false
		return
	}
	next := g.waiting[0]
	g.waiting = slices.Delete(g.waiting, 0, 1)
	next.turn <- turn{lead: true}
}
