package viewer

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// behind returns the URL of a proxy to the server, which gives the requests that match a pattern to a function.
func (s *site) behind(pattern string, handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) string {
	server := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			target := s.address.Load()
			if target == nil {
				panic(http.ErrAbortHandler)
			}
			r.SetURL(target)
			if r.Out.Body != nil { // net/http closes it once the reply begins, which would now and then cut a stream
				body, _ := io.ReadAll(r.Out.Body)
				r.Out.Body = io.NopCloser(bytes.NewReader(body))
			}
		},
		// A server that has gone breaks the connection, as it would with no proxy.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:     log.New(io.Discard, "", 0),
	}
	mux := http.NewServeMux()
	mux.Handle("/", server)
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { handle(w, r, server) })
	proxy := httptest.NewServer(mux)
	s.t.Cleanup(proxy.Close)
	return proxy.URL
}

// throughRestarts returns a URL that leads to the server whenever it is up.
func (s *site) throughRestarts() string {
	return s.behind("GET /", func(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) })
}

// losingFirstReply lets the first matching request through, and breaks the connection in the middle of its reply.
func (s *site) losingFirstReply(pattern string) string {
	var hasLost atomic.Bool
	return s.behind(pattern, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if hasLost.Swap(true) {
			server.ServeHTTP(w, r)
			return
		}
		server.ServeHTTP(httptest.NewRecorder(), r)
		_, _ = io.WriteString(w, "{") // after no reply at all, the browser would send the request again by itself
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
}

// withoutLiveStream keeps a page from learning what happens elsewhere.
func (s *site) withoutLiveStream() string {
	return s.behind("POST /viewer/live", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusBadGateway)
	})
}

// countingStreams keeps the number of the live streams that are open.
func (s *site) countingStreams(open *atomic.Int32) string {
	return s.behind("POST /viewer/live", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		open.Add(1)
		defer open.Add(-1)
		server.ServeHTTP(w, r)
	})
}

// failingWhile answers the matching requests itself for as long as a flag is set, as a proxy that has timed out does.
func (s *site) failingWhile(pattern string, isFailing *atomic.Bool) string {
	return s.behind(pattern, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if isFailing.Load() {
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
		server.ServeHTTP(w, r)
	})
}

// gate is a way to the server on which one route's requests wait.
type gate struct {
	t      testing.TB
	origin string
	// asked and answered are closed by the first request, and opened by the test.
	asked, opened, answered chan struct{}
}

func (s *site) behindGate(pattern string) *gate {
	g := &gate{t: s.t, asked: make(chan struct{}), opened: make(chan struct{}), answered: make(chan struct{})}
	noteAsked := sync.OnceFunc(func() { close(g.asked) })
	noteAnswered := sync.OnceFunc(func() { close(g.answered) })
	g.origin = s.behind(pattern, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		noteAsked()
		defer noteAnswered()
		select {
		case <-g.opened:
			server.ServeHTTP(w, r)
		case <-s.t.Context().Done():
		}
	})
	return g
}

func (g *gate) awaitRequest() {
	g.t.Helper()
	g.await(g.asked, "the page never asked the server")
}

// open lets requests through from now on, and waits until one has been answered.
func (g *gate) open() {
	g.t.Helper()
	close(g.opened)
	g.await(g.answered, "the server never answered")
}

func (g *gate) await(closed <-chan struct{}, otherwise string) {
	g.t.Helper()
	select {
	case <-closed:
	case <-time.After(patience):
		g.t.Fatal(otherwise)
	}
}
