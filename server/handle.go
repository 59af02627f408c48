package server

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/agx-framework/agx/internal/access"
)

// httpRequest is one HTTP request in flight, with its caller and what it holds of the server's limits.
type httpRequest struct {
	server *Server
	w      http.ResponseWriter
	r      *http.Request
	// ctx is the context of r with the caller's trace, to which admit adds the id of the caller's key.
	ctx context.Context
	// key says who is calling and what they may do. It is nil on a public route.
	key *access.Key
	// status is that of the reply, and 0 until the reply has begun.
	status int

	// slot and memory are its shares of the limits, and bodyBytes is how much of the body has been read.
	slot, memory share
	bodyBytes    int64
	// unparsed is the body, if it has been read and its route has yet to take it.
	unparsed *payload
	// claim is nil unless this is the first request with an idempotency key.
	claim *claim
}

// id returns the {id} in the route's path, or "" if it has none.
func (h *httpRequest) id() string { return h.r.PathValue("id") }

// handler puts the steps that every route shares around one of them.
func (s *Server) handler(rt route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		h := &httpRequest{server: s, w: w, r: r, ctx: contextOf(r)}
		h.slot = share{of: s.slots, urgent: rt.urgent}
		h.memory = share{of: s.memory, urgent: rt.urgent}
		defer h.releaseLimits()

		if err := h.serve(&rt); err != nil {
			h.replyError(err)
		}
		h.record(&rt, time.Since(start))
	}
}

// serve makes the checks, and calls the route's function if they pass. It returns a panic as an error.
func (h *httpRequest) serve(rt *route) (err error) {
	defer recoverInto(&err)

	h.w.Header().Set("X-Content-Type-Options", "nosniff")
	h.w.Header().Set("Cache-Control", "no-store")
	if h.r.ContentLength != 0 {
		// This cannot wait for the first read: net/http also waits for a body that nothing reads, as a refused caller's.
		h.setReadDeadline(time.Now().Add(stallTimeout))
	}

	if err := h.checkSite(rt); err != nil {
		return err
	}
	if rt.needs != public {
		if err := h.admit(rt); err != nil {
			return err
		}
	}
	if err := h.checkQuery(rt); err != nil {
		return err
	}
	if rt.sharesKeyStep() && h.idempotencyKey() != "" {
		return h.serveOnce(rt)
	}
	return rt.serve(h)
}

// admit decides whether a request may use a route that is not public, and sets its key.
func (h *httpRequest) admit(rt *route) error {
	key, err := h.authenticate()
	if err != nil {
		return err
	}
	h.key = key
	if err := h.takeSlot(key.Owner); err != nil {
		return err
	}
	if rt.needs != anyKey && !key.Has(rt.needs) {
		return forbidden("this API key lacks the scope " + rt.needs)
	}
	h.ctx = access.WithTeams(access.WithKeyID(h.ctx, key.ID), key)

	if rt.isRated() {
		if err := access.CheckRate(h.ctx, h.server.db, key); err != nil {
			return h.fromStore(err)
		}
	}
	return nil
}

// record counts and logs a request that has been answered.
func (h *httpRequest) record(rt *route, took time.Duration) {
	status := cmp.Or(h.status, http.StatusOK)
	h.server.metrics.countRequest(rt.pattern, status, took)

	level := slog.LevelDebug
	if status >= http.StatusBadRequest {
		level = slog.LevelInfo
	}
	keyID := ""
	if h.key != nil {
		keyID = h.key.ID
	}
	// It is the route's pattern that is logged, since a path or a query may hold private words.
	h.server.opts.Logger.LogAttrs(h.ctx, level, "request",
		slog.String("route", rt.pattern),
		slog.Int("status", status),
		slog.Duration("took", took),
		slog.String("key", keyID),
	)
}
