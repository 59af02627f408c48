package store

import (
	"context"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
)

const (
	defaultPageSize = 20
	maxPageSize     = 1000
)

// cursorFormat spells a storage.Cursor.
const cursorFormat = "%d.%d"

// Filter picks conversations for [Store.List]. A conversation must match every field that is set, so the zero Filter
// picks all.
type Filter struct {
	// Search picks the conversations in which one message has all of these words, in any letter case and with or
	// without accents. A word that ends in * is a prefix, and there is no other syntax. It takes 1 to 100 words.
	// The messages of a request that failed, which are in [Call.Input], count too.
	Search string
	// Model is compared with the conversation's own, which has no provider.
	Model string
	// Status is compared with the conversation's own, and is completed, incomplete or failed.
	Status agx.Status
	// FailedCall picks the conversations in which at least one call failed, even if a retry or a later request
	// succeeded. A fork does not count the calls of its source.
	FailedCall bool
	// Since and Until bound the time of the last change. Since is inclusive, and Until exclusive.
	Since, Until time.Time
	// Limit is the size of a page. Zero or less gives 20, and more than 1,000 gives 1,000.
	Limit int
	// Cursor is the Next of the page before, or empty for the first page. The other fields should stay as they were.
	Cursor string
}

// Page is a page of conversations.
type Page struct {
	// Conversations has the most recently changed first. It may be empty, but is not nil.
	Conversations []Summary `json:"conversations"`
	// Next is the cursor of the next page, or empty on the last.
	Next string `json:"next,omitzero"`
}

// List returns a page of the conversations that a filter picks. One that changes while the pages are being read moves
// to the front, so it is missing from the later pages.
//
// A status, cursor or search that is not valid gives an error of kind invalid_input.
func (s *Store) List(ctx context.Context, f Filter) (*Page, error) {
	filter, err := f.parse()
	if err != nil {
		return nil, err
	}
	if filter.Search != nil {
		if err := s.db().UpdateSearchIndex(ctx); err != nil {
			return nil, err
		}
	}

	size := f.pageSize()
	filter.Scope = s.scope()
	filter.Limit = size + 1 // the extra row shows whether there is a next page

	var page *Page
	err = s.db().Read(ctx, func(tx *storage.Tx) error {
		page = makePage(tx, tx.ListConversations(filter), size)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return page, nil
}

func makePage(tx *storage.Tx, rows []storage.Conversation, size int) *Page {
	page := &Page{Conversations: []Summary{}}
	if len(rows) > size {
		rows = rows[:size]
		last := rows[size-1]
		page.Next = fmt.Sprintf(cursorFormat, last.Updated, last.Seq)
	}
	for i := range rows {
		page.Conversations = append(page.Conversations, summarize(tx, &rows[i]))
	}
	return page
}

func (f Filter) pageSize() int {
	if f.Limit <= 0 {
		return defaultPageSize
	}
	return min(f.Limit, maxPageSize)
}

// parse checks the filter's conditions, and returns them as package storage takes them.
func (f Filter) parse() (storage.ConversationFilter, error) {
	filter := storage.ConversationFilter{
		Since:      f.Since,
		Until:      f.Until,
		Model:      f.Model,
		Status:     string(f.Status),
		FailedCall: f.FailedCall,
	}

	switch f.Status {
	case "", agx.StatusCompleted, agx.StatusIncomplete, agx.StatusFailed:
	default:
		return filter, errs.Invalid("", "a status is completed, incomplete or failed, not %q", f.Status)
	}

	if f.Cursor != "" {
		var after storage.Cursor
		if _, err := fmt.Sscanf(f.Cursor, cursorFormat, &after.Updated, &after.Seq); err != nil {
			return filter, errs.Invalid("", "%q is not a cursor from an earlier page", f.Cursor)
		}
		filter.After = &after
	}

	search, err := storage.ParseSearch(f.Search)
	filter.Search = search
	return filter, err
}
