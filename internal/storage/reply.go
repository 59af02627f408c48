package storage

import (
	"context"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Cached replies are laid end to end, as on a tape: each row says at which byte it begins and ends. All that begin too
// far behind the newest are dropped. That bounds their size with no sum over the table, and no write for a hit.

const (
	// replyOverhead is about what a row and its indexes take beside the body.
	replyOverhead = 256
	// sweptPerReply is how many expired replies a new one removes, so that they go faster than they come.
	sweptPerReply = 256
)

// CachedReply is a row of the reply cache.
type CachedReply struct {
	// Key is a digest of the request and of its owner.
	Key, Owner string
	Body       jsonx.Value
	TTL        time.Duration
}

// CachedReply returns the body under a key, or nil if there is none that has not expired and is younger than maxAge.
func (tx *Tx) CachedReply(key string, maxAge time.Duration) jsonx.Value {
	const statement = "SELECT body FROM agx_replies WHERE id = $1 AND expires_at > $2 AND created_at > $3"
	now := Now()
	var body []byte
	tx.query(statement, key, now, now-maxAge.Microseconds()).row(&body)
	return body
}

// CacheReply stores a reply in place of any with its key, and drops the oldest so that all fit in maxBytes.
func (tx *Tx) CacheReply(reply CachedReply, maxBytes int64) {
	tx.takeTurns(replyLock) // or two would begin at the same byte
	tx.UncacheReply(reply.Key)

	var begins int64
	tx.query("SELECT ends FROM agx_replies ORDER BY begins DESC LIMIT 1").row(&begins)
	ends := begins + int64(len(reply.Body)) + replyOverhead
	now := Now()
	const insert = `INSERT INTO agx_replies (id, owner, created_at, expires_at, begins, ends, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7)`
	tx.exec(insert, reply.Key, Clean(reply.Owner), now, now+reply.TTL.Microseconds(), begins, ends, []byte(reply.Body))

	tx.exec("DELETE FROM agx_replies WHERE begins < $1", ends-maxBytes)
	tx.SweepReplies()
}

// UncacheReply removes the reply under a key, if there is one.
func (tx *Tx) UncacheReply(key string) { tx.exec("DELETE FROM agx_replies WHERE id = $1", key) }

// SweepReplies removes some of the replies that have expired, whoever owns them.
func (tx *Tx) SweepReplies() {
	const expired = "SELECT id FROM agx_replies WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2"
	tx.exec("DELETE FROM agx_replies WHERE id IN ("+expired+")", Now(), sweptPerReply)
}

// HasExpiredReplies reports whether [Tx.SweepReplies] has anything to do.
func (tx *Tx) HasExpiredReplies() bool {
	return tx.query("SELECT 1 FROM agx_replies WHERE expires_at <= $1 LIMIT 1", Now()).exists()
}

// uncacheRepliesOf removes the replies that a conversation's calls gave or got. An imported call may name any key,
// hence the owner.
func (tx *Tx) uncacheRepliesOf(c *Conversation) {
	const statement = `DELETE FROM agx_replies
		WHERE owner = $2 AND id IN (SELECT reply FROM agx_calls WHERE conversation = $1 AND reply IS NOT NULL)`
	tx.exec(statement, c.Seq, c.Owner)
}

// uncacheReplyOf removes the reply that a call gave or got, if there is one.
func (tx *Tx) uncacheReplyOf(owner string, call Call) {
	if call.Reply != "" {
		tx.exec("DELETE FROM agx_replies WHERE owner = $1 AND id = $2", Clean(owner), Clean(call.Reply))
	}
}

// WriteExpendable is [DB.Write] for something that may be lost. On SQLite it does not wait for the disk, and its
// failure does not count against the store's health.
func (db *DB) WriteExpendable(ctx context.Context, work func(*Tx) error) error {
	if db.postgres || db.refusal != nil {
		return db.write(ctx, work)
	}
	return db.group.write(db, write{ctx: ctx, work: work, unflushed: true})
}
