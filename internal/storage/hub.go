package storage

import (
	"context"
	"strings"
	"sync"
	"time"
)

// channel is the PostgreSQL channel that carries news between processes.
const channel = "agx"

// MaxNews is the most that PostgreSQL carries in one notification, less room for the topic.
const MaxNews = 7000

// Hub passes short messages to the subscribers of a topic. Delivery is not
// promised: news only says when to look in the database, or is text for display.
type Hub struct {
	mu          sync.Mutex
	subscribers map[string]map[chan string]struct{}
	stop        context.CancelFunc
	stopped     chan struct{}
	closed      bool
}

// Subscribe returns a topic's news. A subscriber that falls behind misses some, and holds nobody up.
func (db *DB) Subscribe(topic string, buffer int) (news <-chan string, cancel func()) {
	h, c := &db.Hub, make(chan string, buffer)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscribers == nil {
		h.subscribers = map[string]map[chan string]struct{}{}
		if db.Listen != nil && !h.closed {
			var ctx context.Context
			ctx, h.stop = context.WithCancel(context.Background())
			h.stopped = make(chan struct{})
			go db.listen(ctx)
		}
	}
	if h.subscribers[topic] == nil {
		h.subscribers[topic] = map[chan string]struct{}{}
	}
	h.subscribers[topic][c] = struct{}{}
	return c, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if delete(h.subscribers[topic], c); len(h.subscribers[topic]) == 0 {
			delete(h.subscribers, topic)
		}
	}
}

func (db *DB) listen(ctx context.Context) {
	defer close(db.Hub.stopped)
	for ctx.Err() == nil {
		_ = db.Listen(ctx, channel, func(payload string) { // subscribers also poll, so a gap loses nothing
			topic, text, _ := strings.Cut(payload, " ")
			db.Hub.deliver(topic, text)
		})
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (h *Hub) deliver(topic, text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for c := range h.subscribers[topic] {
		select {
		case c <- text:
		default:
		}
	}
}

func (h *Hub) close() {
	h.mu.Lock()
	stop, stopped := h.stop, h.stopped
	h.closed = true
	h.mu.Unlock()
	if stop != nil {
		stop()
		<-stopped
	}
}

// Publish sends news now. On PostgreSQL it reaches every process.
func (db *DB) Publish(ctx context.Context, topic, text string) {
	if !db.Postgres {
		db.Hub.deliver(topic, text)
		return
	}
	_, _ = db.Writer.ExecContext(ctx, "SELECT pg_notify($1, $2)", channel, topic+" "+text) // delivery is not promised
}

// Announce sends empty news when the transaction commits.
func (tx *Tx) Announce(topic string) {
	if tx.Postgres {
		tx.Exec("SELECT pg_notify($1, $2)", channel, topic+" ")
	} else {
		tx.OnCommit(func() { tx.Hub.deliver(topic, "") })
	}
}
