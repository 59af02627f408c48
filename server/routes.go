package server

import (
	"net/http"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
)

// What a route may need in place of one of the scopes of package access.
const (
	// public routes hold no data. They need no key, and take no slot, so that a probe gets through a full server.
	public = "public"
	// anyKey routes only read, which every key may do with its owner's data.
	anyKey = "any"
)

// route is a method and a path of the API, with the function that answers it.
type route struct {
	// pattern is as http.ServeMux takes it. It also names the route in the log and in the metrics.
	pattern string
	// needs is the scope that the caller must have, or public, or anyKey.
	needs string
	// serve either sends the reply, or returns an error without having sent anything.
	serve func(*httpRequest) error
	// query names the parameters that it reads, with spaces between them. Any other is refused.
	query string
	// urgent routes are served even when the server is full, or the key is over
	// its rate: a caller must always be able to stop spending.
	urgent bool
	// unrated routes only prepare for a request that does count against the key's rate.
	unrated bool
	// skipsKeyStep is for a POST that changes nothing, or that finds its idempotency key itself.
	skipsKeyStep bool
}

// sharesKeyStep reports whether the shared steps see to the route's Idempotency-Key, as they do for all that change
// something.
func (rt *route) sharesKeyStep() bool {
	return rt.needs != public && !strings.HasPrefix(rt.pattern, http.MethodGet) && !rt.skipsKeyStep
}

// isRated reports whether a request counts against its key's rate.
func (rt *route) isRated() bool {
	startsWork := rt.needs == access.ScopeChat || rt.needs == access.ScopeCall || rt.needs == access.ScopeMint
	return startsWork && !rt.urgent && !rt.unrated
}

// routes lists the API. A test holds openapi.json to it.
func (s *Server) routes() []route {
	const (
		chat    = access.ScopeChat
		mint    = access.ScopeMint
		call    = access.ScopeCall
		approve = access.ScopeApprove
		admin   = access.ScopeAdmin

		searchQuery = "q search model status failed_call since until limit cursor"
		runsQuery   = "q status team owner since until limit before"
		usageQuery  = "by since until owner key team " + metadataParameters

		callRequestPattern = "GET /api/v1/conversations/{id}/calls/{call}/request"
	)
	return []route{
		{pattern: "POST /api/v1/requests", needs: call, serve: s.sendRequest},
		{pattern: "POST /api/v1/requests/preview", needs: call, serve: s.previewRequest, skipsKeyStep: true},

		{pattern: "GET /api/v1/conversations", needs: anyKey, serve: s.listConversations, query: searchQuery},
		{pattern: "GET /api/v1/conversations/{id}", needs: anyKey, serve: s.readConversation, query: "media"},
		{pattern: "DELETE /api/v1/conversations/{id}", needs: call, serve: s.deleteConversation},
		{pattern: "POST /api/v1/conversations/{id}/messages", needs: call, serve: s.sendRequest},
		{pattern: "POST /api/v1/conversations/{id}/fork", needs: call, serve: s.forkConversation},
		{pattern: "GET /api/v1/conversations/{id}/media/{place}", needs: anyKey, serve: s.readMedia},
		{pattern: callRequestPattern, needs: anyKey, serve: s.readCallRequest, query: "media"},

		{pattern: "POST /api/v1/runs", needs: chat, serve: s.startRun, skipsKeyStep: true},
		{pattern: "GET /api/v1/runs", needs: anyKey, serve: s.listRuns, query: runsQuery},
		{pattern: "POST /api/v1/runs/cancel", needs: call, serve: s.cancelRuns, urgent: true},
		{pattern: "POST /api/v1/runs/resume", needs: call, serve: s.resumeRuns},
		{pattern: "GET /api/v1/runs/{id}", needs: anyKey, serve: s.readRun, query: "media"},
		{pattern: "GET /api/v1/runs/{id}/events", needs: anyKey, serve: s.followRun, query: "after"},
		{pattern: "POST /api/v1/runs/{id}/messages", needs: chat, serve: s.sendToRun},
		{pattern: "POST /api/v1/runs/{id}/cancel", needs: chat, serve: s.cancelRun, urgent: true},
		{pattern: "POST /api/v1/runs/{id}/resume", needs: call, serve: s.resumeRun},
		{pattern: "POST /api/v1/runs/{id}/approve", needs: approve, serve: s.approveCall, urgent: true},
		{pattern: "POST /api/v1/runs/{id}/deny", needs: approve, serve: s.denyCall, urgent: true},
		{pattern: "POST /api/v1/runs/{id}/settle", needs: approve, serve: s.settleCall, urgent: true},

		{pattern: "POST /api/v1/user-keys", needs: mint, serve: s.mintKey},
		{pattern: "GET /api/v1/teams", needs: anyKey, serve: s.listTeams},
		{pattern: "GET /api/v1/usage", needs: anyKey, serve: s.reportUsage, query: usageQuery},
		{pattern: "GET /api/v1/models", needs: anyKey, serve: s.listModels},
		{pattern: "GET /api/v1/me", needs: anyKey, serve: s.describeCaller},

		{pattern: "GET /metrics", needs: admin, serve: s.serveMetrics, urgent: true},
		{pattern: "GET /healthz", needs: public, serve: s.reportHealth},
		{pattern: "GET /readyz", needs: public, serve: s.reportReadiness},
		{pattern: "GET /openapi.json", needs: public, serve: s.serveOpenAPI},
	}
}

// catchAll is the mux's pattern for a request that matches no route.
const catchAll = "/"

// otherRoute stands for all that is not in the list, under one name, so that a client cannot add labels to the metrics.
func otherRoute(serve func(*httpRequest) error) route {
	return route{pattern: "other", needs: public, serve: serve}
}

// serveUnrouted answers a browser's preflight and the viewer's files. For anything else it returns the error that the
// mux would give, so that it is sent in the API's usual shape.
func (s *Server) serveUnrouted(h *httpRequest) error {
	if h.r.Method == http.MethodOptions {
		h.answerPreflight()
		return nil
	}

	if allowed := s.methodsAt(h.r); len(allowed) > 0 {
		h.w.Header().Set("Allow", strings.Join(allowed, ", "))
		return &agx.Error{
			Kind:    agx.KindInvalidInput,
			Code:    codeWrongMethod,
			Message: "this route takes " + strings.Join(allowed, " or "),
		}
	}
	return serveViewer(h)
}

// methodsAt lists the methods for which a request's path has a route.
func (s *Server) methodsAt(r *http.Request) []string {
	var methods []string
	for _, method := range [...]string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		_, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL})
		if pattern != catchAll {
			methods = append(methods, method)
		}
	}
	return methods
}

func noSuchRoute(*httpRequest) error {
	return &agx.Error{Kind: agx.KindNotFound, Message: "there is no such route; /openapi.json lists them"}
}
