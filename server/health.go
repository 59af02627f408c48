package server

import (
	"net/http"

	"github.com/agx-framework/agx"
)

var healthy = map[string]string{"status": "ok"}

// reportHealth says that the process answers. It asks nothing of the store, since a restart would not mend that.
func (s *Server) reportHealth(h *httpRequest) error {
	return replyJSON(h, http.StatusOK, healthy)
}

// reportReadiness says whether the server should be sent requests.
func (s *Server) reportReadiness(h *httpRequest) error {
	if s.draining.Err() != nil {
		return &agx.Error{Kind: agx.KindOverloaded, Message: "the server is shutting down"}
	}
	if err := s.opts.Store.Ping(h.ctx); err != nil {
		return h.fromStore(err)
	}
	if err := s.db.CheckWritable(h.ctx); err != nil {
		return h.fromStore(err)
	}
	return replyJSON(h, http.StatusOK, healthy)
}
