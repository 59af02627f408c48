package server

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
)

// signalRun gives a workflow's wait its value, in the caller's name. That may be an approval, also ahead of its time,
// so the route needs the scope that a decision does.
func (s *Server) signalRun(x *httpapi.Exchange) error {
	if x.Earlier != nil {
		return repeatRun(x)
	}
	var body struct {
		Step  string          `json:"step"`
		Value json.RawMessage `json:"value"`
	}
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	if err := x.HoldJournal(pathID(x)); err != nil {
		return err
	}

	signal := agent.Signal{Step: body.Step, Value: body.Value, By: callerName(x), IdempotencyKey: x.IdempotencyKey()}
	run, err := x.Runner().Signal(x.Ctx, pathID(x), signal)
	if err != nil {
		return x.FromStore(err)
	}
	return replyRun(x, http.StatusOK, run)
}

// A fork keeps the answers to earlier waits. So one from "pay" pays again on an approval that was given for once.
var errForkReusesApprovals = httpapi.Forbidden("a fork keeps the run's approvals, so it also needs the scope approve")

// forkRun queues a new run for the workers, which goes on from one of a workflow's steps.
func (s *Server) forkRun(x *httpapi.Exchange) error {
	if !x.Key.Has(access.ScopeApprove) {
		return errForkReusesApprovals
	}
	if x.Earlier != nil {
		return repeatRun(x)
	}
	var body struct {
		Step string `json:"step"`
	}
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	if err := x.HoldJournal(pathID(x)); err != nil {
		return err
	}
	if err := checkHasFixedValues(x); err != nil {
		return err
	}

	opts := agent.ForkOptions{Step: body.Step, Managed: true, IdempotencyKey: keyOfFork(x)}
	fork, err := x.Runner().Fork(x.Ctx, pathID(x), opts)
	if err != nil {
		return x.FromStore(err)
	}
	return replyRun(x, http.StatusAccepted, fork)
}

// checkHasFixedValues refuses a run that the caller's key could not have started. Its fork would have its values.
func checkHasFixedValues(x *httpapi.Exchange) error {
	if len(x.Key.Values) == 0 {
		return nil
	}
	run, err := x.Runner().Get(x.Ctx, pathID(x))
	if err != nil {
		return x.FromStore(err)
	}
	for name, fixed := range x.Key.Values {
		if run.Values[name] != fixed {
			return httpapi.Forbidden(fmt.Sprintf("the value %q is fixed for this caller, and the run has another", name))
		}
	}
	return nil
}

// keyOfFork returns the idempotency key for the runner, or "". That keeps a fork's among those of starts, and a client
// may start a run and fork it under one key.
func keyOfFork(x *httpapi.Exchange) string {
	if x.IdempotencyKey() == "" {
		return ""
	}
	return "fork " + hex.EncodeToString(httpapi.Digest([]byte(pathID(x)), []byte(x.IdempotencyKey())))
}
