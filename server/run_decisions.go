package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/store"
)

func (s *Server) approveCall(x *httpapi.Exchange) error {
	var body struct {
		Call      string          `json:"call"`
		Arguments json.RawMessage `json:"arguments"`
	}
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	return decide(x, agent.Decision{Call: body.Call, Action: agent.Approve, Arguments: body.Arguments})
}

func (s *Server) denyCall(x *httpapi.Exchange) error {
	var body struct {
		Call   string `json:"call"`
		Reason string `json:"reason"`
	}
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	return decide(x, agent.Decision{Call: body.Call, Action: agent.Deny, Text: body.Reason})
}

// settleCall gives the outcome of an external tool's call, or of one that may or may not have run.
func (s *Server) settleCall(x *httpapi.Exchange) error {
	var body struct {
		Call   string      `json:"call"`
		Result jsonx.Value `json:"result"`
		Error  *string     `json:"error"`
		Retry  bool        `json:"retry"`
	}
	if err := decodeBody(x, &body); err != nil {
		return err
	}

	var given []agent.Decision
	if body.Result.Present() {
		given = append(given, agent.Decision{Call: body.Call, Action: agent.Supply, Text: body.Result.TextOrRaw()})
	}
	if body.Error != nil {
		given = append(given, agent.Decision{Call: body.Call, Action: agent.Fail, Text: *body.Error})
	}
	if body.Retry {
		given = append(given, agent.Decision{Call: body.Call, Action: agent.Retry})
	}
	if len(given) != 1 {
		return errs.Invalid("", "give one of result, error and retry")
	}
	return decide(x, given[0])
}

// decide records a decision in the caller's name.
func decide(x *httpapi.Exchange, decision agent.Decision) error {
	if x.Earlier != nil {
		return repeatRun(x)
	}
	if err := x.HoldJournal(pathID(x)); err != nil {
		return err
	}
	decision.By = callerName(x)
	decision.IdempotencyKey = x.IdempotencyKey() // it then holds even if this server dies before it stores the outcome
	run, err := x.Runner().Decide(x.Ctx, pathID(x), decision)
	if decision.Call == "" && errors.Is(err, store.ErrConflict) {
		// Sent again later, it could settle a call that its sender has never seen.
		x.RememberFailure(x.ForClient(err))
	}
	if e, ok := errors.AsType[*agx.Error](err); ok && e.Kind == agx.KindInvalidInput && e.Path == "text" {
		return errs.Invalid("result", "%s", e.Message) // that is the body's name for it
	}
	if err != nil {
		return x.FromStore(err)
	}
	return replyRun(x, http.StatusOK, run)
}

// callerName says who decides, for the record.
func callerName(x *httpapi.Exchange) string { return cmp.Or(x.Key.Name, x.Key.ID, x.Key.Owner) }
