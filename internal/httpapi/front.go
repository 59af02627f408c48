package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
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

// Options are those of package server, which explains them, with its defaults filled in.
type Options struct {
	// Client has the metrics counting its calls. It has neither the guard nor a recorder: see [Exchange.ClientFor].
	Client *agx.Client
	// Store and Runner reach every owner's data. A route uses [Exchange.Store] and [Exchange.Runner] instead.
	Store  *store.Store
	Runner *agent.Runner
	// Catalog may be nil, which is the built-in one.
	Catalog *catalog.Catalog

	// SignIn describes a request's caller, in place of API keys. It is nil on a server that goes by those.
	SignIn func(*http.Request) (access.Key, error)
	// Hosts, Origins and ProviderOptions list what the operator has allowed.
	Hosts, Origins, ProviderOptions []string

	// MaxBodyBytes bounds a body, and MaxConcurrent the requests in flight. Both must be positive.
	MaxBodyBytes, MaxConcurrent int
	// Heartbeat is the longest silence on a stream. It must be positive.
	Heartbeat time.Duration
	// Logger must not be nil.
	Logger *slog.Logger
	// CountRequest is called for each request that has been answered, with its route's pattern. It must not be nil.
	CountRequest func(pattern string, status int, took time.Duration)
}

// Front is what all the routes of one server share. It is safe for concurrent use, and its fields must not change.
type Front struct {
	Options
	// DB is the store's database.
	DB *storage.DB
	// Guard holds each call to a provider to the model list and the spend cap of the caller's key.
	Guard agx.Middleware

	// Slots, Memory and line are the state of the limits, which limits.go explains.
	Slots, Memory Resource
	line          chan struct{}

	// hasKeys is set once the store is seen to have had an API key.
	hasKeys atomic.Bool
	// ownerOfSecret maps the SHA-256 of each secret that was good when it was last sent to its key's owner.
	ownerOfSecret sync.Map

	// draining ends when Drain is called.
	draining      context.Context
	startDraining context.CancelFunc
	// warnOfBuffering logs only the first time that it is called.
	warnOfBuffering func()
}

// New returns a Front. It does not check the options or query the store, and there is nothing to close.
func New(opts Options) *Front {
	f := &Front{Options: opts, DB: storage.Of(opts.Store)}
	f.Guard = access.Guard(f.DB)
	f.Slots = newSlots(&opts)
	f.Memory = newMemory(&opts)
	f.line = newLine(&opts)
	f.draining, f.startDraining = context.WithCancel(context.Background())
	f.warnOfBuffering = sync.OnceFunc(func() {
		opts.Logger.Warn("events are held back: a middleware's ResponseWriter has neither Flush nor Unwrap")
	})
	return f
}

// Drain begins a shutdown, and ends the contexts of [Exchange.UntilDrain]. It may be called again.
func (f *Front) Drain() { f.startDraining() }

// IsDraining reports whether Drain has been called.
func (f *Front) IsDraining() bool { return f.draining.Err() != nil }

// AllowsOption reports whether the operator lets a request set a key in a provider's options.
func (f *Front) AllowsOption(provider, key string) bool {
	return slices.Contains(f.ProviderOptions, key) || slices.Contains(f.ProviderOptions, provider+"."+key)
}

// Handle is what a server.Server embeds. It has no exported field or method, so AGX's own packages can reach the
// server's Front, and none of that is public API.
type Handle struct{ bound *Front }

// holder is a *server.Server, which this package cannot import.
type holder interface{ self() *Handle }

func (h *Handle) self() *Handle { return h }

// Bind gives a new Server its Front.
func Bind(server holder, f *Front) { server.self().bound = f }

// Of returns a Server's Front. It is nil unless server.New made the Server.
func Of(server holder) *Front { return server.self().bound }
