package secret

import (
	"slices"
	"strings"
)

// Lookahead is how much of a text to keep beyond a cut, for [Set.RedactStart] to know a secret that lies across it.
const Lookahead = 64 << 10

// maxNesting is how many layers of escapes are undone. Two reach a URL in JSON, or JSON in a string of JSON. The third
// is for a secret that itself holds what looks like an escape.
const maxNesting = 3

// Redact masks this process's own secrets in a text, and the password of any URL. Its own are those in its environment
// as it is now, and those that it was told to [Remember]. They are found as they are, with the escapes of JSON or of a
// URL, and in base64. It takes time in proportion to the text, and is safe for concurrent use.
func Redact(text string) string { return redact(text, len(text), &ownSecrets().sure) }

// Redact masks the set's secrets in a text, and all that the function [Redact] does.
func (s *Set) Redact(text string) string { return s.RedactStart(text, len(text)) }

// RedactStart is Redact for the first n bytes of a text. It leaves out the rest.
func (s *Set) RedactStart(text string, n int) string {
	return redact(text, n, &ownSecrets().sure, &s.sure)
}

// RedactError is Redact for an error's message, where what is only guessed to be a secret is masked too.
func (s *Set) RedactError(text string) string { return s.RedactErrorStart(text, len(text)) }

// RedactErrorStart is RedactError for the first n bytes of a text. It leaves out the rest.
func (s *Set) RedactErrorStart(text string, n int) string {
	return redact(text, n, &ownSecrets().sure, &s.sure, &s.guessed)
}

func redact(text string, n int, finders ...*finder) string {
	found := search(text, finders, maxNesting)
	for l := range loginsIn(text) { // not once unescaped, since that joins lines
		if l.password != "" {
			found.add(l.end-len(l.password), l.end)
		}
	}
	if found.at == nil {
		return text[:n]
	}

	var masked strings.Builder
	masked.Grow(n)
	for i, isSecret := range found.at[:n] {
		switch {
		case !isSecret:
			masked.WriteByte(text[i])
		case i == 0 || !found.at[i-1]:
			masked.WriteString(Mask)
		}
	}
	return masked.String()
}

// search marks the secrets in a text, and those under so many layers of escapes.
func search(text string, finders []*finder, layers int) *marks {
	found := &marks{size: len(text)}
	for _, f := range finders {
		f.find(text, found)
	}
	if layers == 0 {
		return found
	}
	if plain := unescape(text); len(plain) < len(text) {
		found.traceBack(text, search(plain, finders, layers-1))
	}
	return found
}

// marks says which bytes of a text belong to a secret.
type marks struct {
	size int
	// at is nil until there is a mark.
	at []bool
}

func (m *marks) add(start, end int) {
	if m.at == nil {
		m.at = make([]bool, m.size)
	}
	for i := start; i < end; i++ {
		m.at[i] = true
	}
}

// traceBack adds to a text's marks those of its unescaped copy.
func (m *marks) traceBack(text string, plain *marks) {
	if plain.at == nil {
		return
	}
	rest := plain.at
	for p := range piecesOf(text) {
		here := rest[:len(p.meaning)]
		rest = rest[len(p.meaning):]
		if p.isEscape {
			if slices.Contains(here, true) {
				m.add(p.start, p.end)
			}
			continue
		}
		for i, isSecret := range here {
			if isSecret {
				m.add(p.start+i, p.start+i+1)
			}
		}
	}
}
