package server

import (
	"regexp"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/store"
)

// The cause of one of the server's own errors, of kind store or internal, may name the database's address, its user or
// a path. Runs and calls are stored with such causes, for the operator, so they are taken out of all that is sent.

const (
	storeFailed  = "the server's store failed"
	serverFailed = "the server failed"
	setupFailed  = "the run could not be set up; an admin can see why"
)

// quotedCause matches one of the server's own errors where the client quotes it, in a later error or in the warning
// that a fallback was tried. The groups are the words before its cause, and any after it.
var quotedCause = regexp.MustCompile(
	`(?s)((?:failed \(|failed too: |retry after: )(?:[^\s:]+: )?(?:internal|store))[: ].*?(\); \S+ was tried next)?$`)

func hideQuotedCause(text string) string { return quotedCause.ReplaceAllString(text, "$1$2") }

// ownFailure returns the fixed sentence for one of the server's own errors, and "" for any other or for nil.
func ownFailure(e *agx.Error) string {
	switch {
	case e == nil:
		return ""
	case e.Kind == agx.KindStore:
		return storeFailed
	case e.Kind == agx.KindInternal:
		return serverFailed
	}
	return ""
}

// hideCause returns a copy of an error, which may be nil.
func hideCause(e *agx.Error) *agx.Error {
	if e == nil {
		return nil
	}
	hidden := *e
	hidden.Message = hideQuotedCause(e.Message)
	if sentence := ownFailure(e); sentence != "" {
		hidden.Message = sentence
	}
	hidden.Partial = hideInResponse(e.Partial)
	return &hidden
}

// hideInResponse leaves the response as it is, since middleware may have kept it. It may be nil.
func hideInResponse(res *agx.Response) *agx.Response {
	if res == nil || len(res.Warnings) == 0 {
		return res
	}
	hidden := *res
	hidden.Warnings = slices.Clone(res.Warnings)
	for i, warning := range res.Warnings {
		hidden.Warnings[i].Message = hideQuotedCause(warning.Message)
		if warning.Code == agx.WarnNotStored {
			hidden.Warnings[i].Message = "the reply was not stored; the server's log has the cause"
		}
	}
	return &hidden
}

func hideInCalls(calls []store.Call) {
	for i := range calls {
		call := &calls[i]
		call.Error = hideCause(call.Error)
		call.Response = hideInResponse(call.Response)
	}
}

func (h *httpRequest) hideInRun(run *agent.Run) {
	run.Detail = h.shownDetail(run.Detail, run.Reason, run.Error)
	run.Error = h.shownError(run.Error, run.Reason)
	if h.isEndUser() {
		showRunToEndUser(run)
	}
}

func (h *httpRequest) hideInEvent(ev *agent.Event) {
	ev.Detail = h.shownDetail(ev.Detail, ev.Reason, ev.Error)
	ev.Error = h.shownError(ev.Error, ev.Reason)
	ev.Response = hideInResponse(ev.Response)
	for i := range ev.Attempts {
		attempt := &ev.Attempts[i]
		attempt.Error = hideCause(attempt.Error)
	}
	if h.isEndUser() {
		*ev = eventForEndUser(*ev)
	}
}

// hidesSetup reports whether a run's trouble is with its setup, which may quote a command, a path or an address that
// only an admin may know of.
func (h *httpRequest) hidesSetup(reason agent.Reason) bool {
	return reason == agent.ReasonSetup && !h.isAdmin()
}

// shownDetail returns what the caller may see of a run's or an event's detail, which may quote its error or a panic.
func (h *httpRequest) shownDetail(detail string, reason agent.Reason, e *agx.Error) string {
	switch {
	case detail == "":
		return ""
	case ownFailure(e) != "":
		return ownFailure(e)
	case reason == agent.ReasonPanic:
		return serverFailed
	case h.hidesSetup(reason):
		return setupFailed
	case e != nil:
		return hideQuotedCause(detail)
	}
	return detail
}

func (h *httpRequest) shownError(e *agx.Error, reason agent.Reason) *agx.Error {
	if e != nil && h.hidesSetup(reason) {
		return &agx.Error{Kind: e.Kind, Message: setupFailed, Retryable: e.Retryable}
	}
	return hideCause(e)
}
