package httpapi

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/caller"
	"github.com/agx-framework/agx/internal/textx"
)

// Exchange is one HTTP request in flight, with its caller and what it holds of the server's limits. It must not be used
// once its route's function has returned.
type Exchange struct {
	// Front is the state that it shares with the server's other requests.
	Front *Front
	// W is for setting headers. The reply is sent with the Exchange's methods, which note its status and drop a client
	// that stalls.
	W http.ResponseWriter
	// R is the request. Its body is read with the Exchange's methods, which hold it to the limits.
	R *http.Request
	// Ctx is the context of R, with the caller's trace and the id of the caller's key. Under an idempotency key it goes
	// on when the caller hangs up: see [Exchange.CallerCtx].
	Ctx context.Context
	// Key says who is calling and what they may do. It is nil on a public route, and for a caller who was not
	// recognised. It must not be changed.
	Key *access.Key
	// Earlier is nil, unless the request repeats one with the same idempotency key. The route must then answer from it,
	// and not do the work again.
	Earlier *Earlier
	// ReplyID is for a route that gives its replies ids of its own. It is stored with an outcome that is a model's reply
	// or a run, and is that of the first request on a repeat.
	ReplyID string

	route *Route
	// status is that of the reply, and 0 until the reply has begun.
	status int
	// failure is the error that the client was sent, or nil.
	failure *agx.Error

	// slot and memory are its shares of the limits, and bodyBytes is how much of the body has been read.
	slot, memory share
	bodyBytes    int64
	// unparsed is the body, if it has been read and its route has yet to take it.
	unparsed *payload
	// claim is nil unless this is the first request with an idempotency key.
	claim *claim
	// storesNothing says that the route's client has no recorder.
	storesNothing bool
}

// Handler puts the steps that every route shares around one of them. Each request is logged and counted under the
// route's pattern, whichever mux it came through.
func (f *Front) Handler(rt Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		x := &Exchange{Front: f, W: w, R: r, Ctx: contextOf(r), route: &rt}
		x.slot = share{of: f.Slots, urgent: rt.Urgent}
		x.memory = share{of: f.Memory, urgent: rt.Urgent}
		defer x.releaseLimits()

		if err := x.serve(&rt); err != nil {
			x.replyError(err)
		}
		x.record(&rt, time.Since(start))
	}
}

// serve makes the checks, and calls the route's function if they pass. It returns a panic as an error.
func (x *Exchange) serve(rt *Route) (err error) {
	defer RecoverInto(&err)

	x.W.Header().Set("X-Content-Type-Options", "nosniff")
	x.W.Header().Set("Cache-Control", "no-store")
	if x.R.ContentLength != 0 {
		// This cannot wait for the first read: net/http also waits for a body that nothing reads, as a refused caller's.
		x.setReadDeadline(time.Now().Add(stallTimeout))
	}

	if err := x.checkSite(rt); err != nil {
		return err
	}
	if rt.Needs != Public {
		if err := x.admit(rt); err != nil {
			return err
		}
	}
	if err := x.checkQuery(rt); err != nil {
		return err
	}
	if rt.sharesKeyStep() && x.IdempotencyKey() != "" {
		return x.serveOnce(rt)
	}
	return rt.Serve(x)
}

// admit decides whether a request may use a route that is not public, and sets its key.
func (x *Exchange) admit(rt *Route) error {
	key, err := x.authenticate()
	if err != nil {
		return err
	}
	x.Key = key
	if err := x.takeSlot(key.Owner); err != nil {
		return err
	}
	if rt.Needs != AnyKey && !key.Has(rt.Needs) {
		return Forbidden("this API key lacks the scope " + rt.Needs)
	}
	x.Ctx = access.WithTeams(access.WithKey(x.Ctx, key), key)
	x.Ctx = caller.With(x.Ctx, caller.Caller{Owner: key.Owner, Allows: key.AllowsThrough})

	if rt.isRated() {
		if err := access.CheckRate(x.Ctx, x.Front.DB, key); err != nil {
			return x.FromStore(err)
		}
	}
	return nil
}

// record counts and logs a request that has been answered.
func (x *Exchange) record(rt *Route, took time.Duration) {
	status := cmp.Or(x.status, http.StatusOK)
	x.Front.CountRequest(rt.Pattern, status, took)

	level := slog.LevelDebug
	if status >= http.StatusBadRequest || x.failure != nil {
		level = slog.LevelInfo
	}
	keyID := ""
	if x.Key != nil {
		keyID = x.Key.ID
	}
	// It is the route's pattern that is logged, since a path or a query may hold private words.
	attributes := []slog.Attr{
		slog.String("route", rt.Pattern),
		slog.Int("status", status),
		slog.Duration("took", took),
		slog.String("key", keyID),
	}
	if e := x.failure; e != nil { // its message may quote the request
		const longestName = 100
		attributes = append(attributes,
			slog.String("provider", e.Provider),
			slog.String("model", textx.Excerpt(e.Model, longestName)),
			slog.String("kind", string(e.Kind)),
		)
	}
	x.Front.Logger.LogAttrs(x.Ctx, level, "request", attributes...)
}

// NoteFailure has the request's line in the log name an error's provider, model and kind. It is for an error that a
// route sends within a stream, since one that it returns is noted anyway.
func (x *Exchange) NoteFailure(e *agx.Error) { x.failure = e }
