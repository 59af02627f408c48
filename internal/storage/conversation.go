package storage

import (
	"fmt"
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
