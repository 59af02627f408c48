package server

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// private stands for whatever the cause of an error may give away. It belongs in the log, and in no reply.
const private = "user=agx host=db.internal"

func withMiddleware(m agx.Middleware) func(*Options) {
	return func(o *Options) { o.Client = o.Client.With(m) }
}

// failingEarly returns middleware of both kinds that calls fail before anything is sent.
func failingEarly(fail func() error) map[string]agx.Middleware {
	return map[string]agx.Middleware{
		"request middleware": {Request: func(context.Context, *agx.Request, agx.Emit, agx.Handler) (*agx.Response, error) {
			return nil, fail()
		}},
		"call middleware": {Call: func(context.Context, agx.Call, nextCall) (*agx.Response, error) {
			return nil, fail()
		}},
	}
}

// failingLate returns middleware that calls fail once the reply has been streamed.
func failingLate(fail func() error) agx.Middleware {
	return agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
		if _, err := next(ctx); err != nil {
			return nil, err
		}
		return nil, fail()
	}}
}

// checkServersOwn checks a reply, or a stream's last event, that holds an error of kind internal or store.
func (r *rig) checkServersOwn(body jsonx.Value, kind agx.ErrorKind, retryable bool) {
	r.t.Helper()
	var e agx.Error
	check.NoError(r.t, e.UnmarshalJSON(body.Get("error")))
	check.Equal(r.t, "kind", e.Kind, kind)
	check.Equal(r.t, "retryable", e.Retryable, retryable)
	check.Contains(r.t, e.Message, "its log has the cause")
	check.Lacks(r.t, body, private)
	check.Contains(r.t, r.log.String(), "level=ERROR")
}

func TestServersOwnErrorsKeepTheirKindAndHideTheirCause(t *testing.T) {
	for _, c := range []struct {
		name      string
		fail      func() error
		status    int
		kind      agx.ErrorKind
		retryable bool
	}{
		{name: "plain error", fail: func() error { return errors.New(private) }, status: 500, kind: agx.KindInternal},
		{name: "panic", fail: func() error { panic(private) }, status: 500, kind: agx.KindInternal},
		{name: "store", fail: func() error { return errs.Store(errors.New(private)) }, status: 503, kind: agx.KindStore, retryable: true},
	} {
		for place, m := range failingEarly(c.fail) {
			t.Run(c.name+" in "+place, func(t *testing.T) {
				r := newRig(t, withMiddleware(m))
				for _, stream := range []string{whole, streamed} {
					a := r.post(requests, ask("smart", "Hi", stream)).want(c.status)
					r.checkServersOwn(a.Value, c.kind, c.retryable)
				}
				check.Contains(t, r.log.String(), private)
				r.awaitIdle()
			})
		}

		t.Run(c.name+" in mid-stream", func(t *testing.T) {
			r := newRig(t, withMiddleware(failingLate(c.fail)))
			last := r.post(requests, ask("smart", "Hi", streamed)).want(200).last()
			check.Equal(t, "last event", last.name(), agx.StreamError)
			r.checkServersOwn(last.Value, c.kind, c.retryable)
			check.Contains(t, r.log.String(), private)
			r.awaitIdle()
		})
	}
}

func TestMiddlewareCanGiveTheClientItsReason(t *testing.T) {
	refuse := func() error { return &agx.Error{Kind: agx.KindPermission, Message: "blocked by policy"} }
	r := newRig(t, withMiddleware(failingEarly(refuse)["request middleware"]))
	check.Contains(t, r.post(requests, ask("smart", "Hi")).wantError(403, agx.KindPermission).Value, "blocked by policy")
}

func TestBrokenStoreOpensNothing(t *testing.T) {
	r := newRig(t)
	check.NoError(t, r.store.Close())

	r.get("/readyz").wantError(503, agx.KindStore)
	r.get("/healthz").want(200)
	r.checkServersOwn(r.post(requests, ask("smart", "Hi")).want(503).Value, agx.KindStore, true)

	r = openRig(t, stores.Address(t, "sqlite"))
	r.as("acme").get("/api/v1/me").want(200) // so that it is the key's own lookup that fails
	check.NoError(t, r.store.Close())
	acme := r.with("Authorization", "Bearer agx_any")
	r.checkServersOwn(acme.get("/api/v1/me").want(503).Value, agx.KindStore, true)
}

func TestEveryRouteReportsABrokenStore(t *testing.T) {
	needsNoStore := map[string]bool{
		"GET /api/v1/teams": true, "GET /api/v1/models": true, "GET /api/v1/me": true,
		"GET /metrics": true, "GET /healthz": true, "GET /openapi.json": true,
		"POST " + userKeys: true, // it is refused under a sign-in
	}
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			// With the program's own sign-in, a request gets as far as its route.
			r := openRig(t, stores.Address(t, engine), func(o *Options) {
				o.SignIn = func(*http.Request) (Caller, error) {
					return Caller{Owner: "acme", Scopes: []store.KeyScope{store.ScopeAdmin}}, nil
				}
			})
			check.NoError(t, r.store.Close())

			for _, rt := range r.server.routes() {
				if !needsNoStore[rt.Pattern] {
					r.checkServersOwn(r.reach(rt, nothing).want(503).Value, agx.KindStore, true)
				}
			}
			a := r.post("/api/v1/conversations/any/messages", ask("smart", "Hi", streamed))
			r.checkServersOwn(a.want(503).Value, agx.KindStore, true)
		})
	}
}

