package server

import (
	"net/http"

	"github.com/agx-framework/agx/agent"
)

// cancelRuns cancels the caller's runs that have a status, or for an admin everyone's.
func (s *Server) cancelRuns(h *httpRequest) error {
	var pick agent.Selection
	if err := decodeBody(h, &pick); err != nil {
		return err
	}
	result, err := h.runner().CancelAll(h.ctx, pick)
	if err != nil {
		return h.fromStore(err)
	}
	return replyJSON(h, http.StatusOK, result)
}

// resumeRuns hands them back to the workers.
func (s *Server) resumeRuns(h *httpRequest) error {
	var body struct {
		agent.Selection
		Limits agent.Limits `json:"limits"`
	}
	if err := decodeBody(h, &body); err != nil {
		return err
	}
	if body.Limits != (agent.Limits{}) && !h.isAdmin() {
		return errOverridesTeam
	}
	result, err := h.runner().RequeueAll(h.ctx, body.Selection, body.Limits)
	if err != nil {
		return h.fromStore(err)
	}
	return replyJSON(h, http.StatusOK, result)
}
