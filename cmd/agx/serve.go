package main

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store"
)

type serveFlags struct {
	serviceFlags
	address, certificate, certificateKey string
	headerTimeout                        time.Duration
	options                              server.Options
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API and the web viewer",
		Long:  "Serve the HTTP API and the web viewer, and work on runs unless --workers is 0. Any address but loopback needs an API key: see agx keys.",
		Args:  cobra.NoArgs,
		RunE:  a.withStore(func(ctx context.Context, st *store.Store, _ []string) error { return a.serve(ctx, st, &f) }),
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.address, "addr", "127.0.0.1:8420", "`host:port` to listen on")
	flags.StringSliceVar(&f.options.Hosts, "allow-host", nil, "a host `name` to accept on loopback, as behind a proxy")
	flags.StringSliceVar(&f.options.Origins, "allow-origin", nil, "another `site` whose pages may call the API")
	flags.StringSliceVar(&f.options.ProviderOptions, "allow-option", nil, "a `key` that requests may set in providerOptions")
	flags.IntVar(&f.options.MaxBodyBytes, "max-body", 0, "limit on a body, in `bytes` (default 128 MiB)")
	flags.IntVar(&f.options.MaxConcurrent, "max-concurrent", 10_000, "limit on requests in progress")
	flags.DurationVar(&f.headerTimeout, "header-timeout", 10*time.Second, "limit on the time for a request's headers")
	flags.StringVar(&f.certificate, "tls-cert", "", "serve HTTPS with this certificate `file`")
	flags.StringVar(&f.certificateKey, "tls-key", "", "the certificate's key `file`")
	return cmd
}

// check finds bad flags before the log says that the server is listening.
func (f *serveFlags) check() error {
	if f.headerTimeout <= 0 || f.workers < 0 {
		return usageError("--header-timeout must be above 0, and --workers cannot be negative")
	}
	if f.certificate+f.certificateKey != "" {
		if _, err := tls.LoadX509KeyPair(f.certificate, f.certificateKey); err != nil {
			return usageError("--tls-cert and --tls-key: %v", err)
		}
	}
	return nil
}

// listen opens no port that others can reach until the store has a key.
func listen(ctx context.Context, st *store.Store, f *serveFlags) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", f.address)
	if err != nil {
		return nil, usageError("--addr: %v", err)
	}
	if !address.IP.IsLoopback() {
		keys, err := st.Keys(ctx)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(keys, func(k store.Key) bool { return k.RevokedAt.IsZero() }) {
			return nil, usageError("%s is not loopback, so the server needs an API key; make one with: agx keys create --owner NAME", f.address)
		}
		f.options.Hosts = []string{"*"} // keys keep other sites out, under any name
	}
	return net.ListenTCP("tcp", address)
}

func (a *app) serve(ctx context.Context, st *store.Store, f *serveFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	s, err := a.newService(ctx, st, &f.serviceFlags)
	if err != nil {
		return err
	}
	defer s.close()
	listener, err := listen(ctx, st, f)
	if err != nil {
		return err
	}
	defer listener.Close()
	f.options.Client, f.options.Store, f.options.Runner, f.options.Logger = s.client, st, s.runner, s.logger
	if f.options.Catalog, err = a.config.Catalog(); err != nil {
		return err
	}
	handler, err := server.New(f.options)
	if err != nil {
		return usageError("%v", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	worked := make(chan error, 1)
	go func() {
		if f.workers > 0 {
			defer stop()
			worked <- s.worker.Run(ctx)
		}
		close(worked)
	}()
	err = f.serveUntilDone(ctx, listener, handler, s.logger)
	stop()
	return errors.Join(err, <-worked)
}

func (f *serveFlags) serveUntilDone(ctx context.Context, listener net.Listener, handler *server.Server, logger *slog.Logger) error {
	requests, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: f.headerTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return requests }, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	failed, scheme := make(chan error, 1), "http"
	if f.certificate+f.certificateKey != "" {
		scheme = "https"
		go func() { failed <- web.ServeTLS(listener, f.certificate, f.certificateKey) }()
	} else {
		go func() { failed <- web.Serve(listener) }()
	}
	logger.Info("listening", "url", scheme+"://"+listener.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	logger.Info("draining")
	handler.Drain()
	// After the grace period requests are cancelled, and get a moment to store their usage.
	defer time.AfterFunc(f.grace, abandon).Stop()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.grace+5*time.Second)
	defer cancel()
	if web.Shutdown(last) != nil {
		return web.Close()
	}
	return nil
}
