package storage

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// A passage is a message that a search must find although it is in no conversation: one of a failed request, which is
// kept as its call's input, or one that was sent to a run's inbox. agx_passages holds the words of each, and they
// are few enough to be indexed as they are written.
//
// A process of version 1 knows nothing of passages. When it deletes a call or a run, the database deletes those too.
// The failed calls that it stores, before an upgrade or during one, are indexed when a search starts. Where the store
// cannot be written, a search goes through them one by one.

// unsearchableCalls selects those calls. Its condition is that of an index.
const unsearchableCalls = "SELECT seq FROM agx_calls WHERE failed <> 0 AND searchable = 0"

// wordsOfInput returns the distinct words of each message of a call's input, which may be nil.
func wordsOfInput(input jsonx.Value) (lists []string) {
	for _, body := range input.Items() {
		var m agx.Message
		_ = m.UnmarshalJSON(body) // a damaged one has no words, and must not stop a search
		lists = append(lists, distinctWords(&m))
	}
	return lists
}

func (tx *Tx) inputOfCall(seq int64) jsonx.Value {
	return tx.CallAt(seq).WithoutAttachments().Get("input")
}

// indexInput lets a search find the messages of a call's input.
func (tx *Tx) indexInput(call int64, input jsonx.Value) {
	for _, words := range wordsOfInput(input) {
		tx.insertPassage("call", call, words)
	}
}

// IndexSent lets a search find a run by a message in its inbox, which joins the conversation later or never.
func (tx *Tx) IndexSent(r *Run, m *agx.Message) {
	tx.insertPassage("run", r.Seq, distinctWords(m))
}

// insertPassage takes the column that says whose passage it is, and that one's row number.
func (tx *Tx) insertPassage(column string, seq int64, words string) {
	if words == "" {
		return
	}
	value := "$2"
	if tx.db.postgres {
		value = "array_to_tsvector(string_to_array($2, ' '))"
	}
	tx.exec("INSERT INTO agx_passages ("+column+", words) VALUES ($1, "+value+")", seq, words)
}

// unindexInputs follows [Tx.keepOnlySpend], which has locked the calls, so that none can be indexed afterwards.
func (tx *Tx) unindexInputs(c *Conversation) {
	tx.exec("DELETE FROM agx_passages WHERE call IN (SELECT seq FROM agx_calls WHERE former = $1)", c.ID)
}

// indexOlderCalls indexes the failed calls of version 1, a batch to a transaction, unless the store cannot be written.
func (db *DB) indexOlderCalls(ctx context.Context) error {
	for {
		behind := false
		err := db.Read(ctx, func(tx *Tx) error {
			behind = len(tx.query(unsearchableCalls+" LIMIT 1").numbers()) > 0
			return nil
		})
		if err != nil || !behind {
			return err
		}

		err = db.WriteInBackground(ctx, func(tx *Tx) error {
			tx.indexBatchOfOlderCalls()
			return nil
		})
		if errors.Is(err, ErrReadOnly) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (tx *Tx) indexBatchOfOlderCalls() {
	batch := unsearchableCalls + " LIMIT " + strconv.Itoa(indexEvery) + tx.forUpdate()
	for _, seq := range tx.query(batch).numbers() {
		tx.indexInput(seq, tx.inputOfCall(seq))
		tx.exec("UPDATE agx_calls SET searchable = 1 WHERE seq = $1", seq)
	}
}

// passagesWith returns a query for the call and the run of each passage that matches.
func (tx *Tx) passagesWith(w *where, s Search) string {
	switch {
	case tx.older != nil: // it has no passages, and on SQLite no table to match them in
		return "SELECT call, run FROM agx_passages"
	case tx.db.postgres:
		return "SELECT call, run FROM agx_passages WHERE words @@ " + s.bindForPostgres(w)
	}
	return `SELECT p.call, p.run FROM agx_passage_words w CROSS JOIN agx_passages p
		WHERE agx_passage_words MATCH ` + w.bind(s.forSQLite()) + " AND p.seq = w.rowid"
}

// callsWith returns a query for the row numbers of the calls whose input has a message that matches, indexed or not.
func (tx *Tx) callsWith(w *where, s Search) string {
	isMatch := func(words string) bool { return s.matches(strings.Fields(words)) }
	var unindexed []int64
	for _, seq := range tx.query(unsearchableCalls).numbers() {
		if slices.ContainsFunc(wordsOfInput(tx.inputOfCall(seq)), isMatch) {
			unindexed = append(unindexed, seq)
		}
	}
	return "SELECT call FROM (" + tx.passagesWith(w, s) + ") passages UNION ALL " + tx.selectNumbers(w, unindexed)
}
