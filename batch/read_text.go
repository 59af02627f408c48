package batch

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/textx"
)

// maxSkipped is how far past its limit a line is followed. An input with no line breaks may have no end either.
const maxSkipped = 256 << 20

// textLine is a line of a file, without its line break.
type textLine struct {
	text []byte
	// tooLong says that it is over the limit. It then has no text.
	tooLong bool
}

// textReader cuts UTF-8 or UTF-16 into lines, which end in LF, CRLF or CR. Unlike a bufio.Scanner, it can go on after
// a line that is too long.
type textReader struct {
	in    *bufio.Reader
	limit int
	// count is the number of lines so far.
	count int
	// afterCR says that the last line ended in a CR, to which an LF may belong.
	afterCR bool
}

func newTextReader(r io.Reader, limit int) *textReader {
	return &textReader{in: bufio.NewReader(textx.NewDocumentReader(r)), limit: limit}
}

// next returns io.EOF after the last line. Any other error is of the kind invalid_input.
func (r *textReader) next() (textLine, error) {
	var pieces [][]byte // joined only at the end, so that refusing a line takes little more memory than the limit
	size := 0
	for {
		piece, endsLine, err := r.nextPiece()
		if errors.Is(err, io.EOF) && size == 0 {
			return textLine{}, io.EOF
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return textLine{}, errs.Invalid("", "line %d: %v", r.count+1, err)
		}

		size += len(piece)
		if size <= r.limit {
			pieces = append(pieces, bytes.Clone(piece))
		}
		if size-r.limit > maxSkipped {
			return textLine{}, errs.Invalid("", "line %d is far longer than the limit of %s", r.count+1, textx.Size(r.limit))
		}
		if !endsLine {
			continue
		}

		r.count++
		if size > r.limit {
			return textLine{tooLong: true}, nil
		}
		return textLine{text: bytes.Join(pieces, nil)}, nil
	}
}

// nextPiece consumes what is buffered of the present line. The piece is valid until the next call.
func (r *textReader) nextPiece() (piece []byte, endsLine bool, err error) {
	if _, err := r.in.Peek(1); err != nil {
		return nil, true, err
	}
	buffered, _ := r.in.Peek(r.in.Buffered()) // neither this nor Discard can fail within the buffer
	finishesBreak := r.afterCR && buffered[0] == '\n'
	r.afterCR = false
	if finishesBreak {
		_, _ = r.in.Discard(1)
		return nil, false, nil
	}

	end := bytes.IndexAny(buffered, "\r\n")
	if end < 0 {
		_, _ = r.in.Discard(len(buffered))
		return buffered, false, nil
	}
	r.afterCR = buffered[end] == '\r'
	_, _ = r.in.Discard(end + 1)
	return buffered[:end], true, nil
}

// byteOrderMark may begin any line of files that were joined.
const byteOrderMark = "\uFEFF"

func (l textLine) isBlank() bool {
	return !l.tooLong && len(bytes.TrimSpace(bytes.TrimLeft(l.text, byteOrderMark))) == 0
}

func tooLong(limit int) error {
	return errs.Invalid("", "the line is longer than the limit of %s", textx.Size(limit))
}
