// Package textfile reads the files that hold one record on each line or row: JSON Lines and CSV, as editors and
// spreadsheets save them. Begin with [NewReader] for lines, and with [OpenTable] for rows.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/textx"
)

// maxSkipped is how far past its limit a line is followed. An input with no line breaks may have no end either.
const maxSkipped = 256 << 20

// Line is a line of a file.
type Line struct {
	// Number counts lines from 1.
	Number int
	// Text is without the line break.
	Text []byte
	// Err says that it is over the limit. It then has no Text.
	Err error
}

// Reader cuts UTF-8 or UTF-16 into lines, which end in LF, CRLF or CR. Unlike a bufio.Scanner, it can go on after
// a line that is too long.
type Reader struct {
	in    *bufio.Reader
	limit int
	// count is the number of lines so far.
	count int
	// afterCR says that the last line ended in a CR, to which an LF may belong.
	afterCR bool
}

// NewReader returns a reader of lines of up to limit bytes. It reads from r at once, and never closes it.
func NewReader(r io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReader(textx.NewDocumentReader(r)), limit: limit}
}

// Next returns io.EOF after the last line. Any other error is of the kind invalid_input.
func (r *Reader) Next() (Line, error) {
	var pieces [][]byte // joined only at the end, so that refusing a line takes little more memory than the limit
	size := 0
	for {
		piece, endsLine, err := r.nextPiece()
		if errors.Is(err, io.EOF) && size == 0 {
			return Line{}, io.EOF
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return Line{}, errs.Invalid("", "line %d: %v", r.count+1, err)
		}

		size += len(piece)
		if size <= r.limit {
			pieces = append(pieces, bytes.Clone(piece))
		}
		if size-r.limit > maxSkipped {
			return Line{}, errs.Invalid("", "line %d is far longer than the limit of %s", r.count+1, textx.Size(r.limit))
		}
		if !endsLine {
			continue
		}

		r.count++
		if size > r.limit {
			return Line{Number: r.count, Err: tooLong(r.limit)}, nil
		}
		return Line{Number: r.count, Text: bytes.Join(pieces, nil)}, nil
	}
}

// nextPiece consumes what is buffered of the present line. The piece is valid until the next call.
func (r *Reader) nextPiece() (piece []byte, endsLine bool, err error) {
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

// IsBlank reports whether the line has only white space.
func (l Line) IsBlank() bool {
	return l.Err == nil && len(bytes.TrimSpace(bytes.TrimLeft(l.Text, byteOrderMark))) == 0
}

// CheckText refuses what is not UTF-8. It guesses no encoding, since a wrong guess would send garbage to a model and
// pay for the answer.
func CheckText(text string) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return errs.Invalid("", "it is not text in UTF-8; save the file as UTF-8, or as UTF-16 with a byte order mark")
	}
	return nil
}

func tooLong(limit int) error {
	return errs.Invalid("", "the line is longer than the limit of %s", textx.Size(limit))
}
