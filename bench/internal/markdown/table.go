// Package markdown writes the tables and the figures of the benchmarks' reports.
package markdown

import (
	"slices"
	"strings"
)

// Table is a Markdown table under a heading.
type Table struct {
	Heading string
	// Labels name the first columns, which are set to the left, and Figures the rest, which are set to the right.
	Labels  []string
	Figures []string
	Rows    [][]string
}

// Add appends a row, unless the table has the same one already.
func (t *Table) Add(cells ...string) {
	isSame := func(row []string) bool { return slices.Equal(row, cells) }
	if !slices.ContainsFunc(t.Rows, isSame) {
		t.Rows = append(t.Rows, cells)
	}
}

// String returns the heading and the table.
func (t *Table) String() string {
	var out strings.Builder
	out.WriteString("## " + t.Heading + "\n\n")
	out.WriteString(line(slices.Concat(t.Labels, t.Figures)))
	out.WriteString("|" + strings.Repeat("---|", len(t.Labels)) + strings.Repeat("--:|", len(t.Figures)) + "\n")
	for _, row := range t.Rows {
		out.WriteString(line(row))
	}
	return out.String()
}

func line(cells []string) string {
	return "| " + strings.Join(cells, " | ") + " |\n"
}
