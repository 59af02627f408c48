package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/worker"
)

const (
	// probeEvery is how often health and metrics are asked for.
	probeEvery = 5 * time.Second
	// awaitEvery is how often a run is read while it is waited for.
	awaitEvery = 100 * time.Millisecond
)

// site is what agx serve is: a store, a worker and a server on loopback.
type site struct {
	runner     *agent.Runner
	server     *httptest.Server
	stopWorker context.CancelFunc
	working    sync.WaitGroup
}

func openSite(ctx context.Context, address string) (*site, error) {
	runner, err := openRunner(ctx, address, napper.Team())
	if err != nil {
		return nil, err
	}
	warnings := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	w, workerErr := worker.New(ctx, runner, worker.Options{Logger: warnings})
	handler, serverErr := server.New(server.Options{
		Client: agxtest.Script().Client(),
		Store:  runner.Store(),
		Runner: runner,
		Logger: warnings,
	})
	if err := errors.Join(workerErr, serverErr); err != nil {
		runner.Store().Close()
		return nil, err
	}

	ctx, stop := context.WithCancel(ctx)
	s := &site{runner: runner, server: httptest.NewServer(handler), stopWorker: stop}
	s.working.Go(func() {
		if err := w.Run(ctx); err != nil {
			log.Print("the worker: ", err)
		}
	})
	return s, nil
}

func (s *site) close() {
	s.server.Close()
	s.stopWorker()
	s.working.Wait()
	s.runner.Store().Close()
}

// await returns a run once it is as wanted, and fails if it ends otherwise.
func (s *site) await(ctx context.Context, id string, isWanted func(*agent.Run) bool) (*agent.Run, error) {
	for {
		run, err := s.runner.Get(ctx, id)
		if err != nil || isWanted(run) {
			return run, err
		}
		if run.Status.Ended() {
			return nil, fmt.Errorf("a run is %s: %s", run.Status, run.Detail)
		}
		pause(ctx, awaitEvery)
	}
}

// watch keeps the viewer's live stream open, and asks for health and metrics, until stop is called. That returns the
// first failure of any of them.
func (s *site) watch(ctx context.Context) (stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	var watchers errgroup.Group
	keepAsking := func(method, path, body string) {
		watchers.Go(func() error {
			for {
				err := s.ask(ctx, method, path, body)
				if ctx.Err() != nil {
					return nil
				}
				if err != nil {
					return err
				}
				pause(ctx, probeEvery)
			}
		})
	}
	keepAsking(http.MethodPost, "/viewer/live", "{}")
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		keepAsking(http.MethodGet, path, "")
	}
	return func() error {
		cancel()
		return watchers.Wait()
	}
}

// ask reads a reply to its end.
func (s *site) ask(ctx context.Context, method, path, body string) error {
	request, err := http.NewRequestWithContext(ctx, method, s.server.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := s.server.Client().Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", path, reply.Status)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}
