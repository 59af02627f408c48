package store

import (
	"context"
	"io"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// exportVersion is the version of an export's lines.
const exportVersion = 1

const (
	// A transaction of an export takes no more conversations once it has gathered exportBatchBytes.
	exportBatchBytes = 256 << 10
	// A line of more than exportPieceBytes is written in pieces of about that size.
	exportPieceBytes = 1 << 20
)

// Export writes conversations to w as JSON Lines, which [Store.Import] reads. Each line is one whole conversation, with
// its messages, calls and runs, and with the messages that it shares with others.
//
// It writes the conversations with the given ids, in that order, and stops with ErrNotFound at one that does not exist.
// With no ids it writes all that the store sees, oldest first, and holds only a few in memory at a time. Each line is
// consistent, but the export is not one snapshot of the store. API keys are not exported.
//
// A line of over a megabyte takes more than one write. If its conversation is deleted between two of them, Export
// stops with ErrConflict, and leaves that line unfinished.
//
// A batch's conversation is followed by a line for each of the batch's own lines, and one for each of their calls.
func (s *Store) Export(ctx context.Context, w io.Writer, ids ...string) error {
	ex := exporter{store: s, w: w}
	if len(ids) == 0 {
		return ex.writeAll(ctx)
	}
	return ex.writeEach(ctx, ids)
}

// exporter is the state of one export. It writes outside its transactions, so that a slow reader holds no snapshot
// open.
//
// A line is read in one transaction, but packed, with a hash in the place of each long string. What a hash stands for
// never changes, so the strings can be fetched a few at a time, in later transactions.
type exporter struct {
	store *Store
	w     io.Writer

	// ready is the text to write next.
	ready []byte
	// rest is what ready lacks of its last line, which is that of the conversation with the id last.
	rest []storage.Packed
	last string
	// batch is that conversation if it has a batch's lines, which are to follow it, and otherwise nil.
	batch *storage.Conversation
}

func (ex *exporter) writeEach(ctx context.Context, ids []string) error {
	for _, id := range ids {
		err := ex.read(ctx, func(tx *storage.Tx) error {
			c, err := tx.Conversation(ex.store.scope(), id)
			if err != nil {
				return err
			}
			ex.gather(tx, c)
			return nil
		})
		if err != nil {
			return err
		}
		if err := ex.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (ex *exporter) writeAll(ctx context.Context) error {
	var written int64 // the row number of the last conversation written
	for {
		var gathered int64
		err := ex.read(ctx, func(tx *storage.Tx) error {
			for _, c := range tx.NextConversations(ex.store.scope(), written) {
				ex.gather(tx, &c)
				gathered = c.Seq
				if len(ex.ready) >= exportBatchBytes || ex.batch != nil {
					break
				}
			}
			return nil
		})
		if err != nil || len(ex.ready) == 0 {
			return err
		}

		if err := ex.flush(ctx); err != nil {
			return err
		}
		written = gathered
	}
}

// read runs a transaction that fills ready anew.
func (ex *exporter) read(ctx context.Context, fill func(*storage.Tx) error) error {
	return ex.store.db().Read(ctx, func(tx *storage.Tx) error {
		ex.ready = ex.ready[:0]
		return fill(tx)
	})
}

// gather adds a conversation's line to ready, or the first piece of it.
func (ex *exporter) gather(tx *storage.Tx, c *storage.Conversation) {
	ex.last = c.ID
	ex.batch = nil
	if tx.HasLines(c) {
		ex.batch = c
	}
	ex.ready, ex.rest = tx.AppendUnpacked(ex.ready, packedLine(tx, c), exportPieceBytes)
}

// flush writes all that has been gathered.
func (ex *exporter) flush(ctx context.Context) error {
	if err := ex.flushConversations(ctx); err != nil {
		return err
	}
	if ex.batch == nil {
		return nil
	}
	return ex.writeBatch(ctx, ex.batch)
}

// flushConversations writes what is ready, and then the rest of its last line.
func (ex *exporter) flushConversations(ctx context.Context) error {
	for {
		if _, err := ex.w.Write(ex.ready); err != nil {
			return err
		}
		if len(ex.rest) == 0 {
			return nil
		}

		unwritten := ex.rest
		err := ex.read(ctx, func(tx *storage.Tx) error {
			if err := ex.checkNotDeleted(tx); err != nil {
				return err
			}
			ex.ready, ex.rest = tx.AppendUnpacked(ex.ready, unwritten, exportPieceBytes)
			return nil
		})
		if err != nil {
			return err
		}
	}
}

func (ex *exporter) checkNotDeleted(tx *storage.Tx) error {
	if _, err := tx.Conversation(anyOwner, ex.last); err != nil {
		return storage.Conflictf("conversation %q was deleted while it was being written; export again", ex.last)
	}
	return nil
}

// packedLine returns a conversation's line. Stored JSON is copied and never encoded again, so that key order, long
// numbers and unknown keys survive.
func packedLine(tx *storage.Tx, c *storage.Conversation) []storage.Packed {
	w := new(lineWriter)
	w.Open('{')
	w.Key("version").Int(exportVersion)
	w.Field("id", c.ID)
	w.Optional("owner", c.Owner)
	w.Optional("title", c.Title)
	w.times(c.Created, c.Updated)
	if len(c.Details) > len("{}") {
		members := c.Details[1 : len(c.Details)-1]
		w.Verbatim(string(members))
	}

	w.array("messages", tx.PackedMessages(c, c.Length))
	w.array("calls", tx.PackedCalls(c))
	w.Key("runs").Open('[')
	for _, run := range tx.RunsOf(c) {
		w.run(tx, &run)
	}
	w.Close(']')

	w.Close('}')
	return append(w.done, append(w.Buf, '\n'))
}

// lineWriter keeps a line as a list of parts, so that the stored rows, which may come to megabytes, are never joined.
type lineWriter struct {
	done []storage.Packed
	// Writer has the part that follows those.
	jsonx.Writer
}

func (w *lineWriter) run(tx *storage.Tx, run *storage.Run) {
	w.Open('{')
	w.Field("id", run.ID)
	w.Field("team", run.Team)
	w.Field("status", run.Status)
	w.times(run.Created, run.Updated)
	w.array("journal", tx.PackedEntries(run, run.Length))
	w.Close('}')
}

func (w *lineWriter) times(created, updated int64) {
	w.Field("created_at", storage.Time(created).Format(time.RFC3339Nano))
	w.Field("updated_at", storage.Time(updated).Format(time.RFC3339Nano))
}

// array writes a key whose value is an array of stored JSON, byte for byte.
func (w *lineWriter) array(key string, bodies []storage.Packed) {
	w.Key(key).Open('[')
	w.done = append(w.done, w.Buf)
	comma := storage.Packed(",")
	for i, body := range bodies {
		if i > 0 {
			w.done = append(w.done, comma)
		}
		w.done = append(w.done, body)
	}
	w.Buf = []byte("]")
}
