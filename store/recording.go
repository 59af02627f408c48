package store

import (
	"context"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/dryrun"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/recall"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
)

// A reply waits for an outage of the database to end until that has lasted this long. A server is given the time to
// restart or fail over. Least is spent on a caller who has left.
var (
	serverPatience = 45 * time.Second
	filePatience   = 10 * time.Second
	leftPatience   = 3 * time.Second
)

// recording gathers the calls of one request, and stores them when the request ends.
//
// Middleware may make calls at the same time, and may return without waiting for them all, as it does when it hedges.
// A call that ends late was paid for like any other, so it is then stored in a write of its own.
type recording struct {
	store *Store

	// mu is held while writing too, so that a late call waits to learn where its request was stored.
	mu sync.Mutex
	// turn gathers the request's calls, until it has ended.
	turn  *turn
	ended bool
	// saved says where late calls go. Unless the turn was stored, it has only a place.
	saved savedTurn
}

// place says where in the store a request's reply is, or would have been.
type place struct {
	// conversation is an id, or empty while the request has no conversation.
	conversation string
	position     int
}

func newRecording(ctx context.Context, s *Store, req *agx.Request, earlier history) *recording {
	return &recording{
		store: s,
		turn: &turn{
			scope:   s.scope(),
			owner:   earlier.owner,
			request: req,
			marked:  recall.Of(ctx, s.db(), s.scope(), req),
			history: earlier.messages,
		},
		saved: savedTurn{place: place{conversation: req.Conversation, position: len(earlier.messages)}},
	}
}

// add takes a call that has ended, and the request that it was made for.
func (r *recording) add(ctx context.Context, req *agx.Request, call Call) {
	if call.Response != nil { // the original goes on through the client, and may be changed while this is being saved
		call.Response = new(*call.Response)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn.log.Add(ctx, req, call.ID, call.Error)
	if !r.ended {
		r.turn.calls = append(r.turn.calls, call)
		return
	}
	if err := r.saveLate(ctx, call); err != nil { // the request has returned, so there is nobody to tell
		r.keepSpend(call)
	}
}

// finish stores the request, whose response is nil if it failed. It returns the response that the caller is to get.
func (r *recording) finish(ctx context.Context, res *agx.Response) (*agx.Response, error) {
	r.mu.Lock()
	defer r.mu.Unlock()

	turn := r.turn
	r.ended = true
	if len(turn.calls) == 0 && !isMiddlewaresTurn(ctx, res) {
		return res, nil
	}

	turn.encode()
	var saved savedTurn
	newID := ids.Ordered()
	err := r.write(ctx, func(tx *storage.Tx) (err error) {
		if !turn.isSaved(tx, saved) {
			saved, err = turn.save(tx, newID, res)
		}
		return err
	})
	if err != nil {
		r.keepSpend(turn.calls...)
		return nil, err
	}
	r.saved = saved
	return saved.response, nil
}

// finishAfterPanic stores the calls of a request that never returned, since they were paid for all the same.
func (r *recording) finishAfterPanic(ctx context.Context) {
	if !r.ended { // only this goroutine sets it
		_, _ = r.finish(ctx, nil) // if it fails, their spend is still kept
	}
}

// isMiddlewaresTurn reports whether a response that took no call, as from a cache, is a turn of a conversation.
// If that were not stored, the next request would be sent without it.
func isMiddlewaresTurn(ctx context.Context, res *agx.Response) bool {
	return res != nil && res.Type != agx.TypeEmbedding && len(res.Messages) > 0 && !dryrun.Is(ctx)
}

// saveLate adds a call to its request's conversation, and leaves the rest of that as it is. If the conversation has
// been deleted, it fails. If the request stored none, the call gets one with no messages.
func (r *recording) saveLate(ctx context.Context, call Call) error {
	call.Position = r.saved.place.position
	request := r.turn.log.Record(call.ID, r.lateOutline())
	if r.saved.place.conversation == "" {
		return r.saveInNewConversation(ctx, call, request)
	}
	return r.write(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(r.store.scope(), r.saved.place.conversation)
		if err != nil || call.isStored(tx) {
			return err
		}
		return call.insert(tx, c, request)
	})
}

// lateOutline returns the request's outline for a late call, which may refer only to what has been stored.
func (r *recording) lateOutline() sent.Outline {
	if r.saved.updated != 0 {
		return r.saved.outline
	}
	r.turn.encode()
	return r.turn.outline.WithConversation(0, len(r.turn.history)).WithMessages(r.turn.messages())
}

func (r *recording) saveInNewConversation(ctx context.Context, call Call, request jsonx.Value) error {
	id := ids.Ordered()
	err := r.write(ctx, func(tx *storage.Tx) error {
		if call.isStored(tx) {
			return nil
		}
		c := storage.NewConversation(id, r.store.scope().Owner)
		c.Model = call.Model
		c.Status = string(call.Status)
		tx.SaveConversation(c, nil)
		return call.insert(tx, c, request)
	})
	if err != nil {
		return err
	}
	r.saved.place.conversation = id
	return nil
}

// write runs a transaction even if ctx has ended, since a call that was cancelled has a cost too.
func (r *recording) write(ctx context.Context, work func(*storage.Tx) error) error {
	db := r.store.db()
	patience := func() time.Duration {
		switch {
		case ctx.Err() != nil:
			return leftPatience
		case db.IsServer():
			return serverPatience
		}
		return filePatience
	}
	if r.turn.marked != nil { // a gateway's client has the whole history itself, and sends it again
		return db.WritePatientlyUnflushed(ctx, patience, work)
	}
	return db.WritePatiently(ctx, patience, work)
}

// keepSpend puts calls that could not be stored in the ledger, as soon as that is possible.
func (r *recording) keepSpend(calls ...Call) {
	var rows []storage.Call
	for _, call := range calls {
		rows = append(rows, call.spend())
	}
	r.store.db().KeepSpend(r.turn.owner, rows)
}
