package batch

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/textx"
)

// separators are those that spreadsheets write.
const separators = ",;\t|"

// separatorHint is a first line that tells Excel the separator, which the header shows as well.
var separatorHint = regexp.MustCompile(`^(?i)sep=.$`)

// CSV makes a request of each row of a table. In every string of the template, {{name}} stands for the row's cell in
// that column, which is put in as text and exactly as it is. A name matches in any letter case, and with or without
// spaces, '_' and '-'.
//
// The first row names the columns. They are separated by whichever of a comma, a semicolon, a tab and a bar gives it
// the template's names. If it has a space after each, the spaces that begin a cell are dropped. A line has the number
// that a spreadsheet shows for its row, and an empty row is skipped. A row with more or fewer cells than the first is
// an error, since they may have slipped.
//
// The result can be ranged over once, and r is not closed.
func CSV(r io.Reader, template *agx.Request) Lines {
	return linesOf(func(yield func(Line) bool) error {
		table, err := openTable(r, template)
		if err != nil {
			return err
		}
		for {
			next, err := table.rows.next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if next.isEmpty() {
				continue
			}

			line := Line{Number: next.number}
			line.Request, line.Err = table.requestFor(next)
			if !yield(line) {
				return nil
			}
		}
	})
}

// csvTable is a table whose header has been read.
type csvTable struct {
	rows     *rowReader
	template *template
	header   []string
	// columns holds the place of each of the template's names, by its folded form.
	columns map[string]int
}

func openTable(r io.Reader, req *agx.Request) (*csvTable, error) {
	t, err := newTemplate(req)
	if err != nil {
		return nil, err
	}
	if len(t.names) == 0 {
		return nil, errs.Invalid("template", "it has no {{column}}, so every row would make the same request")
	}

	table := &csvTable{rows: newRowReader(newTextReader(r, limit.RequestBytes)), template: t}
	if err := table.readHeader(); err != nil {
		return nil, err
	}
	return table, table.findColumns()
}

// readHeader reads the first row that is not empty, with the separator that suits it best.
func (t *csvTable) readHeader() error {
	for {
		first, err := t.rows.peek()
		if errors.Is(err, io.EOF) {
			return errs.Invalid("", "the table is empty")
		}
		if err != nil {
			return err
		}
		t.rows.separateAsIn(string(first), t.separatorOf(string(first)))

		header, err := t.rows.next()
		if err != nil {
			return err
		}
		if header.err != nil {
			return errs.Invalid("", "the header, in row %d: %s", header.number, agx.AsError(header.err).Message)
		}
		if separatorHint.Match(first) {
			t.rows.count-- // a spreadsheet does not show it
			continue
		}
		if !header.isEmpty() {
			t.header = header.cells
			return nil
		}
	}
}

// separatorOf returns the one that finds the most of the template's names in a line, and of those the most columns.
func (t *csvTable) separatorOf(line string) rune {
	best := ','
	var bestScore []int
	for _, separator := range separators {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma = separator
		reader.TrimLeadingSpace = isSpaced(line, separator)
		cells, _ := reader.Read() // a heading may go on in the next line, and those before it are returned even so
		named := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !t.template.has(cell) })
		if score := []int{len(named), len(cells)}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = separator, score
		}
	}
	return best
}

func (t *csvTable) findColumns() error {
	t.columns = map[string]int{}
	for i, heading := range t.header {
		if _, isTaken := t.columns[fold(heading)]; isTaken {
			return errs.Invalid("", "the table has two columns named %q", heading)
		}
		if t.template.has(heading) {
			t.columns[fold(heading)] = i
		}
	}
	for _, name := range t.template.names {
		if _, isFound := t.columns[fold(name)]; !isFound {
			const shown = 200
			const format = "the template has {{%s}}, but the table has no such column; its first row must name them, and is: %s"
			return errs.Invalid("", format, name, textx.Excerpt(strings.Join(t.header, ", "), shown))
		}
	}
	return nil
}

func (t *csvTable) requestFor(r row) (*agx.Request, error) {
	switch {
	case r.err != nil:
		return nil, r.err
	case len(r.cells) != len(t.header):
		const format = "the row has %d cells, and the header %d; a cell with %q in it must be in quotes"
		return nil, errs.Invalid("", format, len(r.cells), len(t.header), t.rows.separator())
	case len(t.header) > 1 && slices.EqualFunc(r.cells, t.header, sameName):
		return nil, errs.Invalid("", "the row repeats the header")
	}

	values := map[string]string{}
	for name, column := range t.columns {
		values[name] = r.cells[column]
	}
	return t.template.fill(values)
}

func sameName(a, b string) bool { return fold(a) == fold(b) }
