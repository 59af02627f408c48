package providerbatch

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"net/http"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/transport"
)

// Results yields what came of a final batch's lines, in any order, with one in memory at a time. The caller may keep
// each. Every loop downloads them anew, so one that failed can be made again. A batch that is not final is an error.
//
// An error is the last thing that it yields, and a download that was cut always ends in one. A damaged result is
// passed over, and gives KindBadReply after all the others.
//
// Without an error, a line that was not yielded has no result: the batch failed as a whole, or was stopped before the
// line began, or the provider has lost it. The caller must account for those lines, and should ignore an id that it
// does not expect.
func Results(ctx context.Context, client *agx.Client, g Group, id string) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		from, err := accountOf(client, g)
		if err != nil {
			yield(Result{}, err)
			return
		}
		d := &download{from: from, yield: yield}
		if err := d.run(ctx, id); err != nil && !d.readerGone {
			yield(Result{}, from.annotate(err))
		}
	}
}

// download is one loop over a batch's results.
type download struct {
	from  *account
	yield func(Result, error) bool
	batch Batch

	// lines counts those so far, and damaged those of them that could not be read.
	lines      int
	damaged    int
	readerGone bool
}

func (d *download) run(ctx context.Context, id string) *agx.Error {
	doc, err := d.from.fetchBatch(ctx, http.MethodGet, id, "")
	if err != nil {
		return err
	}
	d.batch = d.from.vendor.readBatch(d.from, doc)
	if !d.batch.Status.Final() {
		return invalid("the batch is %s, and has no results yet", d.batch.Status)
	}
	if err := d.from.vendor.download(ctx, d, doc); err != nil {
		return err
	}
	if d.damaged > 0 {
		message := fmt.Sprintf("%d of the batch's %d results could not be read", d.damaged, d.lines)
		failure := &agx.Error{Kind: agx.KindBadReply, Message: message}
		if d.damaged < d.lines { // with none that can be read, it may have been a proxy's page
			failure.Err = ErrSomeDamaged
		}
		return failure
	}
	return nil
}

// readFile yields the results at a path, and returns the number of bytes that came. It cannot tell a file that was cut
// between two lines from a whole one. If the reader leaves, it ends with an error that nobody is told of.
func (d *download) readFile(ctx context.Context, path string) (size int, err *agx.Error) {
	err = d.from.exchange(ctx, get(path), func(res *transport.Response) error {
		err := d.readLines(ctx, res)
		size = res.Size()
		return err
	})
	return size, err
}

func (d *download) readLines(ctx context.Context, res *transport.Response) error {
	endsWhole := true
	for line, err := range res.Lines() {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil { // the lines that are buffered must not outlast a cancellation
			return err
		}
		d.lines++
		endsWhole = jsonx.Value(line).Valid()
		result := d.from.vendor.readResult(line)
		if !endsWhole || result.ID == "" {
			d.damaged++
			continue
		}

		result.Body = bytes.Clone(result.Body)
		if mayHaveError(result) {
			result.Body = []byte(res.Mask(string(result.Body)))
		}
		d.readerGone = !d.yield(result, nil)
		if d.readerGone {
			return context.Canceled
		}
	}
	if !endsWhole {
		return errCutResults()
	}
	return nil
}

// mayHaveError also covers a reply that says within itself that it failed.
func mayHaveError(result Result) bool {
	return len(result.Body) > 0 && (result.Outcome != Succeeded || jsonx.Value(result.Body).Get("error").Present())
}

// isComplete reports whether there have been as many results as the batch has lines.
func (d *download) isComplete() bool { return d.lines >= d.batch.Counts.Total }

func errCutResults() *agx.Error { return errCut("the download of the batch's results was cut short") }
