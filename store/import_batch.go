package store

import (
	"errors"
	"fmt"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
)

// exportedPart is a batch's line or one of its calls, as export_batch.go writes them.
type exportedPart struct {
	Batch      string            `json:"batch"`
	Line       int               `json:"line"`
	File       string            `json:"file"`
	State      storage.LineState `json:"state"`
	Submission int               `json:"submission"`
	Request    jsonx.Value       `json:"request"`
	Result     jsonx.Value       `json:"result"`
	Call       jsonx.Value       `json:"call"`
}

// incomingPart is a part that has been read and checked. It is a call if call is not nil, and otherwise a line.
type incomingPart struct {
	conversation string
	line         storage.BatchLine
	call         *storage.Call
}

func isBatchPart(text jsonx.Value) bool {
	return text.Get("version").Count() == batchPartVersion && text.Get("batch") != nil
}

func readBatchPart(text jsonx.Value) (*incomingPart, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	var part exportedPart
	if err := jsonx.Unmarshal(jsonx.Minify(text), &part); err != nil {
		return nil, explain(err)
	}
	if part.Line < 1 {
		return nil, errors.New("line: expected a number from 1")
	}
	if part.Call != nil {
		return part.asCall()
	}
	return part.asLine()
}

func (part exportedPart) asCall() (*incomingPart, error) {
	bodies := []jsonx.Value{part.Call}
	calls, err := decodeCalls(bodies)
	if err != nil {
		return nil, err
	}
	rows, err := callRows(calls, bodies)
	if err != nil {
		return nil, err
	}
	if rows[0].ID == "" {
		return nil, errors.New("call: it has no id")
	}
	rows[0].Line = part.Line
	return &incomingPart{conversation: part.Batch, call: &rows[0]}, nil
}

func (part exportedPart) asLine() (*incomingPart, error) {
	isOpen := part.State == storage.LinePending || part.State == storage.LineDeferred
	switch {
	case !isOpen && !part.State.HasEnded():
		return nil, errors.New("state: expected pending, deferred, answered or failed")
	case isOpen && (!part.Request.IsObject() || part.Result != nil):
		return nil, errors.New("a line that has not ended has a request, and no result")
	case !isOpen && !part.Result.IsObject():
		return nil, errors.New("result: expected an object")
	}
	line := storage.BatchLine{
		Number:     part.Line,
		File:       part.File,
		State:      part.State,
		Submission: part.Submission,
		Request:    part.Request,
		Result:     part.Result,
	}
	return &incomingPart{conversation: part.Batch, line: line}, nil
}

// host is the conversation that came last in an import, and so the only one to which parts may be added.
type host struct {
	id, owner string
	refused   bool

	// row is looked up once in a transaction. It is then nil if the conversation takes no parts.
	row      *storage.Conversation
	lookedUp bool
}

// find returns nil for a conversation that was refused or has been deleted since, and for one whose run is live in this
// store, which knows best how that stands.
func (h *host) find(tx *storage.Tx) *storage.Conversation {
	if h.lookedUp || h.refused {
		return h.row
	}
	h.lookedUp = true
	c, err := tx.Conversation(storage.OwnedBy(h.owner), h.id)
	if err == nil && tx.CheckNoLiveRun(c) == nil {
		h.row = c
	}
	return h.row
}

// save adds a part that the store lacks, or the result of a line that has none here.
func (part *incomingPart) save(tx *storage.Tx, latest *host) (outcome, error) {
	if part.conversation != latest.id {
		const format = "it is part of a batch, and must follow the line of conversation %q"
		return refused, fmt.Errorf(format, textx.Excerpt(part.conversation, quotedIDLength))
	}
	c := latest.find(tx)
	if c == nil {
		return uncounted, nil
	}
	if part.call != nil {
		tx.ImportLineCall(c, *part.call)
		return uncounted, nil
	}

	switch state := tx.LineState(c, part.line.Number); {
	case state == "":
		tx.InsertLine(c, part.line)
	case !state.HasEnded() && (part.line.State.HasEnded() || part.line.Submission != 0):
		tx.UpdateLine(c, part.line)
	}
	return uncounted, nil
}
