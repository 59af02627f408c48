package store

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
)

const (
	defaultReplyTTL   = 24 * time.Hour
	defaultReplyBytes = 256 << 20
	// No reply may take more than one part in this many of the cache.
	largestReplyShare = 10

	// A call waits for the cache no longer than shelfPatience. After a failure, calls go without it for shelfRest.
	shelfPatience = 3 * time.Second
	shelfRest     = 10 * time.Second
)

// ReplyCacheOptions configures [Store.ReplyCache]. A field that is zero or less has its default.
type ReplyCacheOptions struct {
	// TTL is how long a reply is used, from when the provider gave it. The default is 24 hours.
	TTL time.Duration
	// MaxBytes bounds the replies of all owners together, by default to 256 MiB. The oldest make room for new ones, and
	// a reply larger than a tenth of it is not kept.
	MaxBytes int64
}

// ReplyCache returns middleware that answers a call with the provider's earlier reply to an equal call of the same
// owner. The replies are kept in the store, and so are shared by processes. Its place among a client's middleware does
// not matter: all the others see a hit as a call that cost nothing. A request with NoReplyCache goes past it.
//
// A hit has Response.ReplyCacheHit, a message id of its own, no usage and a cost of zero. Only a whole reply that says
// something is kept. Images, hosted tools and attachments that the provider fetches are never cached. Equal calls that
// overlap each reach the provider.
//
// The owner is that of this view, the recorder's conversation, the server's key and the run, as far as the call has
// them. If they differ, the cache is not used. Deleting a conversation removes the replies that its calls gave or got.
//
// No request fails for the cache's sake. A failure of the store is logged with package slog, and a store that can only
// be read gives the replies that it has.
func (s *Store) ReplyCache(opts ReplyCacheOptions) agx.Middleware {
	if opts.TTL <= 0 {
		opts.TTL = defaultReplyTTL
	}
	if opts.MaxBytes <= 0 {
		opts.MaxBytes = defaultReplyBytes
	}
	shelf := &replyShelf{db: s.db(), opts: opts}
	offer := func(
		ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error),
	) (*agx.Response, error) {
		return next(replycache.Offer(s.claim(ctx), shelf, call.Request))
	}
	return agx.Middleware{Call: offer}
}

// claim tells the reply cache whose view this is, if it is anybody's.
func (s *Store) claim(ctx context.Context) context.Context {
	if !s.scope().Restricted {
		return ctx
	}
	return replycache.ClaimFor(ctx, s.scope().Owner)
}

// replyShelf implements replycache.Shelf.
type replyShelf struct {
	db   *storage.DB
	opts ReplyCacheOptions
	// failedAt is when the store last failed, or nil.
	failedAt atomic.Pointer[time.Time]
}

func (s *replyShelf) Get(ctx context.Context, key string) (reply jsonx.Value) {
	if s.isResting() {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, shelfPatience)
	defer cancel()
	err := s.db.Read(limited, func(tx *storage.Tx) error {
		reply = tx.CachedReply(key, s.opts.TTL)
		return nil
	})
	if ctx.Err() == nil {
		s.note(err)
	}
	return reply
}

func (s *replyShelf) Put(ctx context.Context, owner, key string, reply jsonx.Value) {
	if s.isResting() || int64(len(reply)) > s.opts.MaxBytes/largestReplyShare {
		return
	}
	if params := reply.Get("request_params"); params != nil {
		reply = reply.With("request_params", jsonx.Value(sent.Mask([]byte(params))))
	}
	row := storage.CachedReply{Key: key, Owner: owner, Body: reply, TTL: s.opts.TTL}
	s.write(ctx, func(tx *storage.Tx) { tx.CacheReply(row, s.opts.MaxBytes) })
}

func (s *replyShelf) Remove(ctx context.Context, key string) {
	s.write(ctx, func(tx *storage.Tx) { tx.UncacheReply(key) })
}

func (s *replyShelf) write(ctx context.Context, work func(*storage.Tx)) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shelfPatience)
	defer cancel()
	s.note(s.db.WriteExpendable(ctx, func(tx *storage.Tx) error {
		work(tx)
		return nil
	}))
}

func (s *replyShelf) note(err error) {
	if err == nil || errors.Is(err, storage.ErrReadOnly) {
		return
	}
	if !s.isResting() {
		slog.Warn("store: the reply cache failed, and is not used for a while", "error", err)
	}
	s.failedAt.Store(new(time.Now()))
}

func (s *replyShelf) isResting() bool {
	failedAt := s.failedAt.Load()
	return failedAt != nil && time.Since(*failedAt) < shelfRest
}

// sweepReplies removes all the cached replies that have expired.
func (s *Store) sweepReplies(ctx context.Context) error {
	for {
		var hasExpired bool
		err := s.db().Read(ctx, func(tx *storage.Tx) error {
			hasExpired = tx.HasExpiredReplies()
			return nil
		})
		if err != nil || !hasExpired {
			return err
		}
		err = s.db().WriteInBackground(ctx, func(tx *storage.Tx) error {
			tx.SweepReplies()
			return nil
		})
		if err != nil {
			return err
		}
	}
}
