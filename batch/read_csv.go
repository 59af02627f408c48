package batch

import (
	"errors"
	"io"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/textfile"
	"github.com/agx-framework/agx/internal/textx"
)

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
			next, err := table.rows.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}

			line := Line{Number: next.Number}
			line.Request, line.Err = table.requestFor(next)
			if !yield(line) {
				return nil
			}
		}
	})
}

// csvTable is a table whose header has been read.
type csvTable struct {
	rows     *textfile.Table
	template *template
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

	rows, err := textfile.OpenTable(r, limit.RequestBytes, t.has)
	if err != nil {
		return nil, err
	}
	table := &csvTable{rows: rows, template: t}
	return table, table.findColumns()
}

func (t *csvTable) findColumns() error {
	t.columns = map[string]int{}
	for i, heading := range t.rows.Header.Cells {
		if _, isTaken := t.columns[textfile.Fold(heading)]; isTaken {
			return errs.Invalid("", "the table has two columns named %q", heading)
		}
		if t.template.has(heading) {
			t.columns[textfile.Fold(heading)] = i
		}
	}
	for _, name := range t.template.names {
		if _, isFound := t.columns[textfile.Fold(name)]; !isFound {
			const shown = 200
			header := strings.Join(t.rows.Header.Cells, ", ")
			const format = "the template has {{%s}}, but the table has no such column; its first row must name them, and is: %s"
			return errs.Invalid("", format, name, textx.Excerpt(header, shown))
		}
	}
	return nil
}

func (t *csvTable) requestFor(r textfile.Row) (*agx.Request, error) {
	if r.Err != nil {
		return nil, r.Err
	}

	values := map[string]string{}
	for name, column := range t.columns {
		values[name] = r.Cells[column]
	}
	return t.template.fill(values)
}
