package storage

import (
	"github.com/agx-framework/agx/internal/jsonx"
)

// A fork does not copy the messages that it shares. Its row says how many it inherits and names a parent, and it has
// rows of its own only for the positions after those. The parent may be a fork too:
//
//	A   a0 a1 a2 a3
//	B   .  .  b2 b3 b4    parent A, inherits 2
//	C   .  .  .  c3       parent B, inherits 3
//
// To read C, walk up its lineage and take from each conversation the rows below the point where the one before it
// branched off: c3, then b2, then a0 and a1. Messages never change, and are only added at the end, so what a fork
// inherits stays as it was.
//
// A fork's parent is always the conversation that holds the row of its last inherited message, which need not be the
// one that the user forked. A fork of B after one message has the parent A. So a fork always inherits more than its
// parent does, and reparentForks relies on that.

// withLineage names a conversation, $1, and its ancestors. Each has upto, the position at which its share of the first
// $2 messages ends.
const withLineage = `WITH RECURSIVE lineage (seq, parent, inherited, upto) AS (
	SELECT seq, parent, inherited, CAST($2 AS BIGINT) FROM agx_conversations WHERE seq = $1
	UNION ALL
	SELECT c.seq, c.parent, c.inherited, CASE WHEN l.inherited < l.upto THEN l.inherited ELSE l.upto END
	FROM lineage l JOIN agx_conversations c ON c.seq = l.parent) `

// errStale has a transaction run again, because another deleted a row that it had read.
var errStale = Conflictf("a conversation was deleted meanwhile")

// Fork returns a conversation that is not yet saved, has the source's owner, and begins with prefix. That must be the
// source's first messages.
func (tx *Tx) Fork(id string, source *Conversation, prefix []Message) *Conversation {
	fork := NewConversation(id, source.Owner)
	fork.Model = source.Model
	fork.SetDetail("forked_from", jsonx.Quote(source.ID))
	fork.SetDetail("forked_at", new(jsonx.Writer).Int(len(prefix)).Buf)
	tx.Inherit(fork, source, prefix)
	return fork
}

// Inherit makes an empty conversation that is not yet saved begin with prefix, without storing that again. Prefix must
// be the source's first messages.
func (tx *Tx) Inherit(fork, source *Conversation, prefix []Message) {
	if len(prefix) == 0 {
		return
	}
	fork.TitleFrom(prefix)
	fork.extendHead(prefix)
	tx.adopt(fork, source, len(prefix))
}

// adopt gives a fork the parent that holds the last of the messages which it inherits.
func (tx *Tx) adopt(fork, source *Conversation, length int) {
	fork.Length = length
	fork.inherited = length

	const findHolder = withLineage + "SELECT seq FROM lineage WHERE inherited < $2 ORDER BY inherited DESC LIMIT 1"
	tx.query(findHolder, source.Seq, length).row(&fork.parent)

	// Locking the parent keeps it from being deleted before it can see this fork.
	parent := tx.ConversationAt(fork.parent)
	if parent == nil {
		tx.fail(errStale)
	}
}

// reparentForks frees the forks of a conversation from it, so that it can be deleted.
//
// The fork that inherits the most becomes the new parent. It takes over the rows that it inherited, which include all
// that the other forks need, and it takes the old parent's place in the lineage. If A above is deleted, B gets the
// rows a0 and a1, and inherits nothing.
func (tx *Tx) reparentForks(old *Conversation) {
	var newParent int64
	var shared int
	const findLongest = `SELECT seq, inherited FROM agx_conversations
		WHERE parent = $1 ORDER BY inherited DESC, seq LIMIT 1`
	hasForks := tx.query(findLongest, old.Seq).row(&newParent, &shared)
	if !hasForks {
		return
	}

	// The blobs of the moved messages need their new user, or they would go with the old one.
	var body []byte
	var blobs [][]byte
	const move = "UPDATE agx_messages SET conversation = $2 WHERE conversation = $1 AND position < $3 RETURNING body"
	tx.query(move, old.Seq, newParent, shared).each([]any{&body}, func() {
		blobs = append(blobs, blobsIn(body)...)
	})
	for _, hash := range blobs {
		tx.useBlob(newParent, hash)
	}
	tx.passOnHandles(old.Seq, newParent, shared)

	// The first statement also makes the new parent its own parent, which the second puts right.
	tx.exec("UPDATE agx_conversations SET parent = $2 WHERE parent = $1", old.Seq, newParent)
	tx.exec("UPDATE agx_conversations SET parent = nullif(CAST($2 AS BIGINT), 0), inherited = $3 WHERE seq = $1",
		newParent, old.parent, old.inherited)
}
