// Package server serves AGX over HTTP: requests, conversations, runs and usage
// under /api/v1/, and a web viewer at /.
//
// Until the store has an API key, the handler answers the local machine only.
// Once it has one, every route with data needs a key.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Options configures a Server. Client and Store are needed.
type Options struct {
	// Client needs no recorder: the server records, for each owner.
	Client *agx.Client
	Store  *store.Store
	// Runner holds the teams that can be started, on the same store. Package worker carries their runs out.
	Runner *agent.Runner
	// Catalog is what the route models lists. Nil is the built-in one.
	Catalog *catalog.Catalog

	// Owner replaces API keys with the program's own sign-in. The owner that it
	// returns may call and approve; an error, whose text the client sees, or an
	// empty owner refuses the request.
	Owner func(*http.Request) (string, error)
	// Hosts lists the host names to accept on loopback beside localhost, as behind a proxy. "*" is any.
	// A request under such a name always needs a key.
	Hosts []string
	// Origins lists the other sites whose pages may call the API, as in https://app.example.com.
	Origins []string
	// ProviderOptions lists the keys that a request may set there, as "top_k" or "claude.top_k".
	ProviderOptions []string

	// MaxBodyBytes defaults to the client's limit on a request. All bodies together may take four times as much.
	MaxBodyBytes int
	// MaxConcurrent bounds the API requests in progress, streams too. The default is 10,000.
	MaxConcurrent int
	// Heartbeat is the longest silence on a stream. The default is 15 seconds.
	Heartbeat time.Duration
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Server is an http.Handler.
type Server struct {
	opts    Options
	db      *storage.DB
	client  *agx.Client
	guard   agx.Middleware
	mux     *http.ServeMux
	metrics *metrics

	hasKeys            atomic.Bool
	rates              sync.Map // key id to *rate.Limiter
	inFlight, buffered atomic.Int64
	draining           context.Context
	drain              func()
	warnOfBuffering    func()
}

// New returns a Server.
func New(opts Options) (*Server, error) {
	if opts.Client == nil || opts.Store == nil {
		return nil, errors.New("a server needs a client and a store")
	}
	if opts.MaxBodyBytes < 0 || opts.MaxConcurrent < 0 || opts.Heartbeat < 0 {
		return nil, errors.New("a server's limits cannot be negative")
	}
	for _, origin := range opts.Origins {
		if site, err := url.Parse(origin); err != nil || site.Host == "" || strings.Contains(origin, "*") || len(site.Path) > 1 {
			return nil, fmt.Errorf("the origin %q would match no page; write it as in https://app.example.com", origin)
		}
	}
	if opts.Runner == nil {
		opts.Runner, _ = agent.NewRunner(agent.Options{Store: opts.Store}) // a store is all that it needs
	}
	opts.MaxBodyBytes = cmp.Or(opts.MaxBodyBytes, opts.Client.Limits().RequestBytes, 128<<20)
	opts.MaxConcurrent, opts.Heartbeat = cmp.Or(opts.MaxConcurrent, 10_000), cmp.Or(opts.Heartbeat, 15*time.Second)
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	s := &Server{opts: opts, db: storage.Of(opts.Store), mux: http.NewServeMux()}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.warnOfBuffering = sync.OnceFunc(func() {
		opts.Logger.Warn("events are held back: a middleware's ResponseWriter has neither Flush nor Unwrap")
	})
	s.guard, s.metrics = access.Guard(s.db), newMetrics(s)
	s.client = opts.Client.With(store.Observe(s.metrics.countCall))
	for _, r := range s.routes() {
		s.mux.Handle(r.pattern, s.handler(r))
	}
	s.mux.Handle("/", s.handler(route{"other", public, s.fallback}))
	return s, nil
}

// Drain makes /readyz fail and ends the streams of runs, whose readers can go on
// from another server. Call it before http.Server.Shutdown.
func (s *Server) Drain() { s.drain() }

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/") { // http.StripPrefix took the slash too
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = "/"+r.URL.Path, ""
	}
	if path.Clean(r.URL.Path) != r.URL.Path { // the mux would redirect, to a place outside any prefix
		s.handler(route{"other", public, noSuchRoute})(w, r)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// What a route needs, beside the scopes of package access.
const (
	public = "public"
	anyKey = "any"
)

// cancelRoute is outside the rate limit: a caller must always be able to stop spending.
const cancelRoute = "POST /api/v1/runs/{id}/cancel"

type route struct {
	pattern, needs string
	serve          func(*exchange) error
}

func (s *Server) routes() []route {
	return []route{
		{"POST /api/v1/requests", access.ScopeCall, s.sendRequest},
		{"POST /api/v1/requests/preview", access.ScopeCall, s.previewRequest},
		{"GET /api/v1/conversations", anyKey, s.listConversations},
		{"GET /api/v1/conversations/{id}", anyKey, s.readConversation},
		{"DELETE /api/v1/conversations/{id}", access.ScopeCall, s.deleteConversation},
		{"POST /api/v1/conversations/{id}/messages", access.ScopeCall, s.sendRequest},
		{"POST /api/v1/conversations/{id}/fork", access.ScopeCall, s.forkConversation},
		{"GET /api/v1/conversations/{id}/media/{place}", anyKey, s.readMedia},
		{"POST /api/v1/runs", access.ScopeCall, s.startRun},
		{"GET /api/v1/runs", anyKey, s.listRuns},
		{"GET /api/v1/runs/{id}", anyKey, s.readRun},
		{"GET /api/v1/runs/{id}/events", anyKey, s.followRun},
		{cancelRoute, access.ScopeCall, s.cancelRun},
		{"POST /api/v1/runs/{id}/resume", access.ScopeCall, s.resumeRun},
		{"POST /api/v1/runs/{id}/approve", access.ScopeApprove, s.approveCall},
		{"POST /api/v1/runs/{id}/deny", access.ScopeApprove, s.denyCall},
		{"POST /api/v1/runs/{id}/settle", access.ScopeApprove, s.settleCall},
		{"GET /api/v1/teams", anyKey, s.listTeams},
		{"GET /api/v1/usage", anyKey, s.reportUsage},
		{"GET /api/v1/models", anyKey, s.listModels},
		{"GET /api/v1/me", anyKey, s.describeCaller},
		{"GET /metrics", access.ScopeAdmin, s.metrics.serve},
		{"GET /healthz", public, s.reportHealth},
		{"GET /readyz", public, s.reportReadiness},
		{"GET /openapi.json", public, s.serveOpenAPI},
	}
}
