package agx

import (
	"time"

	"github.com/agx-framework/agx/internal/modelrules"
)

// warnOfRetirement comes after strict mode's check, since it is advice and changes nothing.
func (out *outgoing) warnOfRetirement() {
	m := &out.model
	state := describeRetirement(m.Closes)
	if state == "" {
		return
	}
	if m.Successor != "" {
		state += "; its successor is " + m.Successor
	}
	if out.request.Type.conversational() { // no other call can be evaluated
		closing := modelrules.Closing{
			Provider: out.backend.name, Model: out.request.Model, Home: m.Provider, Successor: m.Successor,
		}
		state += closing.Advice()
	}
	out.warnings.add(WarnModelClosing, "model", "%s %s", m.Name, state)
}

// describeRetirement puts ModelInfo.Closes into words, or returns "" if there is nothing to say yet.
func describeRetirement(closes string) string {
	if closes == "" {
		return ""
	}
	day, err := time.Parse(time.DateOnly, closes)
	switch {
	case err != nil: // it is "past"
		return "has been shut down by its maker"
	case time.Until(day) > modelrules.ClosingNotice:
		return ""
	case time.Until(day) < 0:
		return "was due to close on " + closes
	}
	return "is reported to close on " + closes
}
