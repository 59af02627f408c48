package eval

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textfile"
	"github.com/agx-framework/agx/internal/textx"
)

// fileColumn says what a table's column holds. The zero value is a column with no heading, which must be empty.
type fileColumn struct {
	// key is name, prompt, a check's or a value's.
	key     string
	isValue bool
}

// rowFields returns what reads each column into c, but for the values.
func (c *Case) rowFields() fileFields {
	fields := c.Expect.fileFields()
	fields["expect"] = func(n fileNode) error { return n.read(c.Expect.fileFields()) }
	fields["name"] = into(&c.Name, fileNode.text)
	fields["prompt"] = into(&c.Prompt, fileNode.text)
	return fields
}

// columnOf returns the zero value for a heading that is unknown.
func columnOf(heading string) fileColumn {
	group, key, _ := strings.Cut(heading, ".")
	key = strings.TrimSpace(key)
	switch {
	case key != "" && textfile.Fold(group) == "values":
		return fileColumn{key: key, isValue: true}
	case key != "" && textfile.Fold(group) == "expect":
		return fileColumn{key: new(Expect).fileFields().find(key)}
	}
	return fileColumn{key: new(Case).rowFields().find(heading)}
}

func columnsOf(header []string) ([]fileColumn, error) {
	var columns []fileColumn
	seen := map[fileColumn]bool{}
	for _, heading := range header {
		column := columnOf(heading)
		shown := textx.Excerpt(heading, maxShownInFile)
		switch {
		case textx.Blank(heading):
		case column.key == "":
			word := strings.TrimPrefix(strings.ToLower(shown), "expect.")
			known := append(new(Case).rowFields().keys(), "values.KEY")
			return nil, errs.Invalid("", "the header has the unknown column %q%s", shown, textx.Suggest(word, known))
		case seen[column]:
			return nil, errs.Invalid("", "the column %q is given twice", shown)
		}
		seen[column] = true
		columns = append(columns, column)
	}
	isCheck := func(column fileColumn) bool { return !column.isValue && new(Expect).fileFields()[column.key] != nil }
	if slices.Contains(columns, fileColumn{key: "expect"}) && slices.ContainsFunc(columns, isCheck) {
		return nil, errs.Invalid("", "give the checks in the column expect, or in a column each, but not in both ways")
	}
	if !slices.Contains(columns, fileColumn{key: "prompt"}) {
		return nil, errs.Invalid("", "the header has no column named prompt")
	}
	return columns, nil
}

func (r *fileReader) addRows(in io.Reader) error {
	table, err := textfile.OpenTable(in, maxFileBytes, func(heading string) bool { return columnOf(heading).key != "" })
	if err != nil {
		return fileError(r.path, err)
	}
	columns, err := columnsOf(table.Header.Cells)
	if err != nil {
		return r.onLine(table.Header.Line, err)
	}
	for {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fileError(r.path, err)
		}
		if err := r.addRow(columns, row); err != nil {
			return r.onLine(row.Line, err)
		}
	}
}

func (r *fileReader) addRow(columns []fileColumn, row textfile.Row) error {
	if row.Err != nil {
		return row.Err
	}
	var c Case
	fields := c.rowFields()
	for i, column := range columns {
		cell := row.Cells[i]
		switch {
		case textx.Blank(cell):
		case column.key == "":
			return errs.Invalid("", "column %d has no heading, but this row has a cell in it", i+1)
		case column.isValue && c.Values == nil:
			c.Values = map[string]string{column.key: cell}
		case column.isValue:
			c.Values[column.key] = cell
		default:
			if err := readCell(fields, column.key, cell); err != nil {
				return err
			}
		}
	}
	return r.add("", c)
}

func readCell(fields fileFields, key, cell string) error {
	text := jsonx.Quote(cell)
	isList := jsonx.Value(cell).Kind() == '[' && jsonx.Value(cell).Valid()
	switch {
	case key == "expect" && !strings.HasPrefix(strings.TrimSpace(cell), "{"):
		return errs.Invalid(key, "this column holds checks as a JSON object; for plain text, name it equals or contains")
	case key == "contains" && isList:
		return errs.Invalid(key, `this could be one text or a list; put {"contains": …} in a column named expect`)
	}
	// A cell of calls may also be one tool's name.
	if key == "expect" || key == "json" || key == "schema" || (key == "calls" && strings.ContainsAny(cell, `[{"`)) {
		parsed, _, err := parseFileJSON([]byte(cell))
		if err != nil {
			return fileError(key, err)
		}
		text = parsed.value
	}
	return fields[key](fileNode{value: text, spelt: text, path: key})
}
