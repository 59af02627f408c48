package storage

import (
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// Conversation is a row of agx_conversations. Changes to it are stored by [Tx.SaveConversation].
type Conversation struct {
	// Seq is the row's number, by which other rows refer to it. It is 0 until the conversation is saved.
	Seq int64
	// ID is the name by which users know it, and is unique across owners.
	ID    string
	Owner string
	Title string
	// Model and Status are those of its last call.
	Model, Status string
	// Created and Updated are times as [Now] gives them.
	Created, Updated int64
	// Length is the number of its messages, the inherited ones included.
	Length int
	// Details is a JSON object with the rest: metadata, forked_from, and an import's unknown keys. It may be empty.
	Details []byte

	// inherited is how many of its first messages are rows of its ancestors, and parent is the nearest of those, or 0.
	// See fork.go.
	inherited int
	parent    int64
	// head is the hash of all its messages. See history.go.
	head []byte
}

// NewConversation returns an empty conversation that is not yet saved.
func NewConversation(id, owner string) *Conversation {
	now := Now()
	return &Conversation{ID: id, Owner: Clean(owner), Created: now, Updated: now, head: seed(owner)}
}

// SetDetail sets a key of Details.
func (c *Conversation) SetDetail(key string, value jsonx.Value) {
	c.Details = jsonx.Value(c.Details).With(key, value)
}

// TitleFrom gives a conversation that has no title the opening words of the first user message with any.
func (c *Conversation) TitleFrom(messages []Message) {
	for _, m := range messages {
		if c.Title != "" {
			return
		}
		if m.Role == agx.RoleUser {
			c.Title = Title(m.Text())
		}
	}
}

// selectConversations selects the columns that Conversation.destinations receives.
const selectConversations = `SELECT seq, id, owner, title, model, status, created_at, updated_at,
	length, inherited, coalesce(parent, 0), head, details FROM agx_conversations`

func (c *Conversation) destinations() []any {
	return []any{
		&c.Seq, &c.ID, &c.Owner, &c.Title, &c.Model, &c.Status, &c.Created, &c.Updated,
		&c.Length, &c.inherited, &c.parent, &c.head, &c.Details,
	}
}

// conversations returns the rows of a query that begins with selectConversations.
func (q query) conversations() []Conversation {
	var all []Conversation
	var c Conversation
	q.each(c.destinations(), func() { all = append(all, c) })
	return all
}

// Conversation returns the conversation with an id, or ErrNotFound if the scope sees none. In a writing transaction
// the row is locked.
func (tx *Tx) Conversation(scope Scope, id string) (*Conversation, error) {
	c := new(Conversation)
	found := tx.query(selectConversations+" WHERE id = $1"+tx.forUpdate(), Clean(id)).row(c.destinations()...)
	if !found || !scope.Sees(c.Owner) {
		return nil, fmt.Errorf("conversation %q: %w", id, ErrNotFound)
	}
	return c, nil
}

// ConversationAt returns the conversation with a row number, whoever owns it, or nil if there is none. In a writing
// transaction the row is locked.
func (tx *Tx) ConversationAt(seq int64) *Conversation {
	c := new(Conversation)
	found := tx.query(selectConversations+" WHERE seq = $1"+tx.forUpdate(), seq).row(c.destinations()...)
	if !found {
		return nil
	}
	return c
}

// ConversationID returns the id of the conversation with a row number, or "" if there is none. It locks nothing.
func (tx *Tx) ConversationID(seq int64) (id string) {
	tx.query("SELECT id FROM agx_conversations WHERE seq = $1", seq).row(&id)
	return id
}

// ConversationFilter picks conversations. A zero field picks all, except for Limit.
type ConversationFilter struct {
	Scope Scope
	// Since and Until bound the time of the last change. Until is exclusive.
	Since, Until  time.Time
	Model, Status string
	// FailedCall picks those with at least one call that failed.
	FailedCall bool
	// Search finds the newest messages only if [DB.UpdateSearchIndex] has been called since they were stored.
	Search Search
	// After is where the page before ended.
	After *Cursor
	Limit int
}

// Cursor is a conversation's place in the order of [Tx.ListConversations].
type Cursor struct{ Updated, Seq int64 }

// ListConversations returns the conversations that a filter picks, the most recently changed first.
func (tx *Tx) ListConversations(f ConversationFilter) []Conversation {
	var w where
	tx.pickConversations(&w, f)
	statement := selectConversations + w.clause() + " ORDER BY updated_at DESC, seq DESC LIMIT " + w.bind(f.Limit)
	return tx.query(statement, w.args...).conversations()
}

// pickConversations adds a filter's conditions on the rows of agx_conversations.
func (tx *Tx) pickConversations(w *where, f ConversationFilter) {
	w.seenBy(f.Scope)
	w.during("updated_at", f.Since, f.Until)
	if f.Model != "" {
		w.and("model = ?", Clean(f.Model))
	}
	if f.Status != "" {
		w.and("status = ?", Clean(f.Status))
	}
	if f.FailedCall {
		w.and("EXISTS (SELECT 1 FROM agx_calls WHERE conversation = agx_conversations.seq AND failed <> 0)")
	}
	if f.After != nil {
		w.and("(updated_at, seq) < (?, ?)", f.After.Updated, f.After.Seq)
	}
	if f.Search != nil {
		w.and("seq IN (" + tx.conversationsWith(w, f.Search) + ")")
	}
}

// NextConversations returns up to a hundred of a scope's conversations whose Seq is above after, in that order.
// Unlike that of ListConversations, the order does not change when a conversation does.
func (tx *Tx) NextConversations(scope Scope, after int64) []Conversation {
	var w where
	w.seenBy(scope)
	w.and("seq > ?", after)
	return tx.query(selectConversations+w.clause()+" ORDER BY seq LIMIT 100", w.args...).conversations()
}

// SaveConversation writes a conversation, new or not, and adds messages at its end. It brings the conversation's Seq,
// Length and Title up to date. Setting Updated is left to the caller.
func (tx *Tx) SaveConversation(c *Conversation, messages []Message) {
	c.TitleFrom(messages)
	first := c.Length
	c.Length += len(messages)
	chains := c.extendHead(messages)

	if c.Seq == 0 {
		tx.insertConversation(c)
	} else {
		tx.updateConversation(c)
	}
	for i, m := range messages {
		tx.insertMessage(c.Seq, first+i, chains[i], m)
	}
}

func (tx *Tx) insertConversation(c *Conversation) {
	const statement = `INSERT INTO agx_conversations
		(id, owner, title, model, status, created_at, updated_at, length, inherited, parent, head, details)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, nullif(CAST($10 AS BIGINT), 0), $11, $12)`
	c.Seq = tx.insert(statement,
		c.ID, c.Owner, c.Title, Clean(c.Model), Clean(c.Status), c.Created, c.Updated,
		c.Length, c.inherited, c.parent, c.head, c.Details)
}

func (tx *Tx) updateConversation(c *Conversation) {
	const statement = `UPDATE agx_conversations
		SET title = $2, model = $3, status = $4, updated_at = $5, length = $6, head = $7, details = $8 WHERE seq = $1`
	tx.exec(statement, c.Seq, c.Title, Clean(c.Model), Clean(c.Status), c.Updated, c.Length, c.head, c.Details)
}
