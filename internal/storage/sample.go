package storage

import (
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// A sample of calls is drawn in two steps. All that a filter picks are skimmed, a stretch of rows at a time, so that no
// transaction is long. Then the few that were drawn are read whole.

// CallFilter picks among the calls that did not fail, still have their content, and were not an evaluation's. A zero
// field picks all.
type CallFilter struct {
	Scope Scope
	// Models lists names with no provider.
	Models []string
	// Since and Until bound the time at which a call began. Until is exclusive.
	Since, Until time.Time
	// Of picks the conversations that they are in. Its Limit is not read.
	Of ConversationFilter
}

// SkimmedCall is a call in whose JSON blanks stand for the long strings.
type SkimmedCall struct {
	// Seq is its row's number.
	Seq int64
	// Line is the number of the batch's line that it was made for, or 0.
	Line int
	// Body is the JSON of the store.Call.
	Body jsonx.Value
	// Result is that line's, and is empty unless it was answered.
	Result jsonx.Value
}

// LastCallSeq returns the highest row number of any call, or 0.
func (tx *Tx) LastCallSeq() (seq int64) {
	tx.query("SELECT coalesce(max(seq), 0) FROM agx_calls").row(&seq)
	return seq
}

// SkimCalls visits the calls that a filter picks, among the rows above after and up to last, in no order. Visit must
// not use the transaction.
func (tx *Tx) SkimCalls(f CallFilter, after, last int64, visit func(SkimmedCall)) {
	var w where
	stretch := "seq > " + w.bind(after) + " AND seq <= " + w.bind(last)
	w.and(stretch)
	w.seenBy(f.Scope)
	w.during("started_at", f.Since, f.Until)
	w.and("failed = 0 AND conversation <> ?", noConversation)
	w.and("team <> ? AND substr(team, 1, ?) <> ?", EvalTeam, len(trialTeams), trialTeams)
	if len(f.Models) > 0 {
		var models []string
		for _, model := range f.Models {
			models = append(models, w.bind(Clean(model)))
		}
		w.and("model IN (" + strings.Join(models, ", ") + ")")
	}

	// Each conversation of the stretch is judged once, and not for each of its calls, of which a batch has very many.
	of := where{args: w.args}
	tx.pickConversations(&of, f.Of)
	if len(of.conditions) > 0 {
		of.and("seq IN (SELECT conversation FROM agx_calls WHERE " + stretch + ")")
		w.args = of.args
		w.and("conversation IN (SELECT seq FROM agx_conversations" + of.clause() + ")")
	}

	const selectCalls = `SELECT seq, line, body, CASE WHEN line <> 0 THEN (SELECT result FROM agx_batch_lines l
		WHERE l.conversation = agx_calls.conversation AND l.number = agx_calls.line
		AND l.state = '` + string(LineAnswered) + "') END FROM agx_calls"
	var call SkimmedCall
	var body, result []byte
	tx.query(selectCalls+w.clause(), w.args...).each([]any{&call.Seq, &call.Line, &body, &result}, func() {
		call.Body = skeletonOf(body)
		call.Result = skeletonOf(result)
		visit(call)
	})
}

// DrawnCall is a call with its place.
type DrawnCall struct {
	Conversation *Conversation
	// Body is the JSON of the store.Call, with null for its request.
	Body jsonx.Value
	// Number is its place among [Tx.Calls], from 1. It is 0 for the call of a batch's line.
	Number int
	// Line is that line, with its Number, Request and Result.
	Line BatchLine
}

// DrawCall returns the call with a row number, or nil if it has been deleted or the scope does not see it.
func (tx *Tx) DrawCall(scope Scope, seq int64) *DrawnCall {
	var call DrawnCall
	var conversation int64
	var body []byte
	const selectCall = "SELECT conversation, line, body FROM agx_calls WHERE seq = $1"
	tx.query(selectCall, seq).row(&conversation, &call.Line.Number, &body)
	call.Conversation = tx.ConversationAt(conversation)
	if call.Conversation == nil || !scope.Sees(call.Conversation.Owner) {
		return nil
	}
	call.Body = tx.packedCall(body).WithoutRequest()

	if call.Line.Number == 0 {
		const count = "SELECT count(*) FROM agx_calls WHERE conversation = $1 AND seq <= $2 AND line = 0"
		tx.query(count, conversation, seq).row(&call.Number)
		return &call
	}
	var request, result []byte
	const selectLine = "SELECT request, result FROM agx_batch_lines WHERE conversation = $1 AND number = $2"
	tx.query(selectLine, conversation, call.Line.Number).row(&request, &result)
	call.Line.Request = tx.unpack(request).OrNil()
	call.Line.Result = tx.unpack(result).OrNil()
	return &call
}
