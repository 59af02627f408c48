package main

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/gateway"
	"github.com/agx-framework/agx/internal/lookup"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store"
)

const (
	// idleTimeout is how long a connection is kept between requests.
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// storeUsageTimeout is how long the requests that are cancelled at shutdown get to store their usage.
	storeUsageTimeout = 5 * time.Second
)

type serveFlags struct {
	serviceFlags
	address                  string
	certificateFile, keyFile string
	headerTimeout            time.Duration
	// options holds those of the server's options that are flags.
	options server.Options
	gateway gateway.Options
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API, the gateway and the web viewer",
		Long: "Serve the HTTP API and the web viewer, and work on runs unless --workers is 0. " +
			"Clients of OpenAI's and Anthropic's APIs can use any model or team under /v1/. " +
			"Any address but loopback needs an API key: see agx keys.",
		Args: cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
			return a.serve(ctx, st, &f)
		}),
	}

	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.address, "addr", "127.0.0.1:8420", "`host:port` to listen on")
	flags.StringVar(&f.certificateFile, "tls-cert", "", "serve HTTPS with this certificate `file`")
	flags.StringVar(&f.keyFile, "tls-key", "", "the certificate's key `file`")
	flags.DurationVar(&f.headerTimeout, "header-timeout", 10*time.Second, "limit on the time for a request's headers")

	opts := &f.options
	flags.StringSliceVar(&opts.Hosts, "allow-host", nil, "a host `name` to accept on loopback, as behind a proxy")
	flags.StringSliceVar(&opts.Origins, "allow-origin", nil, "another `site` whose pages may call the API")
	flags.StringSliceVar(&opts.ProviderOptions, "allow-option", nil,
		"a `key` that requests may set in providerOptions, a hosted tool such as web_search, or a feature for the gateway")
	flags.IntVar(&opts.MaxBodyBytes, "max-body", 0, "limit on a body, in `bytes` (default 128 MiB)")
	flags.IntVar(&opts.MaxConcurrent, "max-concurrent", 10_000, "limit on requests in flight")
	flags.BoolVar(&f.gateway.NoStore, "gateway-no-store", false, "do not store the requests that come through the gateway")
	return cmd
}

func (f *serveFlags) usesTLS() bool { return f.certificateFile != "" || f.keyFile != "" }

func (f *serveFlags) scheme() string {
	if f.usesTLS() {
		return "https"
	}
	return "http"
}

// validate finds bad flags before the log says that the server is listening.
func (f *serveFlags) validate() error {
	if f.headerTimeout <= 0 || f.workers < 0 {
		return usageError("--header-timeout must be above 0, and --workers cannot be negative")
	}
	if f.usesTLS() {
		if _, err := tls.LoadX509KeyPair(f.certificateFile, f.keyFile); err != nil {
			return usageError("--tls-cert and --tls-key: %v", err)
		}
	}
	return nil
}

// serve runs the HTTP server and the worker side by side. When the context ends, or either of them fails, both shut
// down, and it returns once both have.
func (a *app) serve(ctx context.Context, st *store.Store, f *serveFlags) error {
	if err := f.validate(); err != nil {
		return err
	}
	svc, err := a.newService(ctx, st, &f.serviceFlags)
	if err != nil {
		return err
	}
	defer svc.close()

	listener, err := listen(ctx, st, f)
	if err != nil {
		return err
	}
	defer listener.Close()
	handler, err := a.newHandler(st, svc, f.options)
	if err != nil {
		return err
	}

	ctx, stopBoth := context.WithCancel(ctx)
	defer stopBoth()
	workerErr := make(chan error, 1)
	if f.workers == 0 {
		workerErr <- nil
	} else {
		go func() {
			defer stopBoth()
			workerErr <- svc.work(ctx)
		}()
	}

	svc.logger.Info("listening", "url", f.scheme()+"://"+listener.Addr().String())
	var chores sync.WaitGroup
	chores.Go(func() { prepareSearch(ctx, st, svc.logger) })
	chores.Go(func() { paceGC(ctx) })

	serverErr := serveHTTP(ctx, listener, handler, f, svc.logger)
	stopBoth()
	chores.Wait()
	return errors.Join(serverErr, <-workerErr)
}

