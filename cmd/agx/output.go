package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// steers reports whether a character can control a terminal or reorder what it shows.
func steers(r rune) bool {
	return (unicode.IsControl(r) && r != '\n' && r != '\t') || (r >= '\u202A' && r <= '\u202E') || (r >= '\u2066' && r <= '\u2069')
}

// printable keeps other people's text from sending escape codes to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case steers(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// escapeControls rewrites the steering characters that JSON allows unescaped. The value stays the same.
func escapeControls(data []byte) []byte {
	text := string(data)
	if !strings.ContainsFunc(text, steers) {
		return data
	}
	out := make([]byte, 0, len(data)+16)
	for _, r := range text {
		if steers(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = append(out, string(r)...)
		}
	}
	return out
}

func isTerminal[T any](stream T) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// note writes a line to standard error.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.stderr, printable(fmt.Sprintf(format, args...)))
}

// say writes text to standard output.
func (a *app) say(format string, args ...any) {
	_ = a.deliver(format, args...) // the command's last write reports a full disk
}

// deliver is say for a command's last write, whose failure is the command's.
func (a *app) deliver(format string, args ...any) error {
	_, err := fmt.Fprint(a.stdout, printable(fmt.Sprintf(format, args...)))
	return err
}

func (a *app) warn(warnings []agx.Warning) {
	for _, w := range warnings {
		a.note("warning: %s", w)
	}
}

// printJSON writes a value over several lines, and printLine on one.
func printJSON[T any](w io.Writer, value T) error { return writeJSON(w, value, jsonx.Indent) }
func printLine[T any](w io.Writer, value T) error {
	return writeJSON(w, value, func(v jsonx.Value) jsonx.Value { return v })
}

func writeJSON[T any](w io.Writer, value T, shape func(jsonx.Value) jsonx.Value) error {
	data, err := jsonx.Marshal(value)
	if err == nil {
		_, err = w.Write(append(escapeControls(shape(data)), '\n'))
	}
	return err
}

func (a *app) printTable(rows [][]string) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(textx.Excerpt(cell, 72))
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), " "))
	}
	return table.Flush()
}

// openInput opens a file, or standard input for "-" or no argument.
func (a *app) openInput(args []string, what string) (io.ReadCloser, error) {
	if len(args) > 0 && args[0] != "-" {
		f, err := os.Open(args[0])
		if err != nil {
			return nil, usageError("%v", err)
		}
		return f, nil
	}
	if len(args) == 0 && isTerminal(a.stdin) {
		return nil, usageError("give a file with %s, or pipe it in", what)
	}
	return io.NopCloser(a.stdin), nil
}

func readAll(r io.Reader) ([]byte, error) {
	const limit = 128 << 20
	data, err := textx.ReadAtMost(nil, r, limit)
	if errors.Is(err, textx.ErrTooLong) {
		return nil, usageError("the input is larger than the limit of %s", textx.Size(limit))
	} else if err != nil {
		return nil, usageError("%v", err)
	}
	return data, nil
}

// readText reads a pipe or a file as people save it.
func readText(r io.Reader) (string, error) {
	data, err := readAll(r)
	if err != nil {
		return "", err
	}
	if data = textx.ToUTF8(data); textx.FirstInvalid(data) >= 0 {
		return "", usageError("the input is not text in UTF-8 or UTF-16 (%s)", textx.Position(data, textx.FirstInvalid(data)))
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}
