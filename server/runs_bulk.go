package server

import (
	"net/http"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/httpapi"
)

// cancelRuns cancels the caller's runs that have a status, or for an admin everyone's.
func (s *Server) cancelRuns(x *httpapi.Exchange) error {
	var pick agent.Selection
	if err := decodeBody(x, &pick); err != nil {
		return err
	}
	result, err := x.Runner().CancelAll(x.Ctx, pick)
	if err != nil {
		return x.FromStore(err)
	}
	return httpapi.ReplyJSON(x, http.StatusOK, result)
}

// resumeRuns hands them back to the workers.
func (s *Server) resumeRuns(x *httpapi.Exchange) error {
	var body struct {
		agent.Selection
		Limits agent.Limits `json:"limits"`
	}
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	if body.Limits != (agent.Limits{}) && !x.IsAdmin() {
		return errOverridesTeam
	}
	result, err := x.Runner().RequeueAll(x.Ctx, body.Selection, body.Limits)
	if err != nil {
		return x.FromStore(err)
	}
	return httpapi.ReplyJSON(x, http.StatusOK, result)
}
