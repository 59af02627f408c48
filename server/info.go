package server

import (
	"net/http"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
)

func (s *Server) reportUsage(x *exchange) error {
	q := query{x: x}
	usage := store.UsageQuery{Since: q.time("since"), Until: q.time("until")}
	for by := range strings.FieldsFuncSeq(q.text("by"), func(r rune) bool { return r == ',' }) {
		usage.By = append(usage.By, store.Grouping(by))
	}
	if q.err != nil {
		return q.err
	}
	report, err := x.store().Usage(x.ctx, usage)
	return reply(x, http.StatusOK, report, err)
}

func (s *Server) listModels(x *exchange) error {
	models := slices.DeleteFunc(s.opts.Catalog.Models(), func(m agx.ModelInfo) bool { return m.Closes == "past" || !x.key.Allows(m.Provider, m.Name) })
	return reply(x, http.StatusOK, map[string][]agx.ModelInfo{"models": models}, nil)
}

func (s *Server) describeCaller(x *exchange) error {
	return reply(x, http.StatusOK, struct {
		Key    string   `json:"key,omitzero"`
		Owner  string   `json:"owner"`
		Scopes []string `json:"scopes"`
	}{x.key.ID, x.key.Owner, x.key.Scopes}, nil)
}

var healthy = map[string]string{"status": "ok"}

func (s *Server) reportHealth(x *exchange) error { return reply(x, http.StatusOK, healthy, nil) }

func (s *Server) reportReadiness(x *exchange) error {
	if s.draining.Err() != nil {
		return &agx.Error{Kind: agx.KindOverloaded, Message: "the server is shutting down"}
	}
	return reply(x, http.StatusOK, healthy, s.opts.Store.Ping(x.ctx))
}

// fallback answers what no route does: preflights, the viewer, and errors in the usual shape.
func (s *Server) fallback(x *exchange) error {
	if x.r.Method == http.MethodOptions {
		x.answerPreflight()
		return nil
	}
	var allowed []string
	for _, method := range [...]string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: x.r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if allowed != nil {
		x.w.Header().Set("Allow", strings.Join(allowed, ", "))
		return &agx.Error{Kind: agx.KindInvalidInput, Code: codeMethod, Message: "this route takes " + strings.Join(allowed, " or ")}
	}
	if x.serveViewer() {
		return nil
	}
	return noSuchRoute(x)
}

func noSuchRoute(*exchange) error {
	return &agx.Error{Kind: agx.KindNotFound, Message: "there is no such route; /openapi.json lists them"}
}
