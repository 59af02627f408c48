package providerbatch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"os"
	"sync"
	"unicode/utf8"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/transport"
)

// maxTagBytes is OpenAI's limit on a value in a batch's metadata.
const maxTagBytes = 512

// upload is the body of a request.
type upload struct {
	content *io.SectionReader
	// contentType is empty for JSON.
	contentType string
}

// Submit makes one batch of lines that [Prepare] gave for the group, each with an id of its own. It reads them once,
// into a temporary file, before it sends anything, and keeps no line after it has asked for the next. An error among
// them ends it, as does having none or passing the group's limits.
//
// The tag is for [Find], and is at most 512 bytes. It should name this one submission, and be stored beforehand.
//
// If the error wraps [ErrMaybeSubmitted], the batch may exist, and the error is not Retryable. Otherwise none does.
func Submit(
	ctx context.Context, client *agx.Client, g Group, tag string, lines iter.Seq2[[]byte, error],
) (Batch, error) {
	to, err := accountOf(client, g)
	if err != nil {
		return Batch{}, err
	}
	if len(tag) > maxTagBytes || !utf8.ValidString(tag) {
		return Batch{}, to.annotate(invalid("the tag of a batch is at most %d bytes of UTF-8", maxTagBytes))
	}

	file, err := os.CreateTemp("", "agx-batch-")
	if err != nil {
		return Batch{}, to.annotate(errTemporaryFile(err))
	}
	// Where an open file can be removed, a process that is killed then leaves no prompts behind.
	if err := os.Remove(file.Name()); err != nil {
		defer os.Remove(file.Name())
	}
	defer file.Close()

	joined, failure := to.join(ctx, file, lines)
	if failure != nil {
		return Batch{}, to.annotate(failure)
	}
	batch, failure := to.vendor.submit(ctx, to, tag, joined)
	return batch, to.annotate(failure)
}

// join writes the lines to an empty file, as the vendor takes them.
func (a *account) join(ctx context.Context, file *os.File, lines iter.Seq2[[]byte, error]) (upload, *agx.Error) {
	framing := a.vendor.framing()
	w := bufio.NewWriter(file) // it keeps its first error for Flush
	_, _ = w.WriteString(framing.head)

	var used Limits
	for line, err := range lines {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return upload{}, agx.AsError(err)
		}
		if used.Requests > 0 {
			_, _ = w.WriteString(framing.separator)
		}
		used.Requests++
		used.Bytes += sizeOf(line)
		used.Inputs += inputsOf(a.group, line)
		if err := checkLine(line, used, a.vendor.limits()); err != nil {
			return upload{}, err
		}
		_, _ = w.Write(line)
	}
	if used.Requests == 0 {
		return upload{}, invalid("a batch needs at least one line")
	}

	_, _ = w.WriteString(framing.tail)
	flushErr := w.Flush()
	size, seekErr := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(flushErr, seekErr); err != nil {
		return upload{}, errTemporaryFile(err)
	}
	return upload{content: io.NewSectionReader(file, 0, size), contentType: framing.contentType}, nil
}

// checkLine is given what the batch holds with this line in it.
func checkLine(line jsonx.Value, used, most Limits) *agx.Error {
	switch {
	case used.Requests > most.Requests:
		return invalid("a batch holds at most %d lines", most.Requests)
	case used.Bytes > most.Bytes:
		return invalid("a batch holds at most %s", textx.Size(most.Bytes))
	case used.Inputs > most.Inputs:
		return invalid("a batch holds at most %d texts to embed", most.Inputs)
	case !line.IsObject() || bytes.IndexByte(line, '\n') >= 0:
		return invalid("line %d of the batch is not a JSON object on one line", used.Requests)
	}
	return nil
}

func errTemporaryFile(cause error) *agx.Error {
	message := "the batch could not be written to a temporary file: " + cause.Error()
	return &agx.Error{Kind: agx.KindInternal, Message: message, Err: cause}
}

// create makes the one call that brings a batch into being, and so must not be repeated blindly.
//
// There is surely no batch if the provider has refused it, or if the end of the body has not left this process.
func (a *account) create(ctx context.Context, body *io.SectionReader) (Batch, *agx.Error) {
	gate := &gate{body: body}
	req := transport.Request{Path: a.vendor.batchesPath(), Upload: io.NewSectionReader(gate, 0, body.Size())}
	doc, err := a.fetch(ctx, req, "id")
	wasSent := gate.shut()
	switch {
	case err == nil:
		return a.vendor.readBatch(a, doc), nil
	case !wasSent || isRefusal(err.Status):
		return Batch{}, a.explainMissingRoute(err)
	}
	err.Message += "; " + ErrMaybeSubmitted.Error()
	err.Err = errors.Join(ErrMaybeSubmitted, err.Err)
	err.Retryable = false
	err.RetryAfter = 0
	return Batch{}, err
}

// isRefusal reports whether a status says that nothing was done. A server's error may come after the work.
func isRefusal(status int) bool {
	const clientLeft = 499 // as a proxy says when it has given up
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, clientLeft:
		return false
	case http.StatusNotImplemented:
		return true
	}
	return status/100 == 4
}

// gate notes whether a body's last byte has been read. An HTTP client may go on reading after it has reported a
// failure, so the answer holds only once the gate is shut.
type gate struct {
	body *io.SectionReader

	mu         sync.Mutex
	isShut     bool
	reachedEnd bool
}

func (g *gate) ReadAt(p []byte, offset int64) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.isShut {
		return 0, os.ErrClosed
	}
	n, err := g.body.ReadAt(p, offset)
	if offset+int64(n) == g.body.Size() {
		g.reachedEnd = true
	}
	return n, err
}

// shut fails all later reads, and reports whether the last byte was read.
func (g *gate) shut() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.isShut = true
	return g.reachedEnd
}
