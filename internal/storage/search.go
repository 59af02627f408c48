package storage

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
)

// A search finds the conversations or the runs in which one message has all of some words. Nothing is ranked, so an
// index holds only which words a message has, as words.go splits them. search_query.go has the queries, and passage.go
// sees to the messages that are in no conversation.
//
// PostgreSQL keeps the words in a column of the message's row. SQLite keeps them in agx_words, a full-text table, where
// adding one message costs nearly as much as adding a hundred. So it indexes in batches: agx_words_progress holds the
// number of the last message indexed, and the rest wait for the next batch or the next search. In a read-only
// file they wait for ever, so there a search goes through them one by one.
const (
	// indexEvery is the size of SQLite's batches, in messages.
	indexEvery = 128
	// maxSearchWords bounds the words of a search.
	maxSearchWords = 100
)

// Search is the words that a message must all have.
type Search []searchWord

type searchWord struct {
	text string
	// isPrefix matches every word that begins with text.
	isPrefix bool
}

// ParseSearch splits what a user typed into words. One that ends in * is a prefix, and there is no other syntax. The
// empty text gives nil, which is no search. The error is of kind invalid_input.
func ParseSearch(text string) (Search, error) {
	if text == "" {
		return nil, nil
	}
	var search Search
	for field := range strings.FieldsSeq(text) {
		before := len(search)
		eachWord(field, func(word []byte) { search = append(search, searchWord{text: string(word)}) })
		if len(search) > before && strings.HasSuffix(field, "*") {
			search[len(search)-1].isPrefix = true
		}
	}
	if len(search) == 0 || len(search) > maxSearchWords {
		return nil, errs.Invalid("", "a search needs from 1 to %d words of letters or digits", maxSearchWords)
	}
	return search, nil
}

// spell writes the search in an engine's syntax. A word cannot hold a quote, so quoting it is enough to make it inert.
func (s Search) spell(quote, prefixMark, and string) string {
	terms := make([]string, len(s))
	for i, word := range s {
		terms[i] = quote + word.text + quote
		if word.isPrefix {
			terms[i] += prefixMark
		}
	}
	return strings.Join(terms, and)
}

// matches reports whether a message with these distinct words has all of the search's.
func (s Search) matches(words []string) bool {
	for _, wanted := range s {
		isWanted := func(word string) bool {
			return word == wanted.text || (wanted.isPrefix && strings.HasPrefix(word, wanted.text))
		}
		if !slices.ContainsFunc(words, isWanted) {
			return false
		}
	}
	return true
}

// bindForPostgres adds the search to a statement's arguments, and returns the expression that stands for it.
func (s Search) bindForPostgres(w *where) string {
	return "CAST(CAST(" + w.bind(s.spell("'", ":*", " & ")) + " AS TEXT) AS tsquery)"
}

func (s Search) forSQLite() string { return s.spell(`"`, "*", " AND ") }

// matchingMessages returns the numbers of SQLite's messages that match, whether they are indexed or not.
func (tx *Tx) matchingMessages(s Search) []int64 {
	numbers := tx.query("SELECT rowid FROM agx_words WHERE agx_words MATCH $1", s.forSQLite()).numbers()
	for seq, words := range tx.wordsOfNewMessages() {
		if s.matches(strings.Fields(words)) {
			numbers = append(numbers, seq)
		}
	}
	return numbers
}

// UpdateSearchIndex makes sure that a search finds every message stored so far. It may have to write.
func (db *DB) UpdateSearchIndex(ctx context.Context) error {
	if db.refusal != nil {
		return nil
	}
	if err := db.indexOlderCalls(ctx); err != nil {
		return err
	}
	if db.postgres {
		return nil
	}

	behind := false
	err := db.Read(ctx, func(tx *Tx) error {
		behind = tx.query("SELECT 1 FROM agx_messages WHERE " + notIndexed + " LIMIT 1").exists()
		return nil
	})
	if err != nil || !behind {
		return err
	}

	return db.Write(ctx, func(tx *Tx) error {
		tx.indexNewMessages()
		return nil
	})
}

// notIndexed picks the messages that SQLite has yet to index.
const notIndexed = "seq > (SELECT indexed FROM agx_words_progress)"

// wordsOfNewMessages yields the number and the distinct words of each message that SQLite has yet to index, in order.
func (tx *Tx) wordsOfNewMessages() iter.Seq2[int64, string] {
	type row struct {
		seq    int64
		packed []byte
	}
	var rows []row
	var next row
	const findNew = "SELECT seq, body FROM agx_messages WHERE " + notIndexed + " ORDER BY seq"
	tx.query(findNew).each([]any{&next.seq, &next.packed}, func() { rows = append(rows, next) })

	return func(yield func(int64, string) bool) {
		for _, row := range rows {
			var m agx.Message
			_ = m.UnmarshalJSON(tx.unpack(row.packed)) // a damaged one has no words, and must not stop later writes
			if !yield(row.seq, distinctWords(&m)) {
				return
			}
		}
	}
}

// indexNewMessages brings SQLite's index up to date.
func (tx *Tx) indexNewMessages() {
	var last int64
	for seq, words := range tx.wordsOfNewMessages() {
		tx.exec("INSERT INTO agx_words (rowid, words) VALUES ($1, $2)", seq, words)
		last = seq
	}
	if last > 0 {
		tx.exec("UPDATE agx_words_progress SET indexed = $1", last)
	}
}

// unindexMessages takes a conversation's own messages out of SQLite's index.
func (tx *Tx) unindexMessages(conversation int64) {
	tx.exec("DELETE FROM agx_words WHERE rowid IN (SELECT seq FROM agx_messages WHERE conversation = $1)", conversation)
}

// rewindIndex follows a deletion of messages. SQLite uses the numbers of deleted last rows again, and the messages that
// get them must not pass for indexed.
func (tx *Tx) rewindIndex() {
	tx.exec("UPDATE agx_words_progress SET indexed = min(indexed, (SELECT coalesce(max(seq), 0) FROM agx_messages))")
}
