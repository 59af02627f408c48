package storage

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A notification is a short text that is passed to the subscribers of a topic. It may be lost, so it only says when to
// look in the database, or is text for display, and subscribers also poll.
//
// On SQLite a notification goes straight to the hub, and so reaches the users of the same DB. On PostgreSQL it goes to
// the server, which sends it to the hub of every process, the sender's included. Behind a pooler in transaction mode a
// hub cannot listen, and then gets only its own DB's notifications, as on SQLite.

// ErrCannotListen says that the server's notifications cannot reach this process.
var ErrCannotListen = errors.New("notifications cannot be received")

// channel is the PostgreSQL channel that carries all topics. A payload is the topic, a space and the text.
const channel = "agx"

// MaxNotification bounds a notification's text, in bytes. It is PostgreSQL's limit, less room for the topic.
const MaxNotification = 7000

// reconnectPause is the wait before listening again, after the connection has failed.
const reconnectPause = time.Second

// Subscribe returns a topic's notifications until cancel is called. The channel is never closed. A subscriber whose
// buffer is full misses notifications, and holds nobody up. A topic has no spaces.
func (db *DB) Subscribe(topic string, buffer int) (notifications <-chan string, cancel func()) {
	subscriber := make(chan string, buffer)
	db.hub.add(topic, subscriber)
	return subscriber, func() { db.hub.remove(topic, subscriber) }
}

// Publish sends a notification at once. Delivery is not promised, so it reports no error.
func (db *DB) Publish(ctx context.Context, topic, text string) {
	if !db.hub.hearsServer() {
		db.hub.deliver(topic, text)
	}
	if db.postgres {
		_, _ = db.writer.connections.ExecContext(ctx, "SELECT pg_notify($1, $2)", channel, topic+" "+text)
	}
}

// Notify sends a notification with no text, if and when the transaction commits.
func (tx *Tx) Notify(topic string) {
	if !tx.db.hub.hearsServer() {
		tx.onCommit(func() { tx.db.hub.deliver(topic, "") })
	}
	if tx.db.postgres {
		tx.exec("SELECT pg_notify($1, $2)", channel, topic+" ")
	}
}

// hub holds the subscribers of one DB.
type hub struct {
	// listen is Postgres.Listen, and nil on SQLite.
	listen func(ctx context.Context, receive func(payload string)) error
	// cannotListen is set once listen has said so.
	cannotListen atomic.Bool

	mu          sync.Mutex
	subscribers map[string]map[chan string]struct{}
	closed      bool
	// stopListening is nil until the first subscriber comes, since listening takes a connection.
	stopListening context.CancelFunc
	listener      sync.WaitGroup
}

// hearsServer reports whether the DB's own notifications come back to it from a server.
func (h *hub) hearsServer() bool { return h.listen != nil && !h.cannotListen.Load() }

func (h *hub) add(topic string, subscriber chan string) {
	h.mu.Lock()
	defer h.mu.Unlock()

	if h.subscribers == nil {
		h.subscribers = map[string]map[chan string]struct{}{}
	}
	if h.subscribers[topic] == nil {
		h.subscribers[topic] = map[chan string]struct{}{}
	}
	h.subscribers[topic][subscriber] = struct{}{}

	if h.listen != nil && h.stopListening == nil && !h.closed {
		ctx, cancel := context.WithCancel(context.Background())
		h.stopListening = cancel
		h.listener.Go(func() { h.keepListening(ctx) })
	}
}

func (h *hub) remove(topic string, subscriber chan string) {
	h.mu.Lock()
	defer h.mu.Unlock()

	delete(h.subscribers[topic], subscriber)
	if len(h.subscribers[topic]) == 0 {
		delete(h.subscribers, topic)
	}
}

// keepListening delivers the server's notifications until ctx ends.
func (h *hub) keepListening(ctx context.Context) {
	receive := func(payload string) {
		topic, text, _ := strings.Cut(payload, " ")
		h.deliver(topic, text)
	}
	for {
		err := h.listen(ctx, receive) // subscribers also poll, so a gap loses nothing
		if errors.Is(err, ErrCannotListen) {
			h.cannotListen.Store(true)
			return
		}
		if err := sleep(ctx, reconnectPause); err != nil {
			return
		}
	}
}

func (h *hub) deliver(topic, text string) {
	h.mu.Lock()
	defer h.mu.Unlock()

	for subscriber := range h.subscribers[topic] {
		select {
		case subscriber <- text:
		default:
		}
	}
}

// close stops the listener, and waits for it.
func (h *hub) close() {
	h.mu.Lock()
	h.closed = true
	if h.stopListening != nil {
		h.stopListening()
	}
	h.mu.Unlock()

	h.listener.Wait()
}
