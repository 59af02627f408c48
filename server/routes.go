package server

import (
	"net/http"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
)

// routes lists the API. A test holds openapi.json to it.
func (s *Server) routes() []httpapi.Route {
	const (
		public  = httpapi.Public
		anyKey  = httpapi.AnyKey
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
	return []httpapi.Route{
		{Pattern: "POST /api/v1/requests", Needs: call, Serve: s.sendRequest},
		{Pattern: "POST /api/v1/requests/preview", Needs: call, Serve: s.previewRequest, SkipsKeyStep: true},

		{Pattern: "GET /api/v1/conversations", Needs: anyKey, Serve: s.listConversations, Query: searchQuery},
		{Pattern: "GET /api/v1/conversations/{id}", Needs: anyKey, Serve: s.readConversation, Query: "media"},
		{Pattern: "DELETE /api/v1/conversations/{id}", Needs: call, Serve: s.deleteConversation},
		{Pattern: "POST /api/v1/conversations/{id}/messages", Needs: call, Serve: s.sendRequest},
		{Pattern: "POST /api/v1/conversations/{id}/fork", Needs: call, Serve: s.forkConversation},
		{Pattern: "GET /api/v1/conversations/{id}/media/{place}", Needs: anyKey, Serve: s.readMedia},
		{Pattern: callRequestPattern, Needs: anyKey, Serve: s.readCallRequest, Query: "media"},

		{Pattern: "POST /api/v1/runs", Needs: chat, Serve: s.startRun, SkipsKeyStep: true},
		{Pattern: "GET /api/v1/runs", Needs: anyKey, Serve: s.listRuns, Query: runsQuery},
		{Pattern: "POST /api/v1/runs/cancel", Needs: call, Serve: s.cancelRuns, Urgent: true},
		{Pattern: "POST /api/v1/runs/resume", Needs: call, Serve: s.resumeRuns},
		{Pattern: "GET /api/v1/runs/{id}", Needs: anyKey, Serve: s.readRun, Query: "media"},
		{Pattern: "GET /api/v1/runs/{id}/events", Needs: anyKey, Serve: s.followRun, Query: "after"},
		{Pattern: "POST /api/v1/runs/{id}/messages", Needs: chat, Serve: s.sendToRun},
		{Pattern: "POST /api/v1/runs/{id}/cancel", Needs: chat, Serve: s.cancelRun, Urgent: true},
		{Pattern: "POST /api/v1/runs/{id}/resume", Needs: call, Serve: s.resumeRun},
		{Pattern: "POST /api/v1/runs/{id}/approve", Needs: approve, Serve: s.approveCall, Urgent: true},
		{Pattern: "POST /api/v1/runs/{id}/deny", Needs: approve, Serve: s.denyCall, Urgent: true},
		{Pattern: "POST /api/v1/runs/{id}/settle", Needs: approve, Serve: s.settleCall, Urgent: true},
		{Pattern: "POST /api/v1/runs/{id}/signal", Needs: approve, Serve: s.signalRun, Urgent: true},
		{Pattern: "POST /api/v1/runs/{id}/fork", Needs: call, Serve: s.forkRun},

		{Pattern: "GET /api/v1/keys", Needs: admin, Serve: s.listKeys},
		{Pattern: "POST /api/v1/keys", Needs: admin, Serve: s.createKey},
		{Pattern: "GET /api/v1/keys/{id}", Needs: admin, Serve: s.readKey},
		{Pattern: "POST /api/v1/keys/{id}", Needs: admin, Serve: s.updateKey},
		{Pattern: "POST /api/v1/keys/{id}/revoke", Needs: admin, Serve: s.revokeKey, Urgent: true},
		{Pattern: "POST /api/v1/user-keys", Needs: mint, Serve: s.mintKey},

		{Pattern: "GET /api/v1/teams", Needs: anyKey, Serve: s.listTeams},
		{Pattern: "GET /api/v1/usage", Needs: anyKey, Serve: s.reportUsage, Query: usageQuery},
		{Pattern: "GET /api/v1/models", Needs: anyKey, Serve: s.listModels},
		{Pattern: "GET /api/v1/me", Needs: anyKey, Serve: s.describeCaller},

		{Pattern: "GET /metrics", Needs: admin, Serve: s.serveMetrics, Urgent: true},
		{Pattern: "GET /healthz", Needs: public, Serve: s.reportHealth},
		{Pattern: "GET /readyz", Needs: public, Serve: s.reportReadiness},
		{Pattern: "GET /openapi.json", Needs: public, Serve: s.serveOpenAPI},
	}
}

// catchAll is the mux's pattern for a request that matches no route.
const catchAll = "/"

// otherRoute stands for all that is not in the list, under one name, so that a client cannot add labels to the metrics.
func otherRoute(serve func(*httpapi.Exchange) error) httpapi.Route {
	return httpapi.Route{Pattern: "other", Needs: httpapi.Public, Serve: serve}
}

// serveUnrouted answers a browser's preflight and the viewer's files. For anything else it returns the error that the
// mux would give, so that it is sent in the API's usual shape.
func (s *Server) serveUnrouted(x *httpapi.Exchange) error {
	if x.R.Method == http.MethodOptions {
		x.AnswerPreflight()
		return nil
	}

	if allowed := s.methodsAt(x.R); len(allowed) > 0 {
		x.W.Header().Set("Allow", strings.Join(allowed, ", "))
		return &agx.Error{
			Kind:    agx.KindInvalidInput,
			Code:    httpapi.CodeWrongMethod,
			Message: "this route takes " + strings.Join(allowed, " or "),
		}
	}
	return serveViewer(x)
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

func noSuchRoute(*httpapi.Exchange) error {
	return &agx.Error{Kind: agx.KindNotFound, Message: "there is no such route; /openapi.json lists them"}
}
