package batch

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/textx"
)

// row is a row of a table, or the reason why it cannot be read.
type row struct {
	// number counts rows from 1, the empty ones too.
	number int
	cells  []string
	err    error
}

func (r row) isEmpty() bool { return r.err == nil && textx.Blank(strings.Join(r.cells, "")) }

// rowReader reads CSV, and goes on after a bad row.
//
// A quote that is never closed takes the following lines into its cell, and they would be lost with it. So the parser
// is fed one line at a time, and all but the first line of a row that fails are read again.
type rowReader struct {
	text   *textReader
	parser *csv.Reader
	count  int
	// ahead holds lines that have been read from text, and are still to be parsed.
	ahead []textLine

	// taken holds the lines that the parser has had for the present row, and takenBytes their size.
	taken      []textLine
	takenBytes int
	// unread is what the parser has yet to read of the last of them.
	unread []byte
}

// errRowTooLong stops the parser.
var errRowTooLong = errors.New("the row is too long")

func newRowReader(text *textReader) *rowReader {
	r := &rowReader{text: text}
	r.parser = csv.NewReader(r)
	r.parser.FieldsPerRecord = -1
	return r
}

// separateAsIn sets the separator, together with the spaces that a header has after it.
func (r *rowReader) separateAsIn(header string, separator rune) {
	r.parser.Comma = separator
	r.parser.TrimLeadingSpace = isSpaced(header, separator)
}

// isSpaced is false for tabs, since dropping white space would drop their empty cells.
func isSpaced(header string, separator rune) bool {
	count := strings.Count(header, string(separator))
	return separator != '\t' && count > 0 && count == strings.Count(header, string(separator)+" ")
}

func (r *rowReader) separator() string { return string(r.parser.Comma) }

// peek returns the first line of the next row, or io.EOF. It passes over blank lines, which the parser would not count.
func (r *rowReader) peek() ([]byte, error) {
	for {
		if err := r.readAhead(); err != nil {
			return nil, err
		}
		first := &r.ahead[0]
		if !first.isBlank() {
			first.text = bytes.TrimLeft(first.text, byteOrderMark)
			return first.text, nil
		}
		r.ahead = r.ahead[1:]
		r.count++
	}
}

// readAhead makes sure that there is a line in ahead.
func (r *rowReader) readAhead() error {
	if len(r.ahead) > 0 {
		return nil
	}
	line, err := r.text.next()
	if err == nil {
		r.ahead = append(r.ahead, line)
	}
	return err
}

// Read is for the parser. It gives no more than the rest of one line, so that the parser never reads past a row.
func (r *rowReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if err := r.readAhead(); err != nil {
			return 0, err
		}
		line := r.ahead[0]
		r.ahead = r.ahead[1:]
		r.taken = append(r.taken, line)
		r.takenBytes += len(line.text) + len("\n")
		if line.tooLong || r.takenBytes > r.text.limit {
			return 0, errRowTooLong
		}
		r.unread = append(slices.Clip(line.text), '\n')
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// next returns io.EOF after the last row.
func (r *rowReader) next() (row, error) {
	if _, err := r.peek(); err != nil {
		return row{}, err
	}
	r.count++
	r.taken = nil
	r.takenBytes = 0

	cells, err := r.parser.Read()
	if err == nil {
		return row{number: r.count, cells: cells, err: checkText(strings.Join(cells, ","))}, nil
	}

	bad := row{number: r.count}
	switch {
	case errors.Is(err, errRowTooLong):
		bad.err = tooLong(r.text.limit)
	case errors.Is(err, csv.ErrBareQuote):
		bad.err = errs.Invalid("", "a cell with a quote in it must begin and end with one, and have the others doubled")
	case errors.Is(err, csv.ErrQuote):
		bad.err = errs.Invalid("", "a cell begins with a quote, and does not end with one or has another that is not doubled")
	default:
		return row{}, err
	}
	if len(r.taken) > 1 {
		r.ahead = slices.Concat(r.taken[1:], r.ahead)
	}
	return bad, nil
}

// checkText guesses no encoding, since a wrong guess would send garbage to a model and pay for the answer.
func checkText(text string) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return errs.Invalid("", "it is not text in UTF-8; save the file as UTF-8, or as UTF-16 with a byte order mark")
	}
	return nil
}
