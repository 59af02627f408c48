package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

// transferTimeout is how long a client may leave a body, or a reply, stuck.
const transferTimeout = 30 * time.Second

// exchange is one HTTP request with its caller.
type exchange struct {
	server *Server
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	key    *access.Key
	status int
	// read is the share of the server's budget for bodies that this one holds.
	read int64
}

func (s *Server) handler(rt route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start, x := time.Now(), &exchange{server: s, w: w, r: r, ctx: r.Context()}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		defer func() { s.buffered.Add(-x.read) }()
		if r.ContentLength != 0 { // net/http waits for a body that no route reads, a refused caller's too
			_ = http.NewResponseController(w).SetReadDeadline(start.Add(transferTimeout)) // not every writer has deadlines
		}
		err := x.checkSite(rt)
		if err == nil && rt.needs != public {
			defer s.inFlight.Add(-1)
			err = x.admit(rt, s.inFlight.Add(1))
		}
		if err == nil {
			err = rt.serve(x)
		}
		if err != nil {
			x.fail(err)
		}
		status, level := cmp.Or(x.status, http.StatusOK), slog.LevelDebug
		if s.metrics.countRequest(rt.pattern, status, time.Since(start)); status >= 400 {
			level = slog.LevelInfo
		}
		// The route's pattern is logged, since a path or a query may hold private words.
		s.opts.Logger.LogAttrs(x.ctx, level, "request", slog.String("route", rt.pattern), slog.Int("status", status),
			slog.Duration("took", time.Since(start)), slog.String("key", cmp.Or(x.key, &access.Key{}).ID))
	}
}

func (x *exchange) isAdmin() bool { return x.key.Has(access.ScopeAdmin) }

// store and runner see what the caller may.
func (x *exchange) store() *store.Store {
	if x.isAdmin() {
		return x.server.opts.Store
	}
	return x.server.opts.Store.As(x.key.Owner)
}

func (x *exchange) runner() *agent.Runner {
	if x.isAdmin() {
		return x.server.opts.Runner
	}
	return x.server.opts.Runner.As(x.key.Owner)
}

func (x *exchange) id() string { return x.r.PathValue("id") }

// write sends a whole reply.
func (x *exchange) write(status int, contentType string, body []byte) {
	x.status = status
	x.w.Header().Set("Content-Type", contentType)
	x.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.w.WriteHeader(status)
	_ = x.transfer(body) // there is nobody else to tell
}

func (x *exchange) writeNothing() {
	x.status = http.StatusNoContent
	x.w.WriteHeader(x.status)
}

// transfer writes in pieces, each with its own deadline, so that a slow client is not taken for a stuck one.
func (x *exchange) transfer(data []byte) error {
	for piece := range slices.Chunk(data, 256<<10) {
		_ = http.NewResponseController(x.w).SetWriteDeadline(time.Now().Add(transferTimeout)) // not every writer has deadlines
		if _, err := x.w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func reply[T any](x *exchange, status int, value T, err error) error {
	if err != nil {
		return err
	}
	body, err := jsonx.Marshal(value)
	if err == nil {
		x.write(status, "application/json", append(body, '\n'))
	}
	return err
}

// Read reads the request's body within the limits on its size, on all bodies, and on silence.
func (x *exchange) Read(p []byte) (int, error) {
	limit, control := int64(x.server.opts.MaxBodyBytes), http.NewResponseController(x.w)
	_ = control.SetReadDeadline(time.Now().Add(transferTimeout)) // not every writer has deadlines
	n, err := 0, error(nil)
	if x.r.ContentLength <= limit {
		n, err = x.r.Body.Read(p)
	}
	if errors.Is(err, io.EOF) {
		_ = control.SetReadDeadline(time.Time{})
	}
	switch x.read += int64(n); {
	case x.server.buffered.Add(int64(n)) > max(4*limit, 64<<20):
		return 0, tooBusy("the server is holding too many large requests")
	case x.read > limit || x.r.ContentLength > limit:
		return 0, &agx.Error{Kind: agx.KindInvalidInput, Code: codeTooLarge, Message: "the body is larger than the limit of " + textx.Size(int(limit))}
	}
	return n, err
}

// decode reads an optional JSON body, and refuses unknown keys.
func decode[T any](body io.Reader, into *T) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return readFailure(err)
	}
	if data = textx.DocumentToUTF8(data); textx.Blank(string(data[:min(len(data), 64)])) && len(data) <= 64 {
		return nil
	}
	if depth, values := jsonx.Value(data).Measure(); depth > 256 || values > 100_000 {
		return invalid("", "the body is nested more than 256 deep, or has more than 100,000 values")
	}
	if err := jsonx.UnmarshalStrict(data, into); err != nil {
		fault := jsonx.Explain(err)
		return invalid(fault.Path, "%s (%s)", fault.Problem, textx.Position(data, fault.Offset))
	}
	return nil
}

func readFailure(err error) error {
	if reported, ok := errors.AsType[*agx.Error](err); ok {
		return reported
	}
	return invalid("", "reading the body: %v", err)
}

// query reads the URL's parameters, and keeps the first fault.
type query struct {
	x   *exchange
	err error
}

func (q *query) text(name string) string { return strings.TrimSpace(q.x.r.URL.Query().Get(name)) }

func (q *query) count(name string) int {
	n, err := strconv.Atoi(cmp.Or(q.text(name), "0"))
	if (err != nil || n < 0) && q.err == nil {
		q.err = invalid(name, "expected a whole number that is not negative")
	}
	return n
}

func (q *query) time(name string) time.Time {
	for _, layout := range [...]string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, q.text(name)); err == nil {
			return at
		}
	}
	if q.text(name) != "" && q.err == nil {
		q.err = invalid(name, "expected a day such as 2026-12-01, or an RFC 3339 time")
	}
	return time.Time{}
}
