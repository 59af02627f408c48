package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// Nearly all that the commands print holds a model's or another person's words, so each function here escapes its text.

// isTerminal takes one of the app's three streams.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// note writes a line to standard error.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.stderr, printable(fmt.Sprintf(format, args...)))
}

func (a *app) noteWarnings(warnings []agx.Warning) {
	for _, warning := range warnings {
		a.note("warning: %s", warning)
	}
}

// printf writes text to standard output. A command returns the error of its last write, so that output which was lost
// to a full disk is a failure.
func (a *app) printf(format string, args ...any) error {
	_, err := fmt.Fprint(a.stdout, printable(fmt.Sprintf(format, args...)))
	return err
}

// say is printf for a write whose error is not needed, as when another follows.
func (a *app) say(format string, args ...any) {
	_ = a.printf(format, args...)
}

// printJSON writes a value over several lines.
func printJSON[T any](w io.Writer, value T) error {
	data, err := jsonx.Marshal(value)
	if err != nil {
		return err
	}
	return writeJSON(w, jsonx.Indent(data))
}

// printJSONLine writes a value on one line.
func printJSONLine[T any](w io.Writer, value T) error {
	data, err := jsonx.Marshal(value)
	if err != nil {
		return err
	}
	return writeJSON(w, data)
}

func writeJSON(w io.Writer, data []byte) error {
	_, err := w.Write(append(printableJSON(data), '\n'))
	return err
}

const (
	// maxCellWidth is the number of characters after which a table's cell is cut.
	maxCellWidth = 72
	columnGap    = 2
)

// printTable writes rows in aligned columns, with each cell on one line.
func (a *app) printTable(rows [][]string) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, columnGap, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(textx.Excerpt(cell, maxCellWidth))
		}
		line := strings.Join(cells, "\t")
		fmt.Fprintln(table, strings.TrimRight(line, " "))
	}
	return table.Flush()
}
