package store

import (
	"context"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// A batch may have millions of lines, so they are not within its conversation's line of an export. Each is a part, on a
// line of its own, and so is each of their calls:
//
//	{"version":2,"batch":"CONVERSATION","line":7,"state":"answered","request":{…},"result":{…}}
//	{"version":2,"batch":"CONVERSATION","line":7,"call":{…}}

// batchPartVersion is the version of those lines. The first release refuses them for it, and imports the rest.
const batchPartVersion = 2

// writeBatch writes the parts of a batch, a page at a time. The calls come last, so that a batch which is going on has
// those of every result.
func (ex *exporter) writeBatch(ctx context.Context, c *storage.Conversation) error {
	err := writePages(ctx, ex, func(tx *storage.Tx, after int) (last int) {
		for _, line := range tx.Lines(c, storage.LineFilter{After: after, Requests: true, Results: true}) {
			ex.gatherLine(c, line)
			last = line.Number
		}
		return last
	})
	if err != nil {
		return err
	}
	return writePages(ctx, ex, func(tx *storage.Tx, after int64) (last int64) {
		for _, call := range tx.LineCalls(c, after) {
			w := ex.openPart(c, call.Line)
			w.Key("call").Checked(call.Body)
			ex.closePart(w)
			last = call.Seq
		}
		return last
	})
}

// writePages writes what gather makes ready, until it finds nothing. Gather returns where the next page begins.
func writePages[Cursor int | int64](ctx context.Context, ex *exporter, gather func(*storage.Tx, Cursor) Cursor) error {
	var after Cursor
	for {
		var last Cursor
		err := ex.read(ctx, func(tx *storage.Tx) error {
			last = gather(tx, after)
			return ex.checkNotDeleted(tx)
		})
		if err != nil || len(ex.ready) == 0 {
			return err
		}
		if _, err := ex.w.Write(ex.ready); err != nil {
			return err
		}
		after = last
	}
}

func (ex *exporter) gatherLine(c *storage.Conversation, line storage.BatchLine) {
	w := ex.openPart(c, line.Number)
	w.Optional("file", line.File)
	w.Field("state", string(line.State))
	if line.Submission != 0 {
		w.Key("submission").Int(line.Submission)
	}
	if line.Request != nil {
		w.Key("request").Checked(line.Request)
	}
	if line.Result != nil {
		w.Key("result").Checked(line.Result)
	}
	ex.closePart(w)
}

func (ex *exporter) openPart(c *storage.Conversation, line int) *jsonx.Writer {
	w := new(jsonx.Writer).Open('{')
	w.Key("version").Int(batchPartVersion)
	w.Field("batch", c.ID)
	return w.Key("line").Int(line)
}

func (ex *exporter) closePart(w *jsonx.Writer) {
	ex.ready = append(ex.ready, w.Close('}').Buf...)
	ex.ready = append(ex.ready, '\n')
}
