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

// exportBatchBytes is how much of an export is gathered in one transaction, unless a single line is longer.
const exportBatchBytes = 256 << 10

// Export writes conversations to w as JSON Lines, which [Store.Import] reads. Each line is one whole conversation, with
// its messages, calls and runs, and with the messages that it shares with others.
//
// It writes the conversations with the given ids, in that order, and stops with ErrNotFound at one that does not exist.
// With no ids it writes all that the store sees, oldest first, and holds only a few in memory at a time. Each line is
// consistent, but the export is not one snapshot of the store. API keys are not exported.
func (s *Store) Export(ctx context.Context, w io.Writer, ids ...string) error {
	// Both ways write outside their transactions, so that a slow reader holds no snapshot open.
	if len(ids) == 0 {
		return s.exportAll(ctx, w)
	}
	return s.exportEach(ctx, w, ids)
}

func (s *Store) exportEach(ctx context.Context, w io.Writer, ids []string) error {
	var line []byte
	for _, id := range ids {
		err := s.db().Read(ctx, func(tx *storage.Tx) error {
			c, err := tx.Conversation(s.scope(), id)
			if err != nil {
				return err
			}
			line = appendExportLine(line[:0], tx, c)
			return nil
		})
		if err != nil {
			return err
		}
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) exportAll(ctx context.Context, w io.Writer) error {
	var lines []byte
	var written int64 // the row number of the last conversation written
	for {
		var gathered int64 // that of the last one in lines
		err := s.db().Read(ctx, func(tx *storage.Tx) error {
			lines = lines[:0]
			for _, c := range tx.NextConversations(s.scope(), written) {
				lines = appendExportLine(lines, tx, &c)
				gathered = c.Seq
				if len(lines) >= exportBatchBytes {
					break
				}
			}
			return nil
		})
		if err != nil || len(lines) == 0 {
			return err
		}

		if _, err := w.Write(lines); err != nil {
			return err
		}
		written = gathered
	}
}

// appendExportLine adds a conversation's line to lines. Stored JSON is copied and never encoded again, so that key
// order, long numbers and unknown keys survive.
func appendExportLine(lines []byte, tx *storage.Tx, c *storage.Conversation) []byte {
	w := &jsonx.Writer{Buf: append(lines, '{')} // Open would put a comma after the line before
	w.Key("version").Int(exportVersion)
	w.Field("id", c.ID)
	w.Optional("owner", c.Owner)
	w.Optional("title", c.Title)
	writeTimes(w, c.Created, c.Updated)
	if len(c.Details) > len("{}") {
		members := c.Details[1 : len(c.Details)-1]
		w.Verbatim(string(members))
	}

	writeArray(w, "messages", tx.Messages(c, 0, c.Length))
	writeArray(w, "calls", tx.Calls(c))
	w.Key("runs").Open('[')
	for _, run := range tx.RunsOf(c) {
		writeRun(w, tx, &run)
	}
	w.Close(']')

	w.Close('}')
	return append(w.Buf, '\n')
}

func writeRun(w *jsonx.Writer, tx *storage.Tx, run *storage.Run) {
	w.Open('{')
	w.Field("id", run.ID)
	w.Field("team", run.Team)
	w.Field("status", run.Status)
	writeTimes(w, run.Created, run.Updated)
	writeArray(w, "journal", tx.Entries(run, 0, run.Length))
	w.Close('}')
}

func writeTimes(w *jsonx.Writer, created, updated int64) {
	w.Field("created_at", storage.Time(created).Format(time.RFC3339Nano))
	w.Field("updated_at", storage.Time(updated).Format(time.RFC3339Nano))
}

// writeArray writes a key whose value is an array of stored JSON, byte for byte.
func writeArray(w *jsonx.Writer, key string, bodies []jsonx.Value) {
	w.Key(key).Open('[')
	for i, body := range bodies {
		if i > 0 {
			w.Buf = append(w.Buf, ',')
		}
		w.Buf = append(w.Buf, body...)
	}
	w.Close(']')
}
