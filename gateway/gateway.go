package gateway

import (
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/server"
)

// Options configures a [Gateway]. The zero value suits most programs.
type Options struct {
	// NoStore keeps requests and replies out of the store, and so out of the viewer and the reports of usage. Keys and
	// their caps still hold, and a team's runs are still stored. A client can then refer to no earlier reply by its id,
	// and on Chat Completions it keeps a model's reasoning only if it sends reasoning_details back. A request that
	// repeats an idempotency key is not carried out again, but gets status 409 in place of the reply.
	NoStore bool
}

// Gateway is the [http.Handler] of the routes under /v1/. Make one with [New]. It is safe for concurrent use, and there
// is nothing to close.
type Gateway struct {
	front *httpapi.Front
	opts  Options
	mux   *http.ServeMux
}

// New returns a gateway that has all of a server's options, and is drained with it. A request to either counts against
// the limits of both, and shows in the server's log and metrics.
//
// The server's ProviderOptions also say what a client may use of the things that pick a model, change the price or
// reach the operator's data at a provider, as in "web_search" or "claude.container". Here "*" allows them all.
func New(srv *server.Server, opts Options) *Gateway {
	g := &Gateway{front: httpapi.Of(srv), opts: opts, mux: http.NewServeMux()}
	for _, rt := range g.routes() {
		g.mux.Handle(rt.Pattern, g.handler(rt))
	}
	g.mux.Handle(catchAll, g.handler(otherRoute(g.serveUnrouted)))
	return g
}

func (g *Gateway) routes() []httpapi.Route {
	const (
		chat = access.ScopeChat // it is enough for a team, and a model needs call
		call = access.ScopeCall
	)
	return []httpapi.Route{
		{Pattern: "POST /v1/chat/completions", Needs: chat, Serve: g.serveTurn(chatCompletions)},
		{Pattern: "POST /v1/responses", Needs: chat, Serve: g.serveTurn(responsesAPI)},
		{Pattern: "POST /v1/messages", Needs: chat, Serve: g.serveTurn(messagesAPI)},
		{Pattern: "POST /v1/responses/input_tokens", Needs: call, Serve: g.serveCount(responsesAPI), SkipsKeyStep: true},
		{Pattern: "POST /v1/messages/count_tokens", Needs: call, Serve: g.serveCount(messagesAPI), SkipsKeyStep: true},

		{Pattern: "POST /v1/embeddings", Needs: call, Serve: g.serveEmbeddings},
		{Pattern: "POST /v1/audio/transcriptions", Needs: call, Serve: g.serveTranscription, AnyForm: true},
		{Pattern: "POST /v1/images/generations", Needs: call, Serve: g.serveImages, AnyForm: true},
		{Pattern: "POST /v1/images/edits", Needs: call, Serve: g.serveImages, AnyForm: true},

		{Pattern: "GET /v1/models", Needs: httpapi.AnyKey, Serve: g.listModels},
		{Pattern: "GET /v1/models/{id...}", Needs: httpapi.AnyKey, Serve: g.describeModel},
	}
}

// handler takes any query, since clients add their own, as in ?beta=true.
func (g *Gateway) handler(rt httpapi.Route) http.Handler {
	rt.AnyQuery = true
	rt.ReplyError = replyError
	serve := g.front.Handler(rt)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Origin") != "" { // it means nothing to a page that is not allowed
			w.Header().Add("Access-Control-Expose-Headers", exposedHeaders)
		}
		serve(w, r)
	})
}

// ServeHTTP answers a request whose path begins with /v1/. It never redirects. To mount the gateway under a prefix, use
// [http.StripPrefix]. A middleware that wraps w needs an Unwrap method, as for the server.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A base URL with a slash at its end leaves two in some clients' paths.
	if clean := path.Clean("/" + r.URL.Path); clean != r.URL.Path {
		r = r.Clone(r.Context())
		r.URL.Path = clean
		r.URL.RawPath = ""
	}
	g.mux.ServeHTTP(w, r)
}

// catchAll is the mux's pattern for a request that matches no route.
const catchAll = "/"

// otherRoute stands for all that is not in the list, under one name, so that a client cannot add labels to the metrics.
func otherRoute(serve func(*httpapi.Exchange) error) httpapi.Route {
	return httpapi.Route{Pattern: "other", Needs: httpapi.Public, Serve: serve}
}

// codeNoWebSocket gives status 426, at which Codex falls back to HTTP at once. At any other it tries seven times.
const codeNoWebSocket = "websocket_not_supported"

func (g *Gateway) serveUnrouted(x *httpapi.Exchange) error {
	method := g.methodOf(x.R.URL)
	switch {
	case x.R.Method == http.MethodOptions:
		x.AnswerPreflightAsAsked()
		return nil
	case x.R.Method == http.MethodGet && x.R.URL.Path == "/v1/responses":
		return &agx.Error{Kind: agx.KindUnsupported, Code: codeNoWebSocket, Message: "this route has no WebSocket; use POST"}
	case method != "":
		x.W.Header().Set("Allow", method)
		return &agx.Error{Kind: agx.KindInvalidInput, Code: httpapi.CodeWrongMethod, Message: "this route takes " + method}
	case strings.HasPrefix(x.R.URL.Path, "/v1/v1/"):
		return &agx.Error{Kind: agx.KindNotFound, Message: "this client adds /v1 itself; leave it out of the base URL"}
	case g.methodOf(&url.URL{Path: "/v1" + x.R.URL.Path}) != "":
		return &agx.Error{Kind: agx.KindNotFound, Message: "the gateway's routes are under /v1; add /v1 to the base URL"}
	}
	return &agx.Error{Kind: agx.KindNotFound, Message: "the gateway has no such route"}
}

// methodOf returns the method of the route at an address, or "".
func (g *Gateway) methodOf(address *url.URL) string {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		if _, pattern := g.mux.Handler(&http.Request{Method: method, URL: address}); strings.HasPrefix(pattern, method) {
			return method
		}
	}
	return ""
}
