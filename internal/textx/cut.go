package textx

import "unicode/utf8"

// Head returns the start of a text, of at most size bytes, and does not cut inside a character.
func Head(text string, size int) string {
	if len(text) <= size {
		return text
	}
	end := max(size, 0)
	for end > max(size-utf8.UTFMax, 0) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// Tail is [Head] for the end of a text.
func Tail(text string, size int) string {
	if len(text) <= size {
		return text
	}
	start := len(text) - max(size, 0)
	for last := min(start+utf8.UTFMax, len(text)); start < last && !utf8.RuneStart(text[start]); {
		start++
	}
	return text[start:]
}
