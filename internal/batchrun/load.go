package batchrun

import (
	"context"
	"iter"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// A transaction stores this many lines, or fewer that come to this size.
const (
	loadRows  = 512
	loadBytes = 1 << 20
)

// Draft is the conversation that holds a run's lines until that has started. They take many transactions, so the run
// comes only after the last. A crash before that leaves a conversation with no run, and nothing has been sent.
type Draft struct {
	// ID is the conversation's.
	ID    string
	db    *storage.DB
	scope storage.Scope
}

// Load stores lines under a new conversation, which has the team's name as a key of its metadata. It then stores the
// record, which it asks for only once it has the last line. If it fails, it leaves nothing.
func Load[Record any](
	ctx context.Context, st *store.Store, team, title string,
	lines iter.Seq2[storage.BatchLine, error], record func() *Record,
) (*Draft, error) {
	d := &Draft{ID: ids.Ordered(), db: storage.Of(st), scope: storage.ScopeOf(st)}
	err := d.fill(ctx, team, title, lines)
	if err == nil {
		err = d.write(ctx, func(tx *storage.Tx, c *storage.Conversation) error { return saveRecord(tx, c, record()) })
	}
	if err != nil {
		d.Discard(ctx)
		return nil, err
	}
	return d, nil
}

func (d *Draft) fill(ctx context.Context, team, title string, lines iter.Seq2[storage.BatchLine, error]) error {
	err := d.db.Write(ctx, func(tx *storage.Tx) error {
		c := storage.NewConversation(d.ID, d.scope.Owner)
		c.Title = storage.Title(title)
		c.Status = string(agx.StatusIncomplete)
		c.SetDetail("metadata", metadataFor(ctx, team))
		tx.SaveConversation(c, nil)
		return nil
	})
	if err != nil {
		return err
	}

	var page []storage.BatchLine
	size := 0
	for line, err := range lines {
		if err != nil {
			return err
		}
		page = append(page, line)
		size += len(line.Request) + len(line.Result)
		if len(page) < loadRows && size < loadBytes {
			continue
		}
		if err := d.insert(ctx, page); err != nil {
			return err
		}
		page, size = nil, 0
	}
	return d.insert(ctx, page)
}

func (d *Draft) insert(ctx context.Context, page []storage.BatchLine) error {
	return d.write(ctx, func(tx *storage.Tx, c *storage.Conversation) error {
		for _, line := range page {
			tx.InsertLine(c, line)
		}
		return nil
	})
}

// write looks the conversation up each time, since with no run nothing keeps it from being deleted.
func (d *Draft) write(ctx context.Context, write func(*storage.Tx, *storage.Conversation) error) error {
	return d.db.Write(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(d.scope, d.ID)
		if err != nil {
			return err
		}
		return write(tx, c)
	})
}

// Discard deletes lines whose run has not started. If that fails, they are left as a crash would leave them.
func (d *Draft) Discard(ctx context.Context) {
	_ = d.write(context.WithoutCancel(ctx), func(tx *storage.Tx, c *storage.Conversation) error {
		if tx.LastRun(c) != nil { // it may only have been out of reach
			return nil
		}
		return tx.DeleteConversation(d.scope, d.ID)
	})
}
