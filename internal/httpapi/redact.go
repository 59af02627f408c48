package httpapi

import (
	"regexp"
	"slices"

	"github.com/agx-framework/agx"
)

// The cause of one of the server's own errors, of kind store or internal, may name the database's address, its user or
// a path. Runs and calls are stored with such causes, for the operator, so they are taken out of all that is sent.

// What a client is told in place of such a cause.
const (
	StoreFailed  = "the server's store failed"
	ServerFailed = "the server failed"
)

// SetupFailed is what anyone but an admin is told of a run's trouble with its setup, which may quote a command, a path
// or an address.
const SetupFailed = "the run could not be set up; an admin can see why"

// quotedCause matches one of the server's own errors where the client quotes it, in a later error or in the warning
// that a fallback was tried. The groups are the words before its cause, and any after it.
var quotedCause = regexp.MustCompile(
	`(?s)((?:failed \(|failed too: |retry after: )(?:[^\s:]+: )?(?:internal|store))[: ].*?(\); \S+ was tried next)?$`)

// HideQuotedCause takes the cause of one of the server's own errors out of a text that quotes it.
func HideQuotedCause(text string) string { return quotedCause.ReplaceAllString(text, "$1$2") }

// OwnFailure returns the fixed sentence for one of the server's own errors, and "" for any other or for nil.
func OwnFailure(e *agx.Error) string {
	switch {
	case e == nil:
		return ""
	case e.Kind == agx.KindStore:
		return StoreFailed
	case e.Kind == agx.KindInternal:
		return ServerFailed
	}
	return ""
}

// HideCause returns a copy of an error, which may be nil, without any such cause.
func HideCause(e *agx.Error) *agx.Error {
	if e == nil {
		return nil
	}
	hidden := *e
	hidden.Message = HideQuotedCause(e.Message)
	if sentence := OwnFailure(e); sentence != "" {
		hidden.Message = sentence
	}
	hidden.Partial = HideInResponse(e.Partial)
	return &hidden
}

// HideInResponse returns a response, which may be nil, without any such cause in its warnings. It leaves the one that
// it is given as it is, since middleware may have kept it.
func HideInResponse(res *agx.Response) *agx.Response {
	if res == nil || len(res.Warnings) == 0 {
		return res
	}
	hidden := *res
	hidden.Warnings = slices.Clone(res.Warnings)
	for i, warning := range res.Warnings {
		hidden.Warnings[i].Message = HideQuotedCause(warning.Message)
		if warning.Code == agx.WarnNotStored {
			hidden.Warnings[i].Message = "the reply was not stored; the server's log has the cause"
		}
	}
	return &hidden
}
