package storage

import (
	"crypto/sha256"
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// Scope says whose rows a caller sees, and who owns the rows that it makes.
type Scope struct {
	Owner string
	// Restricted hides the rows of other owners.
	Restricted bool
}

// OwnedBy returns the scope of one owner. A name that a TEXT column cannot hold
// is spelled in hexadecimal, since Clean would make several such owners one.
func OwnedBy(owner string) Scope {
	if Clean(owner) != owner {
		owner = fmt.Sprintf("\uFFFD%x", owner)
	}
	return Scope{Owner: owner, Restricted: true}
}

// Sees reports whether the scope covers an owner's rows.
func (s Scope) Sees(owner string) bool { return !s.Restricted || s.Owner == owner }

// Conversation is a row of agx_conversations.
type Conversation struct {
	Seq                             int64
	ID, Owner, Title, Model, Status string
	Created, Updated                int64
	Length, Inherited               int
	Parent                          int64
	Head, Details                   []byte
}

// ConversationColumns are the columns that Conversation.Fields receives.
const ConversationColumns = "seq, id, owner, title, model, status, created_at, updated_at, length, inherited, coalesce(parent, 0), head, details"

// Fields returns the destinations for ConversationColumns.
func (c *Conversation) Fields() []any {
	return []any{&c.Seq, &c.ID, &c.Owner, &c.Title, &c.Model, &c.Status, &c.Created, &c.Updated, &c.Length, &c.Inherited, &c.Parent, &c.Head, &c.Details}
}

// Clean makes text fit a TEXT column, which on PostgreSQL takes neither NUL nor invalid UTF-8.
func Clean(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return text
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// Conversation returns a conversation that the scope sees, locked if the transaction writes.
func (tx *Tx) Conversation(scope Scope, id string) (*Conversation, error) {
	c := new(Conversation)
	if !tx.Query("SELECT "+ConversationColumns+" FROM agx_conversations WHERE id = $1"+tx.ForUpdate(), Clean(id)).Row(c.Fields()...) || !scope.Sees(c.Owner) {
		return nil, fmt.Errorf("conversation %q: %w", id, ErrNotFound)
	}
	return c, nil
}

// ConversationAt is Conversation by row number, for any owner. It returns nil when there is none.
func (tx *Tx) ConversationAt(seq int64) *Conversation {
	c := new(Conversation)
	if !tx.Query("SELECT "+ConversationColumns+" FROM agx_conversations WHERE seq = $1"+tx.ForUpdate(), seq).Row(c.Fields()...) {
		return nil
	}
	return c
}

// NewConversation returns an empty conversation that is not yet saved.
func NewConversation(id, owner string) *Conversation {
	now := Now()
	return &Conversation{ID: id, Owner: Clean(owner), Created: now, Updated: now, Head: seed(owner)}
}

// SetDetail sets a key of the conversation's JSON.
func (c *Conversation) SetDetail(key string, value jsonx.Value) {
	c.Details = jsonx.Value(c.Details).With(key, value)
}

// Message is a message with the JSON that is stored for it.
type Message struct {
	*agx.Message
	Body jsonx.Value
	// Foreign says that Body was imported, and may be spelled otherwise than AGX would.
	Foreign bool
}

// Encode pairs messages with their JSON.
func Encode(messages []agx.Message) []Message {
	encoded := make([]Message, len(messages))
	for i := range messages {
		encoded[i].Message = &messages[i]
		encoded[i].Body, _ = messages[i].MarshalJSON() // it cannot fail
	}
	return encoded
}

// Decode reads stored messages.
func Decode(bodies []jsonx.Value) ([]agx.Message, error) {
	messages := make([]agx.Message, len(bodies))
	for i, body := range bodies {
		if err := messages[i].UnmarshalJSON(body); err != nil {
			fault := jsonx.Explain(err)
			return nil, fmt.Errorf("%s: %s", strings.TrimSuffix(fmt.Sprintf("messages[%d].%s", i, fault.Path), "."), fault.Problem)
		}
	}
	return messages, nil
}

// MaxDepth bounds the nesting of a message. It is above a request's limit, and below an import's.
const MaxDepth = 280

// Check finds a message that would make its conversation impossible to load or to import.
func Check(messages []Message) error {
	bodies := make([]jsonx.Value, len(messages))
	for i, m := range messages {
		if m.Role == "" {
			return fmt.Errorf("messages[%d]: it has no role", i)
		}
		if depth, _ := m.Body.Measure(); depth > MaxDepth {
			return fmt.Errorf("messages[%d]: nested more than %d deep", i, MaxDepth)
		}
		bodies[i] = m.Body
	}
	_, err := Decode(bodies)
	return err
}

func seed(owner string) []byte { return link(nil, []byte(owner)) }

func link(chain, body []byte) []byte {
	hash := sha256.New()
	hash.Write(chain)
	hash.Write(body)
	return hash.Sum(nil)[:16]
}

// extend hashes a message onto a history. It leaves out msg_id, which callers often drop.
func (m Message) extend(chain []byte) []byte {
	if m.Foreign {
		m.Body, _ = m.MarshalJSON() // it cannot fail
	}
	s := jsonx.Scan(m.Body)
	if s.Literal(`{"msg_id":`) {
		return link(chain, m.Body[len(`{"msg_id":,`)+len(s.Skip()):])
	}
	return link(chain, m.Body[1:])
}

// Name gives a conversation that has no title the opening words of its first user message.
func (c *Conversation) Name(messages []Message) {
	for i := 0; c.Title == "" && i < len(messages); i++ {
		if messages[i].Role == agx.RoleUser {
			c.Title = Title(messages[i].Text())
		}
	}
}

// Title returns the opening words of a text.
func Title(text string) string { return Clean(textx.Excerpt(text, 100)) }

// Save writes a conversation, new or not, with more messages at its end.
func (tx *Tx) Save(c *Conversation, messages []Message) {
	c.Name(messages)
	chains := make([][]byte, len(messages))
	for i, m := range messages {
		if c.Head = m.extend(c.Head); m.Role == agx.RoleAssistant {
			chains[i] = c.Head
		}
	}
	first := c.Length
	if c.Length += len(messages); c.Seq == 0 {
		c.Seq = tx.Insert(`INSERT INTO agx_conversations (id, owner, title, model, status, created_at, updated_at, length, inherited, parent, head, details)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, nullif(CAST($10 AS BIGINT), 0), $11, $12)`,
			c.ID, c.Owner, c.Title, Clean(c.Model), Clean(c.Status), c.Created, c.Updated, c.Length, c.Inherited, c.Parent, c.Head, c.Details)
	} else {
		tx.Exec("UPDATE agx_conversations SET title = $2, model = $3, status = $4, updated_at = $5, length = $6, head = $7, details = $8 WHERE seq = $1",
			c.Seq, c.Title, Clean(c.Model), Clean(c.Status), c.Updated, c.Length, c.Head, c.Details)
	}
	for i, m := range messages {
		tx.insertMessage(c.Seq, first+i, chains[i], m)
	}
}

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
