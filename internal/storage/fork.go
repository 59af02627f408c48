package storage

import (
	"sort"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// lineage lists a conversation and its ancestors, each with the position at which its share of the messages ends.
const lineage = `WITH RECURSIVE lineage (seq, parent, inherited, upto) AS (
	SELECT seq, parent, inherited, CAST($2 AS BIGINT) FROM agx_conversations WHERE seq = $1
	UNION ALL
	SELECT c.seq, c.parent, c.inherited, CASE WHEN l.inherited < l.upto THEN l.inherited ELSE l.upto END
	FROM lineage l JOIN agx_conversations c ON c.seq = l.parent) `

// Messages returns the JSON of a conversation's messages from one position up to another.
func (tx *Tx) Messages(c *Conversation, from, upto int) []jsonx.Value {
	if from >= c.Inherited {
		return tx.Query("SELECT body FROM agx_messages WHERE conversation = $1 AND position < $2 AND position >= $3 ORDER BY position", c.Seq, upto, from).Bodies()
	}
	return tx.Query(lineage+`SELECT m.body FROM lineage l CROSS JOIN agx_messages m
		WHERE m.conversation = l.seq AND m.position < l.upto AND m.position >= $3 ORDER BY m.position`, c.Seq, upto, from).Bodies()
}

// Share makes an unsaved, empty conversation begin with the first messages of another, which stay stored once.
func (tx *Tx) Share(c, source *Conversation, prefix []Message) {
	c.Name(prefix)
	for _, m := range prefix {
		c.Head = m.extend(c.Head)
	}
	if c.Length, c.Inherited = len(prefix), len(prefix); len(prefix) == 0 {
		return
	}
	// The parent is the one that holds the last shared message. Delete relies on that.
	tx.Query(lineage+"SELECT seq FROM lineage WHERE inherited < $2 ORDER BY inherited DESC LIMIT 1", source.Seq, len(prefix)).Row(&c.Parent)
	if tx.ConversationAt(c.Parent) == nil && tx.Err == nil {
		tx.Err = errStale
	}
}

// Fork returns an unsaved conversation that begins with the first messages of another.
func (tx *Tx) Fork(id string, source *Conversation, prefix []Message) *Conversation {
	c := NewConversation(id, source.Owner)
	tx.Share(c, source, prefix)
	c.SetDetail("forked_from", jsonx.Quote(source.ID))
	c.SetDetail("forked_at", new(jsonx.Writer).Int(len(prefix)).Buf)
	c.Model = source.Model
	return c
}

// Recognize finds the stored conversation that shares the most of a history,
// up to one of its assistant messages, and returns how many messages that is.
func (tx *Tx) Recognize(owner string, history []Message) (source *Conversation, shared int) {
	var chains [][]byte
	var lengths []int
	chain := seed(owner)
	for i, m := range history {
		if chain = m.extend(chain); m.Role == agx.RoleAssistant {
			chains, lengths = append(chains, chain), append(lengths, i+1)
		}
	}
	var holder int64
	stored := func(i int) bool {
		var seq int64
		found := tx.Query("SELECT conversation FROM agx_messages WHERE chain = $1 ORDER BY seq DESC LIMIT 1", chains[i]).Row(&seq)
		if found {
			holder, shared = seq, lengths[i]
		}
		return found
	}
	if n := len(chains); n > 0 && !stored(n-1) { // the last is the usual match
		sort.Search(n-1, func(i int) bool { return !stored(i) })
	}
	if shared > 0 {
		source = tx.ConversationAt(holder)
	}
	if source == nil {
		return nil, 0
	}
	return source, shared
}

// Delete removes a conversation with its calls, runs and content. Its forks keep the messages that they share.
func (tx *Tx) Delete(scope Scope, id string) error {
	// Deletes take turns. Two at once could hand messages to a fork that is
	// itself going, or each leave shared content for the other to remove.
	if tx.Postgres {
		tx.Exec("SELECT pg_advisory_xact_lock($1)", deleteLockKey)
	}
	c, err := tx.Conversation(scope, id)
	if err != nil {
		return err
	}
	tx.bequeath(c)
	tx.deleteMessages(c.Seq)
	tx.Exec("DELETE FROM agx_calls WHERE conversation = $1", c.Seq)
	tx.Exec("DELETE FROM agx_entries WHERE run IN (SELECT seq FROM agx_runs WHERE conversation = $1)", c.Seq)
	tx.Exec("DELETE FROM agx_runs WHERE conversation = $1", c.Seq)
	tx.Exec("DELETE FROM agx_conversations WHERE seq = $1", c.Seq)
	tx.releaseBlobs(c.Seq)
	return nil
}

// bequeath hands a conversation's shared messages, and its other forks, to the fork that shares the most.
func (tx *Tx) bequeath(c *Conversation) {
	var heir int64
	var shared int
	if tx.Query("SELECT seq, inherited FROM agx_conversations WHERE parent = $1 ORDER BY inherited DESC, seq LIMIT 1", c.Seq).Row(&heir, &shared) {
		var hashes [][]byte
		var body []byte
		tx.Query("UPDATE agx_messages SET conversation = $2 WHERE conversation = $1 AND position < $3 RETURNING body", c.Seq, heir, shared).Each(func() {
			for _, hash := range pieces(body) {
				hashes = append(hashes, hash)
			}
		}, &body)
		for _, hash := range hashes {
			if hash != nil {
				tx.useBlob(heir, hash)
			}
		}
		tx.Exec("UPDATE agx_conversations SET parent = $2 WHERE parent = $1", c.Seq, heir)
		tx.Exec("UPDATE agx_conversations SET parent = nullif(CAST($2 AS BIGINT), 0), inherited = $3 WHERE seq = $1", heir, c.Parent, c.Inherited)
	}
}
