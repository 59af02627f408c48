package server

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/store"
)

// Runs and calls are stored with the causes of the server's own errors, for the operator. This file takes them out of
// what is sent, as package httpapi does for an error or a response.

func hideInCalls(calls []store.Call) {
	for i := range calls {
		call := &calls[i]
		call.Error = httpapi.HideCause(call.Error)
		call.Response = httpapi.HideInResponse(call.Response)
	}
}

func hideInRun(x *httpapi.Exchange, run *agent.Run) {
	run.Detail = shownDetail(x, run.Detail, run.Reason, run.Error)
	run.Error = shownError(x, run.Error, run.Reason)
	if isEndUser(x) {
		showRunToEndUser(run)
	}
}

func hideInEvent(x *httpapi.Exchange, ev *agent.Event) {
	ev.Detail = shownDetail(x, ev.Detail, ev.Reason, ev.Error)
	ev.Error = shownError(x, ev.Error, ev.Reason)
	ev.Response = httpapi.HideInResponse(ev.Response)
	for i := range ev.Attempts {
		attempt := &ev.Attempts[i]
		attempt.Error = httpapi.HideCause(attempt.Error)
	}
	if isEndUser(x) {
		*ev = eventForEndUser(*ev)
	}
}

// hidesSetup reports whether a run's trouble is with its setup, which may quote a command, a path or an address that
// only an admin may know of.
func hidesSetup(x *httpapi.Exchange, reason agent.Reason) bool {
	return reason == agent.ReasonSetup && !x.IsAdmin()
}

// shownDetail returns what the caller may see of a run's or an event's detail, which may quote its error or a panic.
func shownDetail(x *httpapi.Exchange, detail string, reason agent.Reason, e *agx.Error) string {
	switch {
	case detail == "":
		return ""
	case httpapi.OwnFailure(e) != "":
		return httpapi.OwnFailure(e)
	case reason == agent.ReasonPanic:
		return httpapi.ServerFailed
	case hidesSetup(x, reason):
		return httpapi.SetupFailed
	case e != nil:
		return httpapi.HideQuotedCause(detail)
	}
	return detail
}

func shownError(x *httpapi.Exchange, e *agx.Error, reason agent.Reason) *agx.Error {
	if e != nil && hidesSetup(x, reason) {
		return &agx.Error{Kind: e.Kind, Message: httpapi.SetupFailed, Retryable: e.Retryable}
	}
	return httpapi.HideCause(e)
}
