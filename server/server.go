package server

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/singleflight"

	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/store"
)

// Server is the [http.Handler] of the API and the viewer. Make one with [New]. It is safe for concurrent use.
//
// It does not listen, and starts nothing that outlives a request, so there is nothing to close. Several, in one
// process or in many, may share a store.
type Server struct {
	handle
	opts    Options
	mux     *http.ServeMux
	metrics *metrics

	// parsing has a place for each text that is being read as Markdown.
	parsing chan struct{}
	// readiness lets the probes that overlap share one check of the store.
	readiness singleflight.Group
}

// handle is an alias so that the field is not exported.
type handle = httpapi.Handle

func (s *Server) front() *httpapi.Front { return httpapi.Of(s) }

// New returns a Server. It fails if the options have no client or no store, a negative limit, or an origin that no
// page could have. It does not query the store.
func New(opts Options) (*Server, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	opts.setDefaults()

	s := &Server{opts: opts, mux: http.NewServeMux()}
	s.parsing = make(chan struct{}, parsesAtOnce)
	s.metrics = newMetrics(s)
	httpapi.Bind(s, newFront(&opts, s.metrics))

	for _, rt := range slices.Concat(s.routes(), s.viewerRoutes()) {
		s.mux.Handle(rt.Pattern, s.handler(rt))
	}
	s.mux.Handle(catchAll, s.handler(otherRoute(s.serveUnrouted)))
	return s, nil
}

func newFront(opts *Options, m *metrics) *httpapi.Front {
	shared := httpapi.Options{
		Client:          opts.Client.With(store.Observe(m.countCall)),
		Store:           opts.Store,
		Runner:          opts.Runner,
		Catalog:         opts.Catalog,
		Hosts:           opts.Hosts,
		Origins:         opts.Origins,
		ProviderOptions: opts.ProviderOptions,
		MaxBodyBytes:    opts.MaxBodyBytes,
		MaxConcurrent:   opts.MaxConcurrent,
		Heartbeat:       opts.Heartbeat,
		Logger:          opts.Logger,
		CountRequest:    m.countRequest,
	}
	if signIn := opts.SignIn; signIn != nil {
		shared.SignIn = func(r *http.Request) (access.Key, error) {
			caller, err := signIn(r)
			return caller.key(), err
		}
	}
	return httpapi.New(shared)
}

// handler puts the shared steps around a route. Only those of the API have their parameters checked, since probes,
// scrapers and browsers may add their own to the others.
func (s *Server) handler(rt httpapi.Route) http.HandlerFunc {
	rt.AnyQuery = !strings.Contains(rt.Pattern, " /api/")
	return s.front().Handler(rt)
}

// Drain begins a shutdown. It makes /readyz fail, so that a load balancer sends no more, and ends the streams of runs,
// whose readers can go on from another server. Every other request is still served. One whose context is cancelled from
// now on gets status 503, and is told that it may be sent again.
//
// Call it before [http.Server.Shutdown], which would otherwise wait for those streams, perhaps for days. It returns at
// once, may be called again, and cannot be undone.
func (s *Server) Drain() { s.front().Drain() }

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
