package display

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/agx-framework/agx/internal/textx"
)

// A model's text is not to be trusted with the terminal. Escape codes could retitle the window or write over earlier
// lines, and Unicode's direction marks could make a tool call read as another, just when a person is to approve it.

// ControlsTerminal reports whether a character can command a terminal, or reorder what it shows.
func ControlsTerminal(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	overridesDirection := r >= '\u202A' && r <= '\u202E'
	isolatesDirection := r >= '\u2066' && r <= '\u2069'
	return unicode.IsControl(r) || overridesDirection || isolatesDirection
}

// Printable replaces those characters in text. It drops a carriage return, which is usually just part of a line's end.
func Printable(text string) string {
	const drop = -1
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return drop
		case ControlsTerminal(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// PrintableJSON escapes those of the characters that JSON allows as they are, so the value stays the same.
func PrintableJSON(data []byte) []byte {
	if !bytes.ContainsFunc(data, ControlsTerminal) {
		return data
	}

	escaped := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if ControlsTerminal(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}

// Line is [Printable] for text that stands among other things on a line. It keeps at most limit characters, and drops
// the marks of direction too, which could move its neighbours.
func Line(text string, limit int) string {
	const drop = -1
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return drop
		}
		return r
	}, Printable(textx.Excerpt(text, limit)))
}
