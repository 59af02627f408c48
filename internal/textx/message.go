package textx

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Position names the place of a byte offset, as in "line 2, column 7". Both count from 1, and columns count
// characters. An offset outside the data is moved to its nearest end.
func Position(data []byte, offset int) string {
	before := data[:min(max(offset, 0), len(data))]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[lineStart:]) + 1
	return fmt.Sprintf("line %d, column %d", line, column)
}

// Excerpt puts text on one line, with one space between words. If more than limit characters remain, it keeps that
// many and adds "…".
func Excerpt(text string, limit int) string {
	var out strings.Builder
	count := 0
	for word := range strings.FieldsSeq(text) {
		if count > 0 {
			// A word may be a whole attachment, so no more of it is copied than could be shown.
			word = " " + word[:min(len(word), utf8.UTFMax*limit)]
		}
		for _, r := range word {
			if count >= limit {
				return out.String() + "…"
			}
			out.WriteRune(r)
			count++
		}
	}
	return out.String()
}

// Blank reports whether text is empty or only white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// Size names a number of bytes for a message, as in "512 bytes", "1.5 MiB" and "128 MiB".
func Size(n int) string {
	const mebibyte = 1 << 20
	if n < mebibyte {
		return fmt.Sprintf("%d bytes", n)
	}
	number := fmt.Sprintf("%.1f", float64(n)/mebibyte)
	return strings.TrimSuffix(number, ".0") + " MiB"
}
