package storage

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// PostgreSQL has one lock for all the transactions that notify, which each holds until its commit is flushed. So they
// cannot share a flush. Notifications that come with every commit are therefore sent afterwards, many at a time.
const (
	// notifyPause is the least time between two such statements.
	notifyPause = 10 * time.Millisecond
	// notifyTimeout bounds one. Subscribers also poll, so a notification that is later than this is of no use.
	notifyTimeout = time.Second
)

// NotifySoon is [Tx.Notify] for a topic that is notified often. On PostgreSQL the notification follows the commit by a
// moment, and may stand for several. It is lost if the process dies first.
func (tx *Tx) NotifySoon(topic string) {
	db := tx.db
	tx.onCommit(func() { db.notifySoon(topic) })
}

func (db *DB) notifySoon(topic string) {
	if !db.hub.hearsServer() {
		db.hub.deliver(topic, "")
	}
	if db.postgres {
		db.notifier.add(db, topic)
	}
}

// notifier holds the notifications that have yet to be sent. A goroutine sends them for as long as there are any.
type notifier struct {
	mu sync.Mutex
	// payloads is nil unless that goroutine is running.
	payloads map[string]struct{}
	closed   bool
	sender   sync.WaitGroup
}

func (n *notifier) add(db *DB, topic string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return
	}
	if n.payloads == nil {
		n.payloads = map[string]struct{}{}
		n.sender.Go(func() { n.keepSending(db) })
	}
	n.payloads[topic+" "] = struct{}{}
}

func (n *notifier) keepSending(db *DB) {
	const statement = "SELECT pg_notify($1, payload) FROM unnest($2::text[]) payload"
	for {
		payloads := n.take()
		if len(payloads) == 0 {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
		_, _ = db.writer.connections.ExecContext(ctx, statement, channel, payloads) // delivery is not promised
		cancel()
		time.Sleep(notifyPause)
	}
}

// take returns what is to be sent. If there is nothing, it notes that the goroutine is about to end.
func (n *notifier) take() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	payloads := slices.Collect(maps.Keys(n.payloads))
	clear(n.payloads)
	if len(payloads) == 0 {
		n.payloads = nil
	}
	return payloads
}

// close waits until what it has is sent.
func (n *notifier) close() {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	n.sender.Wait()
}
