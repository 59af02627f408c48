package storage

import (
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// A batch is a run, but its lines are too many to be entries of a journal, which is read whole. They are rows that
// belong to the run's conversation, and so share its blobs and go when it is deleted. They are read only by the page.
//
// A line's calls are in the ledger under that conversation, and count in its totals. They have no response, since the
// line has it. Whatever reads all of a conversation's calls at once leaves them out.

// The teams of the runs that have lines. An evaluation is stored as a batch is.
const (
	BatchTeam = "agx-batch"
	EvalTeam  = "agx-eval"
)

// trialTeams begins the name of the team in each run that is an evaluation's trial.
const trialTeams = EvalTeam + "-"

// TrialTeam names the team in the runs of an evaluation's trials. Under its own name, a worker that has the team with
// its real tools would take over a trial that a crash has left.
func TrialTeam(evaluationID string) string { return trialTeams + evaluationID }

// IsTrialTeam reports whether a team has such a name.
func IsTrialTeam(team string) bool { return strings.HasPrefix(team, trialTeams) }

// IsEvaluations reports whether a team is that of an evaluation, or of one of its trials.
func IsEvaluations(team string) bool { return team == EvalTeam || IsTrialTeam(team) }

// NounOf returns what a message calls a run of one of those teams.
func NounOf(team string) string {
	if team == EvalTeam {
		return "evaluation"
	}
	return "batch"
}

// IsForWorkers reports whether a worker may take a run up once it is due. All batches have one team, so its name does
// not show that a worker's client is the one that a batch was meant for. Only those started for workers are theirs.
// No worker has the team of evaluations.
func (r *Run) IsForWorkers() bool { return r.Managed || (r.Team != BatchTeam && r.Team != EvalTeam) }

// LineState says where a batch's line stands.
type LineState string

// The states. A line that is answered or failed has ended, and after that only [Tx.DeferLines] can change it.
const (
	LinePending LineState = "pending"
	// LineDeferred is pending after a failure that was none of its own, and comes after the others.
	LineDeferred LineState = "deferred"
	LineAnswered LineState = "answered"
	LineFailed   LineState = "failed"
)

// HasEnded reports whether a line in this state has its result.
func (s LineState) HasEnded() bool { return s == LineAnswered || s == LineFailed }

// BatchLine is a row of agx_batch_lines.
type BatchLine struct {
	// Number is its place in the input, from 1. Numbers may have gaps.
	Number int
	// File names the file that it was made from, or is empty.
	File  string
	State LineState
	// Submission is the number of the submission to a provider's batch API that has it, or 0. It is 0 once it has ended.
	Submission int
	// Request is nil if the line could not be read. Result is nil until the line has ended. It has the response or the
	// error, under the keys of a store.Call.
	Request, Result jsonx.Value
}

// InsertLine adds a line to a conversation that is saved, and has none with that number.
func (tx *Tx) InsertLine(c *Conversation, line BatchLine) {
	const statement = `INSERT INTO agx_batch_lines (conversation, number, file, state, submission, request, result)
		VALUES ($1, $2, $3, $4, $5, $6, $7)`
	request := tx.pack(c.Seq, line.Request)
	result := tx.packCall(c.Seq, Call{Body: line.Result})
	tx.exec(statement, c.Seq, line.Number, Clean(line.File), line.State, line.Submission, request, result)
}

// LineState returns the state of a line, and in a writing transaction locks it. The state is "" if there is no such
// line, as when the conversation has been deleted. Only the conversation's Seq and ID are read.
func (tx *Tx) LineState(c *Conversation, number int) (state LineState) {
	// SQLite may have given a deleted conversation's Seq to another.
	const statement = `SELECT state FROM agx_batch_lines WHERE conversation = $1 AND number = $2
		AND EXISTS (SELECT 1 FROM agx_conversations WHERE seq = $1 AND id = $3)`
	tx.query(statement+tx.forUpdate(), c.Seq, number, c.ID).row(&state)
	return state
}

// UpdateLine stores the State, Submission and Result of a line for which [Tx.LineState] has just said that it has not
// ended.
func (tx *Tx) UpdateLine(c *Conversation, line BatchLine) {
	const statement = `UPDATE agx_batch_lines SET state = $3, submission = $4, result = $5
		WHERE conversation = $1 AND number = $2`
	tx.exec(statement, c.Seq, line.Number, line.State, line.Submission, tx.packCall(c.Seq, Call{Body: line.Result}))
}

// DeferLines takes back the results of some failed lines, so that they are tried again after the others.
func (tx *Tx) DeferLines(c *Conversation, numbers []int) {
	const statement = `UPDATE agx_batch_lines SET state = $3, result = NULL
		WHERE conversation = $1 AND number = $2 AND state = $4`
	for _, number := range numbers {
		tx.exec(statement, c.Seq, number, LineDeferred, LineFailed)
	}
}

// AssignLines gives some pending lines to a submission.
func (tx *Tx) AssignLines(c *Conversation, numbers []int, submission int) {
	const statement = "UPDATE agx_batch_lines SET submission = $3 WHERE conversation = $1 AND number = $2 AND state = $4"
	for _, number := range numbers {
		tx.exec(statement, c.Seq, number, submission, LinePending)
	}
}

// ReleaseLines takes back the pending lines of a submission.
func (tx *Tx) ReleaseLines(c *Conversation, submission int) {
	const statement = `UPDATE agx_batch_lines SET submission = 0
		WHERE conversation = $1 AND state = $2 AND submission = $3`
	tx.exec(statement, c.Seq, LinePending, submission)
}

// CountLines returns how many of a conversation's lines are in each state.
func (tx *Tx) CountLines(c *Conversation) map[LineState]int {
	counts := map[LineState]int{}
	var state LineState
	var count int
	const statement = "SELECT state, count(*) FROM agx_batch_lines WHERE conversation = $1 GROUP BY state"
	tx.query(statement, c.Seq).each([]any{&state, &count}, func() { counts[state] = count })
	return counts
}

// HasLines reports whether a conversation is a batch's.
func (tx *Tx) HasLines(c *Conversation) bool {
	return tx.query("SELECT 1 FROM agx_batch_lines WHERE conversation = $1 LIMIT 1", c.Seq).exists()
}

// deleteLines removes a batch's lines, and leaves only the spend of their calls. It goes a slice at a time, because
// SQLite keeps in memory every page that one statement changes.
func (tx *Tx) deleteLines(c *Conversation) {
	const (
		sliceRows = 2048
		lines     = `DELETE FROM agx_batch_lines WHERE conversation = $1
			AND number IN (SELECT number FROM agx_batch_lines WHERE conversation = $1 ORDER BY number LIMIT $2)`
		calls = `UPDATE agx_calls SET conversation = $2, former = $3, body = $4
			WHERE seq IN (SELECT seq FROM agx_calls WHERE conversation = $1 ORDER BY seq LIMIT $5)`
	)
	if tx.db.postgres || !tx.HasLines(c) {
		return
	}
	for tx.HasLines(c) {
		tx.exec(lines, c.Seq, sliceRows)
	}
	for tx.query("SELECT 1 FROM agx_calls WHERE conversation = $1 LIMIT 1", c.Seq).exists() {
		tx.exec(calls, c.Seq, noConversation, c.ID, []byte{}, sliceRows)
	}
}

// LineFilter picks a page of a batch's lines, and says what is read of them.
type LineFilter struct {
	// State, unless it is empty, picks the lines in that state whose Submission is as given.
	State      LineState
	Submission int
	// After is the number of the last line of the page before.
	After int
	// Requests and Results say which of the two are read.
	Requests, Results bool
}

// A page ends at maxPageRows, or with the row that brings it to maxPageBytes.
const (
	maxPageRows  = 256
	maxPageBytes = 1 << 20
)

// Lines returns the next page of a conversation's lines, in order. It is empty only after the last.
func (tx *Tx) Lines(c *Conversation, f LineFilter) []BatchLine {
	var w where
	w.and("conversation = ?", c.Seq)
	if f.State != "" {
		w.and("state = ? AND submission = ?", f.State, f.Submission)
	}
	w.and("number > ?", f.After)
	bodies := columnIf(f.Requests, "request") + ", " + columnIf(f.Results, "result")
	statement := "SELECT number, file, state, submission, " + bodies + " FROM agx_batch_lines" + w.clause() +
		" ORDER BY number LIMIT " + w.bind(maxPageRows)

	var page []BatchLine
	var line BatchLine
	var request, result []byte // each scan makes new slices
	size := 0
	destinations := []any{&line.Number, &line.File, &line.State, &line.Submission, &request, &result}
	tx.query(statement, w.args...).each(destinations, func() {
		if size < maxPageBytes {
			line.Request = request
			line.Result = result
			page = append(page, line)
			size += len(request) + len(result)
		}
	})
	return tx.unpackPage(page)
}

func columnIf(wanted bool, column string) string {
	if wanted {
		return column
	}
	return "NULL"
}

// unpackPage cuts a page shorter if its blobs make it too large.
func (tx *Tx) unpackPage(page []BatchLine) []BatchLine {
	size := 0
	for i := range page {
		if size >= maxPageBytes {
			return page[:i]
		}
		line := &page[i]
		line.Request = tx.unpack(line.Request).OrNil()
		line.Result = tx.unpack(line.Result).OrNil()
		size += len(line.Request) + len(line.Result)
	}
	return page
}

// Line returns one line with its request. Its State is "" if there is none.
func (tx *Tx) Line(c *Conversation, number int) BatchLine {
	const statement = "SELECT state, submission, request FROM agx_batch_lines WHERE conversation = $1 AND number = $2"
	line := BatchLine{Number: number}
	var request []byte
	tx.query(statement, c.Seq, number).row(&line.State, &line.Submission, &request)
	line.Request = tx.unpack(request).OrNil()
	return line
}

// LineCall is a call that was made for a batch's line.
type LineCall struct {
	// Seq is its row's number.
	Seq  int64
	Line int
	// Body is the JSON of the store.Call.
	Body jsonx.Value
}

// LineCalls returns the next page of the calls of a conversation's lines, from the first whose Seq is above after.
func (tx *Tx) LineCalls(c *Conversation, after int64) []LineCall {
	const statement = `SELECT seq, line, body FROM agx_calls WHERE conversation = $1 AND seq > $2 AND line <> 0
		ORDER BY seq LIMIT $3`
	var page []LineCall
	var call LineCall
	var body []byte // each scan makes a new slice
	tx.query(statement, c.Seq, after, maxPageRows).each([]any{&call.Seq, &call.Line, &body}, func() {
		call.Body = body
		page = append(page, call)
	})
	for i := range page {
		page[i].Body = tx.unpack(page[i].Body)
	}
	return page
}

// ImportLineCall adds the call of a line to a conversation that is saved, unless it has it. One that stayed in the
// ledger when the owner deleted a conversation of this id gets its content back, and is not counted again.
func (tx *Tx) ImportLineCall(c *Conversation, call Call) {
	seq, conversation, found := tx.findCall(c, call.StartedAt, call.ID)
	switch {
	case !found:
		tx.InsertCall(c, call)
	case conversation == noConversation:
		const statement = "UPDATE agx_calls SET conversation = $2, former = NULL, line = $3, body = $4 WHERE seq = $1"
		tx.exec(statement, seq, c.Seq, call.Line, tx.pack(c.Seq, call.Body))
	}
}

// findCall looks among the calls of a conversation, and those that its owner's deleted ones of the same id have left.
func (tx *Tx) findCall(c *Conversation, startedAt time.Time, id string) (seq, conversation int64, found bool) {
	// The sum and the concatenation leave the index of times as the only one that can be used.
	const statement = `SELECT seq, conversation FROM agx_calls WHERE started_at = $1 AND id = $2 AND owner = $3
		AND (conversation + 0 = $4 OR former || '' = $5) LIMIT 1`
	found = tx.query(statement, startedAt.UnixMicro(), Clean(id), c.Owner, c.Seq, c.ID).row(&seq, &conversation)
	return seq, conversation, found
}
