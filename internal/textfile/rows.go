package textfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/textx"
)

// Row is a row of a table, or the reason why it cannot be read.
type Row struct {
	// Number counts rows from 1, the empty ones too, as a spreadsheet does.
	Number int
	// Line is the number of the line on which it begins.
	Line int
	// Cells holds their text as it is.
	Cells []string
	// Err is of the kind invalid_input.
	Err error
}

func (r Row) isEmpty() bool { return r.Err == nil && textx.Blank(strings.Join(r.Cells, "")) }

// rowReader reads CSV, and goes on after a bad row.
//
// A quote that is never closed takes the following lines into its cell, and they would be lost with it. So the parser
// is fed one line at a time, and all but the first line of a row that fails are read again.
type rowReader struct {
	text   *Reader
	parser *csv.Reader
	count  int
	// ahead holds lines that have been read from text, and are still to be parsed.
	ahead []Line

	// taken holds the lines that the parser has had for the present row, and takenBytes their size.
	taken      []Line
	takenBytes int
	// unread is what the parser has yet to read of the last of them.
	unread []byte
}

// errRowTooLong stops the parser.
var errRowTooLong = errors.New("the row is too long")

func newRowReader(text *Reader) *rowReader {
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
		if !first.IsBlank() {
			first.Text = bytes.TrimLeft(first.Text, byteOrderMark)
			return first.Text, nil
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
	line, err := r.text.Next()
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
		r.takenBytes += len(line.Text) + len("\n")
		if line.Err != nil || r.takenBytes > r.text.limit {
			return 0, errRowTooLong
		}
		r.unread = append(slices.Clip(line.Text), '\n')
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// next returns io.EOF after the last row.
func (r *rowReader) next() (Row, error) {
	if _, err := r.peek(); err != nil {
		return Row{}, err
	}
	r.count++
	line := r.ahead[0].Number
	r.taken = nil
	r.takenBytes = 0

	cells, err := r.parser.Read()
	if err == nil {
		return Row{Number: r.count, Line: line, Cells: cells, Err: CheckText(strings.Join(cells, ","))}, nil
	}

	bad := Row{Number: r.count, Line: line}
	switch {
	case errors.Is(err, errRowTooLong):
		bad.Err = tooLong(r.text.limit)
	case errors.Is(err, csv.ErrBareQuote):
		bad.Err = errs.Invalid("", "a cell with a quote in it must begin and end with one, and have the others doubled")
	case errors.Is(err, csv.ErrQuote):
		bad.Err = errs.Invalid("", "a cell begins with a quote, and does not end with one or has another that is not doubled")
	default:
		return Row{}, err
	}
	if len(r.taken) > 1 {
		r.ahead = slices.Concat(r.taken[1:], r.ahead)
	}
	return bad, nil
}
