package storage

import "github.com/agx-framework/agx/internal/jsonx"

// Messages returns the JSON of a conversation's messages, inherited or its own, from one position up to but not
// including another. Positions count from 0.
func (tx *Tx) Messages(c *Conversation, from, upto int) []jsonx.Value {
	if from >= c.inherited { // fast path: no ancestor has a share
		const own = `SELECT body FROM agx_messages
			WHERE conversation = $1 AND position < $2 AND position >= $3 ORDER BY position`
		return tx.query(own, c.Seq, upto, from).bodies()
	}

	// CROSS JOIN makes SQLite begin with the lineage, and look each one's messages up by index.
	const all = withLineage + `SELECT m.body FROM lineage l CROSS JOIN agx_messages m
		WHERE m.conversation = l.seq AND m.position < l.upto AND m.position >= $3 ORDER BY m.position`
	return tx.query(all, c.Seq, upto, from).bodies()
}

// insertMessage stores a message, and sees to its words as search.go describes. Chain may be nil.
func (tx *Tx) insertMessage(conversation int64, position int, chain []byte, m Message) {
	body := tx.pack(conversation, m.Body)
	if tx.db.postgres {
		const withWords = `INSERT INTO agx_messages (conversation, position, chain, body, words)
			VALUES ($1, $2, $3, $4, array_to_tsvector(string_to_array($5, ' ')))`
		tx.exec(withWords, conversation, position, chain, body, distinctWords(m.Message))
		return
	}

	const statement = "INSERT INTO agx_messages (conversation, position, chain, body) VALUES ($1, $2, $3, $4)"
	seq := tx.insert(statement, conversation, position, chain, body)
	if seq%indexEvery == 0 {
		tx.indexNewMessages()
	}
}

// deleteMessages removes a conversation's own messages, and their words.
func (tx *Tx) deleteMessages(conversation int64) {
	const statement = "DELETE FROM agx_messages WHERE conversation = $1"
	if tx.db.postgres {
		tx.exec(statement, conversation)
		return
	}

	tx.unindexMessages(conversation)
	tx.exec(statement, conversation)
	tx.rewindIndex()
}
