package storage

import (
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/textx"
)

// titleLength bounds a title, in characters.
const titleLength = 100

// Clean makes text fit a TEXT column, which on PostgreSQL takes neither NUL nor invalid UTF-8. Each becomes U+FFFD.
func Clean(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return text
	}
	valid := strings.ToValidUTF8(text, "\uFFFD")
	return strings.ReplaceAll(valid, "\x00", "\uFFFD")
}

// Title returns the opening words of a text, fit to be a conversation's title.
func Title(text string) string { return Clean(textx.Excerpt(text, titleLength)) }
