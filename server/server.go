package server

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Server is the [http.Handler] of the API and the viewer. Make one with [New]. It is safe for concurrent use.
//
// It does not listen, and starts nothing that outlives a request, so there is nothing to close. Several, in one
// process or in many, may share a store.
type Server struct {
	opts Options
	db   *storage.DB
	// client is that of the options, with the metrics counting its calls.
	client *agx.Client
	// guard holds each call to a provider to the model list and the spend cap of the caller's key.
	guard   agx.Middleware
	mux     *http.ServeMux
	metrics *metrics

	// hasKeys is set once the store is seen to have had an API key.
	hasKeys atomic.Bool
	// ownerOfSecret maps the SHA-256 of each secret that was good when it was last sent to its key's owner.
	ownerOfSecret sync.Map

	// The state of the limits, which limits.go explains.
	line          chan struct{}
	slots, memory resource
	// parsing has a place for each text that is being read as Markdown.
	parsing chan struct{}
	// readiness lets the probes that overlap share one check of the store.
	readiness singleflight.Group

	// draining ends when Drain is called.
	draining      context.Context
	startDraining context.CancelFunc
	// warnOfBuffering logs only the first time that it is called.
	warnOfBuffering func()
}

// New returns a Server. It fails if the options have no client or no store, a negative limit, or an origin that no
// page could have. It does not query the store.
func New(opts Options) (*Server, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	opts.setDefaults()

	s := &Server{opts: opts, db: storage.Of(opts.Store), mux: http.NewServeMux()}
	s.line = newLine(&opts)
	s.slots = newSlots(&opts)
	s.memory = newMemory(&opts)
	s.parsing = make(chan struct{}, parsesAtOnce)
	s.guard = access.Guard(s.db)
	s.metrics = newMetrics(s)
	s.client = opts.Client.With(store.Observe(s.metrics.countCall))
	s.draining, s.startDraining = context.WithCancel(context.Background())
	s.warnOfBuffering = sync.OnceFunc(func() {
		opts.Logger.Warn("events are held back: a middleware's ResponseWriter has neither Flush nor Unwrap")
	})

	for _, rt := range slices.Concat(s.routes(), s.viewerRoutes()) {
		s.mux.Handle(rt.pattern, s.handler(rt))
	}
	s.mux.Handle(catchAll, s.handler(otherRoute(s.serveUnrouted)))
	return s, nil
}

// Drain begins a shutdown. It makes /readyz fail, so that a load balancer sends no more, and ends the streams of runs,
// whose readers can go on from another server. Every other request is still served. One whose context is cancelled from
// now on gets status 503, and is told that it may be sent again.
//
// Call it before [http.Server.Shutdown], which would otherwise wait for those streams, perhaps for days. It returns at
// once, may be called again, and cannot be undone.
func (s *Server) Drain() { s.startDraining() }

func (s *Server) isDraining() bool { return s.draining.Err() != nil }

// ServeHTTP answers a request. The server may be mounted under a prefix with [http.StripPrefix], with or without the
// prefix's last slash, and never redirects.
//
// A middleware that wraps w needs an Unwrap method, as [http.ResponseController] describes. Without one, a stream's
// events are held back, and a client that stalls is not dropped.
//
// Spans that are made for the request are children of the one in its context, or else of the one in its traceparent
// header.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/") {
		r = r.Clone(r.Context())
		r.URL.Path = "/" + r.URL.Path
		r.URL.RawPath = ""
	}

	// The mux would redirect such a path to its clean form, which lacks any prefix that was stripped.
	if path.Clean(r.URL.Path) != r.URL.Path {
		s.handler(otherRoute(noSuchRoute)).ServeHTTP(w, r)
		return
	}
	s.mux.ServeHTTP(w, r)
}
