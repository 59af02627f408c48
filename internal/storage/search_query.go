package storage

import (
	"fmt"
	"strconv"
	"strings"
)

// These methods write the queries of a search, each for a part of a larger one, whose where takes the arguments.
//
// Each query must begin with the matches, and look the rest up by index. CROSS JOIN makes SQLite do so. PostgreSQL's
// planner expects even a rare word in a fixed share of all messages, and so would walk every conversation, fork and
// run. The arrays hide that estimate, and OFFSET forces a look-up by index.

// The queries for conversations first find those that hold a matching message, each with the position of its earliest.
// They then add, generation by generation, the forks that inherit that position. Last come those with a matching call,
// which no fork inherits. They are given the queries for the messages and for the calls.
const (
	conversationsOnSQLite = `WITH RECURSIVE found (seq, earliest) AS (
		SELECT conversation, min(position) FROM (%s) GROUP BY 1
		UNION ALL
		SELECT c.seq, f.earliest FROM found f CROSS JOIN agx_conversations c
		WHERE c.parent = f.seq AND c.inherited > f.earliest)
		SELECT seq FROM found
		UNION ALL
		SELECT conversation FROM agx_calls WHERE seq IN (%s)`

	conversationsOnPostgres = `SELECT unnest(ARRAY(WITH RECURSIVE found (seq, earliest) AS (
		SELECT unnest(array_agg(conversation)), unnest(array_agg(earliest)) FROM (
			SELECT conversation, min(position) AS earliest FROM (%s) messages GROUP BY 1) matches
		UNION ALL
		SELECT c.seq, f.earliest FROM found f, LATERAL (
			SELECT seq FROM agx_conversations WHERE parent = f.seq AND inherited > f.earliest OFFSET 0) c)
		SELECT seq FROM found
		UNION ALL
		SELECT conversation FROM agx_calls WHERE seq = ANY (ARRAY(%s))))`
)

// conversationsWith returns a query for the row numbers of the conversations that match.
func (tx *Tx) conversationsWith(w *where, s Search) string {
	format := conversationsOnSQLite
	if tx.db.postgres {
		format = conversationsOnPostgres
	}
	return fmt.Sprintf(format, tx.messagesWith(w, s), tx.callsWith(w, s))
}

// A message counts for the last run of its conversation that began at or before it, unless it lies beyond that run's
// reach. Where a run of version 1 began is not in its row, so every message of its conversation counts for it. The
// queries for runs are given those for the messages and for the passages.
const (
	runOfEachMatch = `WITH matches AS MATERIALIZED (%s)
		SELECT (SELECT CASE WHEN r.reach IS NULL OR m.position < r.reach THEN r.seq END
			FROM agx_runs r WHERE r.conversation = m.conversation AND r.history <= m.position
			ORDER BY r.history DESC, r.seq DESC LIMIT 1) FROM matches m
		UNION ALL
		SELECT run FROM (%s) passages
		UNION ALL `

	runsOnSQLite = runOfEachMatch + `SELECT seq FROM agx_runs
		WHERE history IS NULL AND conversation IN (SELECT conversation FROM matches)`

	runsOnPostgres = "SELECT unnest(ARRAY(" + runOfEachMatch + `SELECT seq FROM agx_runs
		WHERE history IS NULL AND conversation = ANY (ARRAY(SELECT conversation FROM matches))))`
)

// runsWith returns a query for the row numbers of the runs that match. Some of its rows may be NULL.
func (tx *Tx) runsWith(w *where, s Search) string {
	format := runsOnSQLite
	if tx.db.postgres {
		format = runsOnPostgres
	}
	return fmt.Sprintf(format, tx.messagesWith(w, s), tx.passagesWith(w, s))
}

// messagesWith returns a query for the conversation and the position of each message that matches.
func (tx *Tx) messagesWith(w *where, s Search) string {
	switch {
	case tx.db.postgres:
		return "SELECT conversation, position FROM agx_messages WHERE words @@ " + s.bindForPostgres(w)
	case tx.db.refusal != nil:
		numbers := tx.selectNumbers(w, tx.matchingMessages(s))
		return "SELECT conversation, position FROM agx_messages WHERE seq IN (" + numbers + ")"
	}
	return `SELECT m.conversation, m.position FROM agx_words w CROSS JOIN agx_messages m
		WHERE agx_words MATCH ` + w.bind(s.forSQLite()) + " AND m.seq = w.rowid"
}

// selectNumbers returns a query whose rows are some numbers. They are one argument, since there may be very many.
func (tx *Tx) selectNumbers(w *where, numbers []int64) string {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = strconv.FormatInt(number, 10)
	}
	list := strings.Join(texts, ",")

	if tx.db.postgres {
		return "SELECT unnest(CAST(CAST(" + w.bind("{"+list+"}") + " AS TEXT) AS BIGINT[]))"
	}
	return "SELECT value FROM json_each(" + w.bind("["+list+"]") + ")"
}
