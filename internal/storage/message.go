package storage

import "github.com/agx-framework/agx/internal/jsonx"

// Messages returns the JSON of a conversation's messages, inherited or its own, from one position up to but not
// including another. Positions count from 0.
func (tx *Tx) Messages(c *Conversation, from, upto int) []jsonx.Value {
	return tx.messagesBetween(c, from, upto).bodies()
}

// FirstMessageID returns the msg_id of a conversation's first message, or "" if it has none. It reads no blob.
func (tx *Tx) FirstMessageID(c *Conversation) string {
	var packed []byte
	tx.messagesBetween(c, 0, 1).row(&packed)
	return skeletonOf(packed).Get("msg_id").Text()
}

// messagesBetween selects the bodies of a conversation's messages, from one position up to but not including another.
func (tx *Tx) messagesBetween(c *Conversation, from, upto int) query {
	const own = `SELECT body FROM agx_messages
		WHERE conversation = $1 AND position < $2 AND position >= $3 ORDER BY position`
	// Each engine must begin with the lineage, and look each one's messages up by index. CROSS JOIN makes SQLite do
	// so, and OFFSET PostgreSQL, which expects a long lineage and would rather read the whole table.
	const allOnSQLite = withLineage + `SELECT m.body FROM lineage l CROSS JOIN agx_messages m
		WHERE m.conversation = l.seq AND m.position < l.upto AND m.position >= $3 ORDER BY m.position`
	const allOnPostgres = withLineage + `SELECT m.body FROM lineage l, LATERAL (SELECT position, body FROM agx_messages
		WHERE conversation = l.seq AND position < l.upto AND position >= $3 OFFSET 0) m ORDER BY m.position`

	switch {
	case from >= c.inherited: // fast path: no ancestor has a share
		return tx.query(own, c.Seq, upto, from)
	case tx.db.postgres:
		return tx.query(allOnPostgres, c.Seq, upto, from)
	}
	return tx.query(allOnSQLite, c.Seq, upto, from)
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