func TestRunsRecordHidesWhyTheServerFailed(t *testing.T) {
	r := newRig(t, withMiddleware(failingEarly(func() error { panic(private) })["call middleware"]))
	r.work()
	path := r.start("chat")

	run := r.await(path, agent.StatusFailed)
	check.Equal(t, "kind", run.Get("error").Get("kind").Text(), "internal")
	check.Lacks(t, r.allOfRun(path, theEnd), private)
}

func TestRunsRecordHidesAHooksPanic(t *testing.T) {
	r := newRig(t)
	hooks := agent.Hooks{OnWait: func(context.Context, agent.Waiting) { panic(private) }}
	runner, err := agent.NewRunner(agent.Options{Client: r.server.opts.Client, Store: r.store, Teams: r.teams(), Hooks: hooks})
	check.NoError(t, err)
	run, _ := runner.Run(t.Context(), agent.Input{Team: "payer", Prompt: "Pay."})
	check.Contains(t, run.Detail, private)

	path := runs + "/" + run.ID
	check.Equal(t, "reason", r.get(path).Get("reason").Text(), "panic")
	check.Lacks(t, r.get(path).Value, private)
	check.Lacks(t, r.get(runs).Value, private)
	for _, e := range r.get(path + "/events").until(theEnd) {
		check.Lacks(t, e.Value, private)
	}
}

// panickingProvider panics after its first delta.
type panickingProvider struct{}

func (panickingProvider) Model(name string) agx.ModelInfo { return agx.ModelInfo{Name: name} }

func (panickingProvider) Send(context.Context, *agx.Request) iter.Seq2[agx.Event, error] {
	return func(yield func(agx.Event, error) bool) {
		yield(agx.Event{Name: agx.TextDelta, Part: agx.Part{Type: agx.PartText, Text: "So far"}}, nil)
		panic(private)
	}
}

func TestProvidersPanicFailsOnlyItsRequest(t *testing.T) {
	// A throttled client streams on a goroutine of its own, and its one place must come free each time.
	for name, throttle := range map[string]agx.Throttle{"unthrottled": {}, "throttled": {Concurrent: 1}} {
		t.Run(name, func(t *testing.T) {
			client, err := agx.NewClient(agx.Options{
				Providers: map[string]agx.Provider{"mine": panickingProvider{}},
				Throttles: map[string]agx.Throttle{"mine": throttle},
			})
			check.NoError(t, err)
			r := newRig(t, func(o *Options) { o.Client = client })

			for range 2 {
				r.checkServersOwn(r.post(requests, ask("m", "Hi")).want(500).Value, agx.KindInternal, false)

				last := r.post(requests, ask("m", "Hi", streamed)).want(200).last()
				check.Equal(t, "last event", last.name(), agx.StreamError)
				r.checkServersOwn(last.Value, agx.KindInternal, false)
			}
			check.Contains(t, r.log.String(), "panic: "+private, "panickingProvider")
			r.awaitIdle()
			check.Contains(t, r.get("/metrics").Value, `route="POST /api/v1/requests",status="500"} 2`)
		})
	}
}

func TestPanicInTheProgramsSignIn(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Owner = func(*http.Request) (string, error) { panic(private) } })
	r.checkServersOwn(r.get("/api/v1/me").want(500).Value, agx.KindInternal, false)
	r.awaitIdle()
}

// panickingWriter is an HTTP middleware's ResponseWriter that has a bug.
type panickingWriter struct{ *httptest.ResponseRecorder }

func (panickingWriter) Write([]byte) (int, error) { panic(private) }

func TestPanicInAWriterEndsOnlyItsStream(t *testing.T) {
	serve := func(ctx context.Context, r *rig) {
		req := httptest.NewRequestWithContext(ctx, http.MethodPost, r.url+requests, strings.NewReader(ask("smart", "Hi", streamed)))
		req.RemoteAddr = "127.0.0.1:1"
		r.server.ServeHTTP(panickingWriter{httptest.NewRecorder()}, req)
	}

	t.Run("at an event", func(t *testing.T) {
		r := newRig(t)
		serve(t.Context(), r)
		check.Contains(t, r.log.String(), "level=ERROR", "panic: ")
		r.awaitIdle()
	})

	t.Run("at a heartbeat", func(t *testing.T) {
		r := newRig(t, func(o *Options) { o.Heartbeat = time.Millisecond })
		r.sim.Inject(agxtest.Fault{Break: agxtest.BreakSilence})
		ctx, leave := context.WithCancel(t.Context())
		go serve(ctx, r)

		eventually(t, "the panic is logged", func() bool { return strings.Contains(r.log.String(), "sending a heartbeat") })
		leave()
		r.awaitIdle()
	})
}
