package storage

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Candidate is a row that was found by the start of its id.
type Candidate struct {
	ID string
	// Title tells a person which one it is. It may be empty.
	Title string
}

// ConversationsByPrefix returns up to limit of a scope's conversations whose ids begin with exactly these characters.
// One whose id is the prefix comes first. An empty prefix finds none.
func (tx *Tx) ConversationsByPrefix(scope Scope, prefix string, limit int) []Candidate {
	var w where
	w.seenBy(scope)
	return tx.byPrefix("agx_conversations", "title", w, prefix, limit)
}

// RunsByPrefix is [Tx.ConversationsByPrefix] for runs. A run's title has its team, its status and its conversation's.
// An empty team stands for any.
func (tx *Tx) RunsByPrefix(scope Scope, team, prefix string, limit int) []Candidate {
	const title = `team || ', ' || status || ': ' ||
		coalesce((SELECT title FROM agx_conversations c WHERE c.seq = agx_runs.conversation), '')`
	var w where
	w.seenBy(scope)
	if team != "" {
		w.and("team = ?", team)
	}
	return tx.byPrefix("agx_runs", title, w, prefix, limit)
}

// KeysByPrefix is [Tx.ConversationsByPrefix] for API keys. A key's title is its owner and its name. End users' keys are
// found only by a prefix that has all of UserKeyPrefix.
func (tx *Tx) KeysByPrefix(scope Scope, prefix string, limit int) []Candidate {
	var w where
	if !strings.HasPrefix(prefix, UserKeyPrefix) {
		w.and("id < ?", UserKeyPrefix)
	}
	rows := limit
	if scope.Restricted { // the owner is in the JSON, where SQL cannot pick by it
		rows = math.MaxInt32
	}

	var keys []Candidate
	for _, row := range tx.byPrefix("agx_keys", "body", w, prefix, rows) {
		body := jsonx.Value(row.Title)
		owner := body.Get("owner").Text()
		if scope.Sees(owner) && len(keys) < limit {
			keys = append(keys, Candidate{ID: row.ID, Title: strings.TrimSpace(owner + " " + body.Get("name").Text())})
		}
	}
	return keys
}

// byPrefix has the index narrow the rows down to a range, and compares the start of each id in it. LIKE would have
// wildcards to escape, and would use neither engine's index.
func (tx *Tx) byPrefix(table, title string, w where, prefix string, limit int) []Candidate {
	if prefix == "" || Clean(prefix) != prefix {
		return nil
	}
	if from, upto, isBounded := tx.rangeAround(table, prefix); isBounded {
		w.and("id >= ? AND id < ?", from, upto)
	}
	w.and("substr(id, 1, CAST(? AS INTEGER)) = ?", utf8.RuneCountInString(prefix), prefix)
	statement := "SELECT id, " + title + " FROM " + table + w.clause() + " ORDER BY id LIMIT " + w.bind(limit)

	var matches []Candidate
	var match Candidate
	tx.query(statement, w.args...).each([]any{&match.ID, &match.Title}, func() { matches = append(matches, match) })
	return matches
}

// rangeAround returns bounds, in the order of a table's index, that hold every id with a prefix, and maybe others.
//
// SQLite orders by bytes. PostgreSQL orders by the database's language, which may pass over hyphens, put digits after
// letters, or put "aa" after "z". But every language has the digits in order, and joins none to what follows it. So
// there the range is that of the prefix up to its last digit below 9. Ordered UUIDs begin with such a digit.
func (tx *Tx) rangeAround(table, prefix string) (from, upto string, isBounded bool) {
	if !tx.db.postgres {
		const aboveAllText = "\xff" // no UTF-8 has this byte
		return prefix, prefix + aboveAllText, true
	}
	last := strings.LastIndexAny(prefix, "012345678")
	if last < 0 || tx.ordersByNumber(table) {
		return "", "", false
	}
	return prefix[:last+1], prefix[:last] + string(rune(prefix[last]+1)), true
}

// ordersByNumber reports whether a table's ids have a collation that reads digits as whole numbers. Those with one
// prefix then do not lie together.
func (tx *Tx) ordersByNumber(table string) (byNumber bool) {
	tx.query("SELECT substr(id, 1, 0) || '10' > '9' FROM " + table + " LIMIT 1").row(&byNumber)
	return byNumber
}
