package display

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

const (
	// CellWidth is the number of characters after which a table's cell is cut.
	CellWidth = 72
	// ColumnGap is the least number of spaces between two cells.
	ColumnGap = 2
)

// Table writes rows in aligned columns, with each cell as a [Line].
func Table(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, ColumnGap, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Line(cell, CellWidth)
		}
		line := strings.Join(cells, "\t")
		fmt.Fprintln(table, strings.TrimRight(line, " "))
	}
	return table.Flush()
}
