package main

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/jsonx"
)

// Nearly all that the commands print holds a model's or another person's words, so each function here escapes its text.

// isTerminal takes one of the app's three streams.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// note writes a line to standard error.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.stderr, display.Printable(fmt.Sprintf(format, args...)))
}

func (a *app) noteWarnings(warnings []agx.Warning) {
	for _, warning := range warnings {
		a.note("warning: %s", warning)
	}
}

// printf writes text to standard output. A command returns the error of its last write, so that output which was lost
// to a full disk is a failure.
func (a *app) printf(format string, args ...any) error {
	_, err := fmt.Fprint(a.stdout, display.Printable(fmt.Sprintf(format, args...)))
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
	_, err := w.Write(append(display.PrintableJSON(data), '\n'))
	return err
}

func (a *app) printTable(rows [][]string) error { return display.Table(a.stdout, rows) }
