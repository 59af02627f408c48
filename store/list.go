package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// Filter picks conversations. A zero field picks all.
type Filter struct {
	// Search needs all its words in one message, in any letter case and with or
	// without accents. A word that ends in * is a prefix.
	Search string
	Model  string
	Status agx.Status
	// Since and Until bound the time of the last change.
	Since, Until time.Time
	// Limit is the size of a page: 20 by default, 1,000 at most.
	Limit int
	// Cursor is the Next of the page before.
	Cursor string
}

// Page is a page of conversations, the most recently changed first.
type Page struct {
	Conversations []Summary `json:"conversations"`
	// Next is the cursor of the next page, or empty on the last.
	Next string `json:"next,omitzero"`
}

// List returns a page of conversations.
func (s *Store) List(ctx context.Context, f Filter) (*Page, error) {
	where, err := s.conditions(ctx, f)
	if err != nil {
		return nil, err
	}
	limit := min(cmp.Or(max(f.Limit, 0), 20), 1000)
	query := fmt.Sprintf("SELECT %s FROM agx_conversations%s ORDER BY updated_at DESC, seq DESC LIMIT $%d", storage.ConversationColumns, where, len(where.Args)+1)
	var page *Page
	err = s.db().Read(ctx, func(tx *storage.Tx) error {
		var rows []storage.Conversation
		var row storage.Conversation
		tx.Query(query, append(where.Args, limit+1)...).Each(func() { rows = append(rows, row) }, row.Fields()...)
		if page = (&Page{Conversations: []Summary{}}); len(rows) > limit {
			rows = rows[:limit]
			page.Next = fmt.Sprintf("%d.%d", rows[limit-1].Updated, rows[limit-1].Seq)
		}
		for i := range rows {
			page.Conversations = append(page.Conversations, summarize(tx, &rows[i]))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return page, nil
}

func (s *Store) conditions(ctx context.Context, f Filter) (*storage.Where, error) {
	where := new(storage.Where)
	where.Owned(s.scope(), "owner")
	where.During("updated_at", f.Since, f.Until)
	if f.Model != "" {
		where.And("model = ?", storage.Clean(f.Model))
	}
	switch f.Status {
	case "":
	case agx.StatusCompleted, agx.StatusIncomplete, agx.StatusFailed:
		where.And("status = ?", string(f.Status))
	default:
		return nil, invalid("a status is completed, incomplete or failed, not %q", f.Status)
	}
	if f.Cursor != "" {
		var updated, seq int64
		if _, err := fmt.Sscanf(f.Cursor, "%d.%d", &updated, &seq); err != nil {
			return nil, invalid("%q is not a cursor from an earlier page", f.Cursor)
		}
		where.And("(updated_at, seq) < (?, ?)", updated, seq)
	}
	if f.Search == "" {
		return where, nil
	}
	matches, words, err := s.db().Search(f.Search)
	if err != nil {
		return nil, err
	}
	where.And("seq IN ("+matches+")", words)
	return where, s.db().CatchUp(ctx)
}
