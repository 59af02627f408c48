package storage

import (
	"bytes"
	"context"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

const (
	maxWord = 100
	// maxWords keeps a message's distinct words within PostgreSQL's limit for a tsvector.
	maxWords = 600_000
	// indexEvery is how many messages SQLite indexes at once, which is far cheaper than one at a time.
	indexEvery = 128
)

// eachWord splits text the same way for both engines: lower case, no accents,
// and one character at a time in scripts that have no spaces.
func eachWord(text string, visit func(word []byte)) {
	word := make([]byte, 0, maxWord+4)
	flush := func() {
		if len(word) > 0 {
			visit(word)
			word = word[:0]
		}
	}
	for _, r := range norm.NFKD.String(text) {
		switch {
		case r < 0x80 && len(word) < maxWord && ((r|0x20 >= 'a' && r|0x20 <= 'z') || (r >= '0' && r <= '9')):
			word = append(word, byte(r|0x20)) // most text, with no table to look in
		case r >= 0x300 && r <= 0x36F:
		case r > 0xE00 && r != unicode.ReplacementChar && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.So):
			flush()
			word = append(word, string(r)...)
			flush()
		case !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r):
			flush()
		case len(word) < maxWord:
			word = append(word, string(unicode.ToLower(unicode.ToUpper(r)))...) // through upper case, for a final sigma
		}
	}
	flush()
}

// words returns a message's distinct words, between spaces.
func words(m *agx.Message) string {
	var list strings.Builder
	seen := map[string]bool{}
	var visit func(parts []agx.Part)
	add := func(word []byte) {
		if !seen[string(word)] && list.Len() < maxWords {
			list.WriteByte(' ')
			list.Write(word)
			seen[list.String()[list.Len()-len(word):]] = true
		}
	}
	visit = func(parts []agx.Part) {
		for _, part := range parts {
			eachWord(part.Text, add)
			eachWord(part.Name, add)
			eachWord(unescaped(part.Arguments), add)
			eachWord(unescaped(part.Output), add)
			visit(part.Content)
		}
	}
	visit(m.Content)
	return strings.TrimPrefix(list.String(), " ")
}

// unescaped spells out the escapes in text that is JSON, which would hide a letter or run into the next word.
func unescaped(text string) string {
	if !strings.Contains(text, `\`) || !jsonx.Value(text).Valid() {
		return text
	}
	var plain []byte
	for rest := []byte(text); ; {
		quote := bytes.IndexByte(rest, '"')
		if quote < 0 {
			return string(append(plain, rest...))
		}
		s := jsonx.Scan(rest[quote:])
		literal := s.Skip()
		plain, rest = append(append(plain, rest[:quote]...), literal.Bytes()...), rest[quote+len(literal):]
	}
}

func (tx *Tx) insertMessage(conversation int64, position int, chain []byte, m Message) {
	body := tx.Pack(conversation, m.Body)
	if tx.Postgres {
		tx.Exec("INSERT INTO agx_messages (conversation, position, chain, body, words) VALUES ($1, $2, $3, $4, array_to_tsvector(string_to_array($5, ' ')))",
			conversation, position, chain, body, words(m.Message))
	} else if tx.Insert("INSERT INTO agx_messages (conversation, position, chain, body) VALUES ($1, $2, $3, $4)", conversation, position, chain, body)%indexEvery == 0 {
		tx.indexMessages()
	}
}

func (tx *Tx) indexMessages() {
	var seqs []int64
	var bodies [][]byte
	var seq int64
	var body []byte
	tx.Query("SELECT seq, body FROM agx_messages WHERE seq > (SELECT indexed FROM agx_words_progress) ORDER BY seq").Each(func() {
		seqs, bodies = append(seqs, seq), append(bodies, body)
	}, &seq, &body)
	for i, seq := range seqs {
		var m agx.Message
		_ = m.UnmarshalJSON(tx.Unpack(bodies[i])) // one that is damaged has no words, and must not stop later writes
		tx.Exec("INSERT INTO agx_words (rowid, words) VALUES ($1, $2)", seq, words(&m))
	}
	if seqs != nil {
		tx.Exec("UPDATE agx_words_progress SET indexed = $1", seq)
	}
}

func (tx *Tx) deleteMessages(conversation int64) {
	if !tx.Postgres {
		tx.Exec("DELETE FROM agx_words WHERE rowid IN (SELECT seq FROM agx_messages WHERE conversation = $1)", conversation)
	}
	if tx.Exec("DELETE FROM agx_messages WHERE conversation = $1", conversation); !tx.Postgres {
		// SQLite uses the numbers of deleted last rows again.
		tx.Exec("UPDATE agx_words_progress SET indexed = min(indexed, (SELECT coalesce(max(seq), 0) FROM agx_messages))")
	}
}

// CatchUp indexes the newest messages, before a search.
func (db *DB) CatchUp(ctx context.Context) error {
	if db.Postgres {
		return nil
	}
	behind := false
	err := db.Read(ctx, func(tx *Tx) error {
		behind = tx.Query("SELECT 1 FROM agx_messages WHERE seq > (SELECT indexed FROM agx_words_progress) LIMIT 1").Row(new(int))
		return nil
	})
	if err != nil || !behind {
		return err
	}
	return db.Write(ctx, func(tx *Tx) error {
		tx.indexMessages()
		return nil
	})
}

// Both searches find each conversation's earliest match, and then the forks that inherit it.
const (
	sqliteSearch = `WITH RECURSIVE found (seq, earliest) AS (
		SELECT m.conversation, min(m.position) FROM agx_words w CROSS JOIN agx_messages m WHERE agx_words MATCH ? AND m.seq = w.rowid GROUP BY 1
		UNION ALL
		SELECT c.seq, f.earliest FROM found f CROSS JOIN agx_conversations c WHERE c.parent = f.seq AND c.inherited > f.earliest)
		SELECT seq FROM found`

	// The planner expects a rare word in a fixed share of all messages, and so would walk every
	// conversation and every fork. The arrays hide that estimate, and OFFSET forces a look-up by index.
	postgresSearch = `SELECT unnest(ARRAY(WITH RECURSIVE found (seq, earliest) AS (
		SELECT unnest(array_agg(conversation)), unnest(array_agg(earliest)) FROM (
			SELECT conversation, min(position) AS earliest FROM agx_messages WHERE words @@ CAST(CAST(? AS TEXT) AS tsquery) GROUP BY 1) matches
		UNION ALL
		SELECT c.seq, f.earliest FROM found f, LATERAL (SELECT seq FROM agx_conversations WHERE parent = f.seq AND inherited > f.earliest OFFSET 0) c)
		SELECT seq FROM found))`
)

// Search returns a query for the conversations with a message that has all the
// words, and its argument, for which the query has a "?". A word may end in *.
func (db *DB) Search(text string) (query, argument string, err error) {
	query, quote, prefix, and := sqliteSearch, `"`, "*", " AND "
	if db.Postgres {
		query, quote, prefix, and = postgresSearch, "'", ":*", " & "
	}
	var terms []string
	for field := range strings.FieldsSeq(text) {
		before := len(terms)
		eachWord(field, func(word []byte) { terms = append(terms, quote+string(word)+quote) })
		if len(terms) > before && strings.HasSuffix(field, "*") {
			terms[len(terms)-1] += prefix
		}
	}
	if len(terms) == 0 || len(terms) > 100 {
		return "", "", &agx.Error{Kind: agx.KindInvalidInput, Message: "a search needs from 1 to 100 words of letters or digits"}
	}
	return query, strings.Join(terms, and), nil
}
