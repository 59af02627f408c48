package server

import (
	"encoding/json"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
)

// An end user is shown what was said, and how the run stands. Tools' arguments and results, reasoning, what agents tell
// each other and a reply that a guard refused are the operator's. This file names what is shown, and not what is
// hidden, so that a field which is added later stays hidden.

// isEndUser reports whether the caller is shown only that.
func isEndUser(x *httpapi.Exchange) bool {
	return !x.Key.Has(access.ScopeCall) && !x.Key.Has(access.ScopeApprove)
}

func showRunToEndUser(run *agent.Run) {
	shown := agent.Run{
		ID:           run.ID,
		Team:         run.Team,
		Workflow:     run.Workflow,
		Status:       run.Status,
		Reason:       run.Reason,
		Error:        errorForEndUser(run.Error),
		RetryAt:      run.RetryAt,
		WakeAt:       run.WakeAt,
		Conversation: run.Conversation,
		Owner:        run.Owner,
		Title:        run.Title,
		CreatedAt:    run.CreatedAt,
		UpdatedAt:    run.UpdatedAt,
		Agent:        run.Agent,
		Unread:       run.Unread,
		Answer:       run.Answer,
		Messages:     access.OnlySaid(run.Messages),
		Steps:        run.Steps,
		Totals:       run.Totals,
		Sequence:     run.Sequence,
	}
	for _, w := range run.Waiting {
		shown.Waiting = append(shown.Waiting, agent.Waiting{
			Run:       w.Run,
			Call:      w.Call,
			Agent:     w.Agent,
			Tool:      w.Tool,
			Arguments: json.RawMessage("{}"),
			WaitsFor:  w.WaitsFor,
			Question:  w.Question,
			Since:     w.Since,
			StepKind:  w.StepKind,
			Until:     w.Until,
		})
	}
	*run = shown
}

// errorForEndUser keeps the words only of the caller's own limits. A provider's may quote the request.
func errorForEndUser(e *agx.Error) *agx.Error {
	switch {
	case e == nil:
		return nil
	case e.Code == access.Code:
		return &agx.Error{Kind: e.Kind, Code: e.Code, Message: e.Message, Retryable: e.Retryable}
	}
	return &agx.Error{Kind: e.Kind, Message: "the model could not answer", Retryable: e.Retryable}
}

// isForEndUser takes every durable event, so that their numbers have no gaps.
func isForEndUser(ev agent.Event) bool {
	switch ev.Name {
	case agx.StreamStarted, agx.StreamReset, agx.TextDelta, agx.JSONDelta, agent.RouteMessageDelta:
		return !ev.Inner
	}
	return !ev.Live
}

func eventForEndUser(ev agent.Event) agent.Event {
	if ev.Live {
		return ev
	}
	shown := agent.Event{
		Event: agx.Event{Name: ev.Name, Error: errorForEndUser(ev.Error)},
		EventInfo: agent.EventInfo{
			Run:      ev.Run,
			Sequence: ev.Sequence,
			Agent:    ev.Agent,
			Parent:   ev.Parent,
			Inner:    ev.Inner,
			At:       ev.At,
			Call:     ev.Call,
			Replaces: ev.Replaces,
			Tool:     ev.Tool,
			Step:     ev.Step,
			StepKind: ev.StepKind,
			WakeAt:   ev.WakeAt,
			To:       ev.To,
			InboxID:  ev.InboxID,
			Question: ev.Question,
			WaitsFor: ev.WaitsFor,
			Action:   ev.Action,
			Status:   ev.Status,
			Reason:   ev.Reason,
			RetryAt:  ev.RetryAt,
		},
	}
	if ev.Name == agent.MessageRefused || ev.Action == agent.Answer {
		shown.Detail = ev.Detail
	}
	if ev.Route != nil && ev.Parent == "" {
		shown.Route = &agent.Route{Next: ev.Route.Next, MessageToHuman: ev.Route.MessageToHuman}
	}
	if ev.Response != nil && !ev.Inner {
		shown.MsgID = ev.MsgID
		shown.Response = &agx.Response{Messages: access.OnlySaid(ev.Response.Messages)}
	}
	return shown
}
