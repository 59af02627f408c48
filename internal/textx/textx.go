// Package textx reads text as people save it and shapes it for messages.
package textx

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Position names the line and column of an offset, counted from 1.
func Position(data []byte, offset int) string {
	before := data[:min(max(offset, 0), len(data))]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, column+1)
}

// Excerpt puts text on one line and cuts it to at most limit characters.
func Excerpt(text string, limit int) string {
	var out strings.Builder
	count := 0
	for word := range strings.FieldsSeq(text) {
		if count > 0 {
			word = " " + word[:min(len(word), 4*limit)]
		}
		for _, r := range word {
			if count++; count > limit {
				return out.String() + "…"
			}
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Blank reports whether text is empty or only white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// Suggest returns `; did you mean "x"?` for the known word nearest to word.
func Suggest(word string, known []string) string {
	best, least := "", 1<<30
	word = strings.ToLower(word[:min(len(word), 64)])
	for _, candidate := range known {
		// A shared beginning counts, so that "params" leads to "parameters" and not to "name".
		lower := strings.ToLower(candidate)
		if d := distance(word, lower) - sharedPrefix(word, lower)/2; d < least {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	if least > max(2, len(word)/2) {
		return fmt.Sprintf("; the nearest known one is %q", best)
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

func sharedPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// distance is the Levenshtein distance.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Size names a number of bytes for a message.
func Size(n int) string {
	if n < 1<<20 {
		return fmt.Sprintf("%d bytes", n)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/(1<<20)), ".0") + " MiB"
}
