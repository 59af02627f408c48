package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// table is a Markdown table under a heading.
type table struct {
	heading string
	// labels name the first columns, which are set to the left, and figures the rest, which are set to the right.
	labels  []string
	figures []string
	rows    [][]string
}

// add appends a row, unless the table has the same one already.
func (t *table) add(cells ...string) {
	isSame := func(row []string) bool { return slices.Equal(row, cells) }
	if !slices.ContainsFunc(t.rows, isSame) {
		t.rows = append(t.rows, cells)
	}
}

func (t *table) markdown() string {
	var out strings.Builder
	out.WriteString("## " + t.heading + "\n\n")
	out.WriteString(markdownRow(slices.Concat(t.labels, t.figures)))
	out.WriteString("|" + strings.Repeat("---|", len(t.labels)) + strings.Repeat("--:|", len(t.figures)) + "\n")
	for _, row := range t.rows {
		out.WriteString(markdownRow(row))
	}
	return out.String()
}

func markdownRow(cells []string) string {
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// formatNumber gives up to three significant digits, or the whole number if that has more.
func formatNumber(n float64) string {
	if n >= 100 {
		return formatCount(n)
	}
	return strconv.FormatFloat(n, 'g', 3, 64)
}

// formatCount rounds to a whole number, and puts a comma between its thousands.
func formatCount(n float64) string {
	digits := fmt.Sprintf("%.0f", n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func formatAllocations(n float64) string {
	return formatCount(n) + " allocations"
}

func formatTimes(n float64) string {
	return formatNumber(n) + " times"
}

func formatBytes(n float64) string {
	if n >= 1e6 {
		return formatNumber(n/1e6) + " MB"
	}
	return formatNumber(n/1e3) + " KB"
}

func formatSeconds(seconds float64) string {
	if seconds >= 1e-3 {
		return formatNumber(seconds*1e3) + " ms"
	}
	return formatNumber(seconds*1e6) + " µs"
}

func formatDuration(d time.Duration) string {
	return formatSeconds(d.Seconds())
}
