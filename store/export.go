package store

import (
	"context"
	"io"
	"strconv"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// exportVersion is the version of an export's lines.
const exportVersion = 1

// Export writes conversations as JSON Lines, each with its messages, calls and
// runs. With no ids it writes all, holding one in memory at a time.
func (s *Store) Export(ctx context.Context, w io.Writer, ids ...string) error {
	var line []byte
	for _, id := range ids {
		err := s.db().Read(ctx, func(tx *storage.Tx) error {
			c, err := tx.Conversation(s.scope(), id)
			if err == nil {
				line = exportLine(tx, c, line[:0])
			}
			return err
		})
		if err == nil {
			_, err = w.Write(line)
		}
		if err != nil {
			return err
		}
	}
	if len(ids) > 0 {
		return nil
	}
	return s.exportAll(ctx, w)
}

// exportAll writes outside its transactions, so that a slow reader holds no snapshot open.
func (s *Store) exportAll(ctx context.Context, w io.Writer) error {
	const batchRows, batchBytes = 100, 256 << 10
	var lines []byte
	for after, next := int64(0), int64(0); ; after = next {
		where := new(storage.Where)
		where.Owned(s.scope(), "owner")
		where.And("seq > ?", after)
		err := s.db().Read(ctx, func(tx *storage.Tx) error {
			var rows []storage.Conversation
			var row storage.Conversation
			tx.Query("SELECT "+storage.ConversationColumns+" FROM agx_conversations"+where.String()+" ORDER BY seq LIMIT "+strconv.Itoa(batchRows), where.Args...).
				Each(func() { rows = append(rows, row) }, row.Fields()...)
			lines = lines[:0]
			for i := 0; i < len(rows) && len(lines) < batchBytes; i++ {
				lines, next = exportLine(tx, &rows[i], lines), rows[i].Seq
			}
			return nil
		})
		if err != nil || len(lines) == 0 {
			return err
		}
		if _, err := w.Write(lines); err != nil {
			return err
		}
	}
}

func exportLine(tx *storage.Tx, c *storage.Conversation, lines []byte) []byte {
	w := jsonx.Writer{Buf: append(lines, '{')}
	w.Key("version").Int(exportVersion).Field("id", c.ID).Optional("owner", c.Owner).Optional("title", c.Title)
	writeTimes(&w, c.Created, c.Updated)
	if len(c.Details) > len("{}") {
		w.Verbatim(string(c.Details[1 : len(c.Details)-1]))
	}
	writeBodies(w.Key("messages"), tx.Messages(c, 0, c.Length))
	writeBodies(w.Key("calls"), tx.Calls(c))
	w.Key("runs").Open('[')
	for _, run := range tx.Runs(" WHERE conversation = $1 ORDER BY seq", c.Seq) {
		w.Open('{').Field("id", run.ID).Field("team", run.Team).Field("status", run.Status)
		writeTimes(&w, run.Created, run.Updated)
		writeBodies(w.Key("journal"), tx.Entries(&run, 0, run.Length))
		w.Close('}')
	}
	return append(w.Close(']').Close('}').Buf, '\n')
}

func writeTimes(w *jsonx.Writer, created, updated int64) {
	w.Field("created_at", storage.Time(created).Format(time.RFC3339Nano)).Field("updated_at", storage.Time(updated).Format(time.RFC3339Nano))
}

func writeBodies(w *jsonx.Writer, bodies []jsonx.Value) {
	w.Open('[')
	for i, body := range bodies {
		if i > 0 {
			w.Buf = append(w.Buf, ',')
		}
		w.Buf = append(w.Buf, body...)
	}
	w.Close(']')
}
