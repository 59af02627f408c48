package storage

import (
	"bytes"
	"sort"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Match is the longest start of a history that is stored, up to and with one of its assistant's messages. The same
// start may be in many conversations, as when every user of a back end is greeted alike.
type Match struct {
	// Length is the number of its messages. It is 0 if nothing is stored.
	Length int
	// Newest is the row number of the conversation that most recently stored its last message, and ID is the msg_id
	// that the message has there.
	Newest int64
	ID     string
	// IsOnly says that no other has stored it. One may still have inherited it.
	IsOnly bool

	chain []byte
}

// Recognize finds how much of a history is in one of the owner's conversations.
func (tx *Tx) Recognize(owner string, history []Message) Match {
	prefixes := prefixesOf(owner, history)
	if len(prefixes) == 0 {
		return Match{}
	}

	// Fast path: the caller has added a turn to a history that is stored whole.
	last := len(prefixes) - 1
	longest := tx.match(prefixes[last])
	if longest.Length > 0 {
		return longest
	}

	// If a prefix is stored, so are all the shorter ones, which allows a binary search. After a hit it looks only at
	// longer prefixes, so the last hit is the longest.
	sort.Search(last, func(i int) (missing bool) {
		match := tx.match(prefixes[i])
		if match.Length > 0 {
			longest = match
		}
		return match.Length == 0
	})
	return longest
}

func (tx *Tx) match(p prefix) Match {
	var match Match
	var holder int64
	var opening []byte
	const statement = `SELECT conversation, substr(body, 1, 64) FROM agx_messages
		WHERE chain = $1 ORDER BY seq DESC LIMIT 2`
	tx.query(statement, p.chain).each([]any{&holder, &opening}, func() {
		if match.Length > 0 {
			match.IsOnly = false
			return
		}
		match = Match{Length: p.length, Newest: holder, IsOnly: true, chain: p.chain}
		match.ID = jsonx.Value(opening).Get("msg_id").Text() // AGX writes it first, so the rest need not be read
	})
	return match
}

// HolderWithID returns the row number of the one conversation in which a match's last message has a msg_id, or 0 if
// there is none or more than one.
//
// An index of ids would cost every reply a write. So this walks back through the conversations with the same start,
// and soon meets that of someone who is still talking. An id is repeated when a cache hands out one reply again and
// again, so the copies are neighbours, and only the nearest thousand are compared.
func (tx *Tx) HolderWithID(match Match, id string) (holder int64) {
	if match.IsOnly {
		if match.ID != id {
			return 0
		}
		return match.Newest
	}

	opening := append([]byte(idOpening), jsonx.Quote(id)...)
	var seq int64
	const findNewest = `SELECT seq, conversation FROM agx_messages
		WHERE chain = $1 AND substr(body, 1, $2) = $3 ORDER BY seq DESC LIMIT 1`
	found := tx.query(findNewest, match.chain, len(opening), opening).row(&seq, &holder)

	const findCopy = `SELECT 1 FROM (
			SELECT substr(body, 1, $2) AS opening FROM agx_messages
			WHERE chain = $1 AND seq < $4 ORDER BY seq DESC LIMIT 1000) earlier
		WHERE opening = $3 LIMIT 1`
	if !found || tx.query(findCopy, match.chain, len(opening), opening, seq).exists() {
		return 0
	}
	return holder
}

// IsInherited reports whether another conversation shares this many of a conversation's messages, the last of which
// must be one of its own.
func (tx *Tx) IsInherited(c *Conversation, length int) bool {
	const statement = "SELECT 1 FROM agx_conversations WHERE parent = $1 AND inherited >= $2 LIMIT 1"
	return tx.query(statement, c.Seq, length).exists()
}

// IsBesidesID reports whether stored JSON is that of this message, cache marks and all, but for their msg_id.
func (m Message) IsBesidesID(stored jsonx.Value) bool {
	return bytes.Equal(afterID(m.Body), afterID(stored))
}
