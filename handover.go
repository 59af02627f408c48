package agx

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/textx"
)

// The fixed words that repairs put into a history.
const (
	continueText    = "Continue."
	bridgeText      = "I have the results."
	interruptedText = "The call was interrupted before its result was saved. It may or may not have run."
	systemMark      = "[System message]\n"
)

// HandOver returns a copy of history that is legal for a model, and a warning
// for each change. It never changes history, gives the same result every time,
// and leaves a legal history as it is. A Client does this before every call.
//
// It fails only when nothing is left to send, or when the model cannot take an
// attachment of the newest user message.
func HandOver(history []Message, model ModelInfo) ([]Message, []Warning, error) {
	h := handOver{model: &model, in: withCanonicalRoles(history)}
	if err := h.run(); err != nil {
		return nil, nil, err
	}
	return h.out, h.notes, nil
}

// withCanonicalRoles copies the history only if a role is spelled otherwise.
func withCanonicalRoles(history []Message) []Message {
	copied := false
	for i := range history {
		if role := canonical(history[i].Role, roles); role != history[i].Role {
			if !copied {
				history, copied = slices.Clone(history), true
			}
			history[i].Role = role
		}
	}
	return history
}

type handOver struct {
	model    *ModelInfo
	in, out  []Message
	attached []attached
	// userLast says that the request's settings rule out a trailing assistant turn.
	userLast bool
	// reasoningFrom is the first message whose reasoning may be replayed.
	reasoningFrom int

	pairing
	nextCall, nextResult int
	turnStart            int                // index in calls of the turn that is taking its results
	deferred             []Part             // go in a user message after that turn's results
	newest               int                // the user message that the model is to answer, or -1
	begun                bool               // a message other than a system one is out
	replayed             map[string][]place // the provider's own ids that are out
	notes                warnings
	err                  *Error
}

func (h *handOver) run() *Error {
	h.pairing = pair(h.in, &h.model.Dialect)
	h.out = make([]Message, 0, len(h.in))
	if h.newest = lastIndexOf(h.in, RoleUser); h.newest < lastIndexOf(h.in, RoleAssistant) {
		h.newest = -1
	}
	for i := range h.in {
		if h.in[i].ReasoningReset {
			h.reasoningFrom = max(h.reasoningFrom, i)
		}
	}
	for i := range h.in {
		h.message(i)
	}
	h.closeTurn()
	if h.err == nil && len(h.out) == 0 {
		return invalid("messages", "there is nothing to send%s", h.notes.hint())
	}
	if h.err == nil && h.needsUserTurn() {
		h.notes.add(WarnTurnAdded, "messages", "the model needs a user turn last; %q was added", continueText)
		h.emit(User(continueText))
	}
	return h.err
}

func (h *handOver) message(i int) {
	m := h.in[i]
	if !slices.Contains(roles, string(m.Role)) {
		h.notes.add(WarnPartMoved, messagePath(i), "the role %q is unknown; the message is sent as the user's", m.Role)
		m.Role = RoleUser
	}
	if m.Role != RoleTool {
		h.closeTurn()
	}
	if len(m.Content) == 0 {
		h.notes.add(WarnBlankDropped, messagePath(i), "an empty message was left out")
		return
	}
	m.Content = h.repairParts(i, m.Role, m.Content)
	if m.Role == RoleAssistant {
		m.Content = h.dropLooseReasoning(i, m.Content)
	}
	if len(m.Content) == 0 {
		return
	}
	if m.Role == RoleSystem && h.begun && h.model.Dialect.NoLateSystem {
		h.notes.add(WarnSystemAsUser, messagePath(i), "this API has no place for a late system message; it is sent as marked user text")
		m.Role, m.Content = RoleUser, slices.Clone(m.Content)
		m.Content[0].Text = systemMark + m.Content[0].Text
	}
	h.emit(m)
}

func (h *handOver) emit(m Message) {
	if n := len(h.out); n > 0 && m.Role == RoleUser && h.out[n-1].Role == RoleTool && h.model.Dialect.NoUserAfterTool {
		h.notes.add(WarnTurnAdded, "messages", "this server needs an assistant turn after tool results; %q was added", bridgeText)
		h.out = append(h.out, Assistant(bridgeText))
	}
	h.out = append(h.out, m)
	h.begun = h.begun || m.Role != RoleSystem
}

// closeTurn answers the calls that have no result in place, then lets other messages follow.
func (h *handOver) closeTurn() {
	var results []Part
	for i := h.turnStart; i < h.nextCall; i++ {
		switch call := &h.calls[i]; {
		case call.placed:
		case call.answered:
			h.notes.add(WarnPartMoved, call.result.String(), "the result was moved to follow its call")
			results = append(results, *h.result(call.result, &h.in[call.result.message].Content[call.result.part], call.id))
		default:
			h.notes.add(WarnCallUnanswered, call.at.String(), "the call has no result; the model is told that it was interrupted")
			results = append(results, Part{Type: PartToolResult, CallID: call.id, Output: interruptedText, IsError: true})
		}
	}
	h.turnStart = h.nextCall
	if results != nil {
		h.emit(Message{Role: RoleTool, Content: results})
	}
	if h.deferred != nil {
		h.emit(Message{Role: RoleUser, Content: h.deferred})
		h.deferred = nil
	}
}

func (h *handOver) needsUserTurn() bool {
	last := h.out[len(h.out)-1]
	if !h.begun {
		return h.model.Dialect.NoLateSystem
	}
	if last.Role != RoleAssistant {
		return false
	}
	final := &last.Content[len(last.Content)-1]
	if final.Type == PartProvider { // a paused turn, which goes back as it is
		return false
	}
	endsInSpace := strings.TrimRight(final.Text, " \t\r\n") != final.Text || textx.Blank(final.Text)
	return h.model.NoPrefill || h.userLast || (h.model.Dialect.NoBlankText && endsInSpace)
}
