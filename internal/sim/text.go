package sim

import (
	"strings"
	"unicode/utf8"
)

// wordList is a set of words, separated by white space. The APIs' rules are mostly lists of fields and values, which
// are easier to compare with the vendors' documents in this form than as slices.
type wordList string

func (list wordList) has(word string) bool {
	for entry := range strings.FieldsSeq(string(list)) {
		if entry == word {
			return true
		}
	}
	return false
}

// quoted returns the list as error messages show it: 'a', 'b'.
func (list wordList) quoted() string {
	return "'" + strings.Join(strings.Fields(string(list)), "', '") + "'"
}

// among is wordList.has for a list that is written in place.
func among(word string, list wordList) bool { return list.has(word) }

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// clip cuts text to at most size bytes, between characters.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

// quote returns the start of text, on one line and in quotation marks.
func quote(text string) string {
	const (
		shown    = 80
		examined = 4 * shown // a prompt may be vast, and this leaves room for white space
	)
	start := clip(strings.TrimSpace(text), examined)
	line := strings.Join(strings.Fields(start), " ")
	if len(line) > shown {
		line = clip(line, shown) + "…"
	}
	return `"` + line + `"`
}