// prepareSearch spares the first search after an upgrade the indexing of all older failed calls.
func prepareSearch(ctx context.Context, st *store.Store, logger *slog.Logger) {
	err := lookup.PrepareSearch(ctx, st)
	switch {
	case err == nil:
		logger.Debug("the search index is up to date")
	case ctx.Err() == nil:
		logger.Warn("the search index is left for the first search to update", "error", err)
	}
}

// listen opens no port that other machines can reach unless the store has a key that is live. Such a server
// may go by any host name, so listen then allows them all in the flags: its keys keep other sites out.
func listen(ctx context.Context, st *store.Store, f *serveFlags) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", f.address)
	if err != nil {
		return nil, usageError("--addr: %v", err)
	}
	if address.IP.IsLoopback() {
		return net.ListenTCP("tcp", address)
	}

	keys, err := st.Keys(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(keys, isLive) {
		return nil, usageError(
			"%s is not loopback, so the server needs an API key; make one with: agx keys create --owner NAME", f.address)
	}
	f.options.Hosts = []string{"*"}
	return net.ListenTCP("tcp", address)
}

// newHandler completes the options that the flags began.
func (a *app) newHandler(st *store.Store, svc *service, opts server.Options) (*server.Server, error) {
	models, err := a.config.Catalog()
	if err != nil {
		return nil, err
	}
	opts.Catalog = models
	opts.Store = st
	opts.Client = svc.client
	opts.Runner = svc.runner
	opts.Logger = svc.logger

	handler, err := server.New(opts)
	if err != nil {
		return nil, usageError("%v", err)
	}
	return handler, nil
}

// serveHTTP serves until the listener fails or the context ends. In the second case it shuts down in three steps:
//
//  1. It stops listening, and ends the streams of runs, whose readers go on elsewhere. Other requests carry on.
//  2. After the grace period it cancels the requests that are left. Each still stores its usage, and tells its client
//     to send it again.
//  3. A moment later it closes any connection that is still open.
func serveHTTP(
	ctx context.Context, listener net.Listener, handler *server.Server, f *serveFlags, logger *slog.Logger,
) error {
	// The requests must outlive ctx, or the signal itself would cancel them.
	requestCtx, cancelRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelRequests()

	// There is no timeout on reading or writing as a whole, since a stream may last for days. The handler drops a client
	// that stalls.
	web := &http.Server{
		Handler:           withGateway(handler, f.gateway),
		ReadHeaderTimeout: f.headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		BaseContext:       func(net.Listener) context.Context { return requestCtx },
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}

	failed := make(chan error, 1)
	if f.usesTLS() {
		go func() { failed <- web.ServeTLS(listener, f.certificateFile, f.keyFile) }()
	} else {
		go func() { failed <- web.Serve(listener) }()
	}

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	logger.Info("draining")
	handler.Drain()
	graceTimer := time.AfterFunc(f.grace, cancelRequests)
	defer graceTimer.Stop()
	return shutDown(web, f.grace+storeUsageTimeout)
}

// routesLackingV1 are what a client asks for when its base URL lacks /v1. The gateway tells it so.
var routesLackingV1 = []string{
	"POST chat/completions", "POST responses", "POST messages", "POST embeddings", "GET models",
}

// withGateway picks by the path itself, since a ServeMux would redirect one that is not clean.
func withGateway(srv *server.Server, opts gateway.Options) http.Handler {
	vendors := gateway.New(srv, opts)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		route := strings.TrimLeft(r.URL.Path, "/")
		if strings.HasPrefix(route, "v1/") || slices.Contains(routesLackingV1, r.Method+" "+route) {
			vendors.ServeHTTP(w, r)
		} else {
			srv.ServeHTTP(w, r)
		}
	})
}

// shutDown waits for the requests in flight, but no longer than the timeout.
func shutDown(web *http.Server, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if err := web.Shutdown(ctx); err != nil {
		return web.Close()
	}
	return nil
}
