package server

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/jsonx"
)

func (s *Server) startRun(x *exchange) error {
	text, uploads, err := x.readBody()
	if err != nil {
		return err
	}
	var in agent.Input
	if err := decode(text, &in); err != nil {
		return err
	}
	if err := checkFiles(in.Files); err != nil {
		return err
	}
	for _, u := range uploads {
		if u.field == "mask" {
			return invalid("mask", "a run takes no mask")
		}
		in.Files = append(in.Files, u.File)
	}
	in.IdempotencyKey = cmp.Or(x.r.Header.Get("Idempotency-Key"), in.IdempotencyKey)
	if in.Values == nil {
		in.Values = map[string]string{}
	}
	in.Values["agx_owner"] = x.key.Owner // the one value that tools can trust, since a caller cannot set it
	runner := x.runner()
	if in.Conversation == "" {
		runner = runner.As(x.key.Owner)
	}
	run, err := runner.Start(x.ctx, in)
	return reply(x, http.StatusAccepted, run, err)
}

func (s *Server) listRuns(x *exchange) error {
	q := query{x: x}
	filter := agent.Filter{Status: agent.Status(q.text("status")), Limit: q.count("limit"), Before: q.text("before")}
	if q.err != nil {
		return q.err
	}
	runs, err := x.runner().List(x.ctx, filter)
	return reply(x, http.StatusOK, map[string][]*agent.Run{"runs": runs}, err)
}

func (s *Server) listTeams(x *exchange) error {
	return reply(x, http.StatusOK, map[string][]string{"teams": s.opts.Runner.Teams()}, nil)
}

func (s *Server) readRun(x *exchange) error {
	run, err := x.runner().Get(x.ctx, x.id())
	return reply(x, http.StatusOK, run, err)
}

func (s *Server) cancelRun(x *exchange) error {
	run, err := x.runner().Cancel(x.ctx, x.id())
	return reply(x, http.StatusOK, run, err)
}

func (s *Server) resumeRun(x *exchange) error {
	var body struct {
		Limits agent.Limits `json:"limits"`
		Force  bool         `json:"force"`
	}
	if err := decode(x, &body); err != nil {
		return err
	}
	if (body.Force || body.Limits != agent.Limits{}) && !x.isAdmin() {
		return forbidden("only an admin's key can change limits or force a run")
	}
	run, err := x.runner().Requeue(x.ctx, x.id(), agent.ResumeOptions{Limits: body.Limits, Force: body.Force})
	if err == nil && (run.Status == agent.StatusCompleted || run.Status == agent.StatusCancelled) {
		return &agx.Error{Kind: kindConflict, Message: "a " + string(run.Status) + " run cannot go on"}
	}
	return reply(x, http.StatusOK, run, err)
}

func (x *exchange) decide(d agent.Decision) error {
	d.By = cmp.Or(x.key.Name, x.key.ID, x.key.Owner)
	run, err := x.runner().Decide(x.ctx, x.id(), d)
	return reply(x, http.StatusOK, run, err)
}

func (s *Server) approveCall(x *exchange) error {
	var body struct {
		Call      string          `json:"call"`
		Arguments json.RawMessage `json:"arguments"`
	}
	if err := decode(x, &body); err != nil {
		return err
	}
	return x.decide(agent.Decision{Call: body.Call, Action: agent.Approve, Arguments: body.Arguments})
}

func (s *Server) denyCall(x *exchange) error {
	var body struct {
		Call   string `json:"call"`
		Reason string `json:"reason"`
	}
	if err := decode(x, &body); err != nil {
		return err
	}
	return x.decide(agent.Decision{Call: body.Call, Action: agent.Deny, Text: body.Reason})
}

func (s *Server) settleCall(x *exchange) error {
	var body struct {
		Call   string      `json:"call"`
		Result jsonx.Value `json:"result"`
		Error  *string     `json:"error"`
		Retry  bool        `json:"retry"`
	}
	if err := decode(x, &body); err != nil {
		return err
	}
	switch given := [...]bool{body.Result.Present(), body.Error != nil, body.Retry}; given {
	case [...]bool{true, false, false}:
		if body.Result.Kind() == '"' {
			body.Result = body.Result.Bytes()
		}
		return x.decide(agent.Decision{Call: body.Call, Action: agent.Supply, Text: string(body.Result)})
	case [...]bool{false, true, false}:
		return x.decide(agent.Decision{Call: body.Call, Action: agent.Fail, Text: *body.Error})
	case [...]bool{false, false, true}:
		return x.decide(agent.Decision{Call: body.Call, Action: agent.Retry})
	}
	return invalid("", "give one of result, error and retry")
}

func (s *Server) followRun(x *exchange) error {
	after, err := strconv.Atoi(cmp.Or(x.r.Header.Get("Last-Event-ID"), x.r.URL.Query().Get("after"), "0"))
	if err != nil || after < 0 {
		return invalid("Last-Event-ID", "expected the number of an event")
	}
	run, err := x.runner().Get(x.ctx, x.id())
	if err != nil {
		return err
	}
	if run.Status.Ended() && after >= run.Sequence { // tells an EventSource not to come back
		x.writeNothing()
		return nil
	}
	ctx, cancel := context.WithCancel(x.ctx)
	defer cancel()
	defer context.AfterFunc(s.draining, cancel)()
	out := x.openStream(func() { // a stream can last for days, and must not outlive its key
		if id := x.key.ID; id != "" {
			if key, _ := access.Find(ctx, s.db, id); key == nil {
				cancel()
			}
		}
	})
	defer out.close()
	if !out.comment() || x.r.Method == http.MethodHead {
		return nil
	}
	for ev, err := range x.runner().Events(ctx, x.id(), after) {
		var data []byte
		if err == nil {
			data, err = ev.MarshalJSON()
		}
		if err != nil && ctx.Err() == nil {
			s.opts.Logger.WarnContext(ctx, "ending a run's stream early", "run", run.ID, "error", err)
		}
		if ev.Live {
			ev.Sequence = 0
		}
		if err != nil || !out.send(ev.Sequence, data) {
			break // the reader comes back with Last-Event-ID
		}
	}
	return nil
}
