package secret

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Encoders differ on which characters they escape, and how. So a secret is not looked for in each of its spellings.
// The text is unescaped instead, and what is found there is traced back.

// escapeStarts are the bytes that may begin an escape. A line end counts as one that stands for nothing, because
// base64 is often wrapped.
const escapeStarts = "\\%\r\n"

// piece is a run of a text: one escape, or what lies between two.
type piece struct {
	start, end int
	// meaning is what it stands for.
	meaning  string
	isEscape bool
}

// piecesOf splits a text at the escapes of JSON and of URLs.
func piecesOf(text string) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for start := 0; start < len(text); {
			meaning, size := escapeAt(text[start:])
			isEscape := size > 0
			if !isEscape {
				size = 1 + len(upToAny(text[start+1:], escapeStarts))
				meaning = text[start : start+size]
			}
			if !yield(piece{start: start, end: start + size, meaning: meaning, isEscape: isEscape}) {
				return
			}
			start += size
		}
	}
}

func unescape(text string) string {
	if !strings.ContainsAny(text, escapeStarts) {
		return text
	}
	var plain strings.Builder
	plain.Grow(len(text))
	for p := range piecesOf(text) {
		plain.WriteString(p.meaning)
	}
	return plain.String()
}

// escapeAt reads the escape that a text begins with. Its size is 0 if there is none.
func escapeAt(text string) (meaning string, size int) {
	const letters, meanings = `"'\/bfnrt`, "\"'\\/\b\f\n\r\t"
	if text[0] == '\r' || text[0] == '\n' {
		return "", 1
	}
	if code, ok := hexAfter(text, "%", 2); ok {
		return string([]byte{byte(code)}), len("%00")
	}
	if code, ok := hexAfter(text, `\u`, 4); ok {
		const unit = len(`\u0000`)
		low, _ := hexAfter(text[unit:], `\u`, 4)
		if pair := utf16.DecodeRune(code, low); pair != utf8.RuneError {
			return string(pair), 2 * unit
		}
		return string(code), unit
	}
	if text[0] == '\\' && len(text) > 1 {
		if i := strings.IndexByte(letters, text[1]); i >= 0 {
			return meanings[i : i+1], len(`\n`)
		}
	}
	return "", 0
}

// hexAfter reads a number of so many hexadecimal digits, from a text that begins with a prefix and then has them.
func hexAfter(text, prefix string, count int) (code rune, ok bool) {
	rest, ok := strings.CutPrefix(text, prefix)
	if !ok || len(rest) < count || strings.Trim(rest[:count], digits+"abcdefABCDEF") != "" {
		return 0, false
	}
	number, _ := strconv.ParseUint(rest[:count], 16, 16) // the digits have been checked
	return rune(number), true
}
