package textfile

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
)

// separators are those that spreadsheets write.
const separators = ",;\t|"

// separatorHint is a first line that tells Excel the separator, which the header shows as well.
var separatorHint = regexp.MustCompile(`^(?i)sep=.$`)

// Table is a table whose header has been read.
type Table struct {
	// Header is the first row that is not empty.
	Header Row

	rows *rowReader
}

// OpenTable reads the header of a table whose rows have up to limit bytes. Its separator is whichever of a comma, a
// semicolon, a tab and a bar gives the most headings that are known. If the header has a space after each, the spaces
// that begin a cell are dropped. An error is of the kind invalid_input.
func OpenTable(r io.Reader, limit int, isKnown func(heading string) bool) (*Table, error) {
	t := &Table{rows: newRowReader(NewReader(r, limit))}
	if err := t.readHeader(isKnown); err != nil {
		return nil, err
	}
	return t, nil
}

// readHeader reads the first row that is not empty, with the separator that suits it best.
func (t *Table) readHeader(isKnown func(string) bool) error {
	for {
		first, err := t.rows.peek()
		if errors.Is(err, io.EOF) {
			return errs.Invalid("", "the table is empty")
		}
		if err != nil {
			return err
		}
		t.rows.separateAsIn(string(first), separatorOf(string(first), isKnown))

		header, err := t.rows.next()
		if err != nil {
			return err
		}
		if header.Err != nil {
			return errs.Invalid("", "the header, in row %d: %s", header.Number, agx.AsError(header.Err).Message)
		}
		if separatorHint.Match(first) {
			t.rows.count-- // a spreadsheet does not show it
			continue
		}
		if !header.isEmpty() {
			t.Header = header
			return nil
		}
	}
}

// separatorOf returns the one that finds the most known headings in a line, and of those the most columns.
func separatorOf(line string, isKnown func(string) bool) rune {
	best := ','
	var bestScore []int
	for _, separator := range separators {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma = separator
		reader.TrimLeadingSpace = isSpaced(line, separator)
		cells, _ := reader.Read() // a heading may go on in the next line, and those before it are returned even so
		named := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !isKnown(cell) })
		if score := []int{len(named), len(cells)}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = separator, score
		}
	}
	return best
}

// Next returns the next row that is not empty, and io.EOF after the last. A row with more or fewer cells than the
// header has an Err, since they may have slipped. Reading can go on after that, but not after an error of Next itself.
func (t *Table) Next() (Row, error) {
	for {
		row, err := t.rows.next()
		if err != nil {
			return Row{}, err
		}
		if row.isEmpty() {
			continue
		}
		if row.Err == nil {
			row.Err = t.checkCells(row.Cells)
		}
		return row, nil
	}
}

func (t *Table) checkCells(cells []string) error {
	header := t.Header.Cells
	switch {
	case len(cells) != len(header):
		const format = "the row has %d cells, and the header %d; a cell with %q in it must be in quotes"
		return errs.Invalid("", format, len(cells), len(header), t.rows.separator())
	case len(header) > 1 && slices.EqualFunc(cells, header, sameName):
		return errs.Invalid("", "the row repeats the header")
	}
	return nil
}

func sameName(a, b string) bool { return Fold(a) == Fold(b) }

// Fold returns what the spellings of a name share, so that first_name finds the column "First Name".
func Fold(name string) string {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("_-"+byteOrderMark, r) }
	return strings.ToLower(strings.Join(strings.FieldsFunc(norm.NFC.String(name), isSeparator), ""))
}
