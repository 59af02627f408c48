package main

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

// A model's text is not to be trusted with the terminal. Escape codes could retitle the window or write over earlier
// lines, and Unicode's direction marks could make a tool call read as another, just when a person is to approve it.

// controlsTerminal reports whether a character can command a terminal, or reorder what it shows.
func controlsTerminal(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	overridesDirection := r >= '\u202A' && r <= '\u202E'
	isolatesDirection := r >= '\u2066' && r <= '\u2069'
	return unicode.IsControl(r) || overridesDirection || isolatesDirection
}

// printable replaces those characters in text. It drops a carriage return, which is usually just part of a line's end.
func printable(text string) string {
	const drop = -1
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return drop
		case controlsTerminal(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// printableJSON escapes those of the characters that JSON allows as they are, so the value stays the same.
func printableJSON(data []byte) []byte {
	if !bytes.ContainsFunc(data, controlsTerminal) {
		return data
	}

	escaped := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if controlsTerminal(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}
