package httpapi

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// newFront makes the test parallel, and gives it a Front on a SQLite store of its own. Its providers are a simulator.
func newFront(t *testing.T) *Front {
	t.Helper()
	t.Parallel()
	return openFront(t, stores.Address(t, "sqlite"))
}

func openFront(t *testing.T, address string) *Front {
	t.Helper()
	sim := agxtest.NewSimulator(agxtest.SimulatorOptions{})
	client, err := agx.NewClient(testkit.Options("http://127.0.0.1", agx.HTTPOptions{Client: sim.Client()}))
	check.NoError(t, err)
	return New(Options{
		Client:        client,
		Store:         stores.Open(t, address),
		MaxBodyBytes:  1 << 20,
		MaxConcurrent: 100,
		Heartbeat:     time.Millisecond,
		Logger:        slog.New(slog.DiscardHandler),
		CountRequest:  func(string, int, time.Duration) {},
	})
}

// foreignRoute returns a route of another protocol, whose errors are plain text.
func foreignRoute(serve func(*Exchange) error) Route {
	replyError := func(x *Exchange, e *agx.Error) {
		x.Reply(StatusOf(e), "text/plain", []byte(string(e.Kind)+": "+e.Message))
	}
	return Route{Pattern: "POST /v1/things", Needs: AnyKey, Serve: serve, ReplyError: replyError, AnyQuery: true}
}

// post sends a route a request from this machine. The header is names and values in turn.
func post(f *Front, rt Route, body string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "http://localhost/v1/things?beta=true", strings.NewReader(body))
	r.RemoteAddr = "127.0.0.1:1"
	for pair := range slices.Chunk(header, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	f.Handler(rt).ServeHTTP(w, r)
	return w
}
