package ids

import (
	"crypto/sha256"
	"strings"
)

const (
	// CallLength is the length of the ids from [Call]. Nine letters and digits suit every server.
	CallLength = 9
	// MaxName is the length of the longest tool name that every API takes.
	MaxName = 64
)

// Call returns the tool call id that always follows from seed. A history that is repaired twice so gets the same ids
// both times, and a provider's prompt cache still matches.
func Call(seed string) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	sum := sha256.Sum256([]byte(seed))

	var id [CallLength]byte
	for i := range id {
		id[i] = alphabet[int(sum[i])%len(alphabet)]
	}
	return string(id[:])
}

// Plain reports whether text is made of ASCII letters, digits, '_' and '-' alone. Empty text is not plain.
func Plain(text string) bool {
	for i := range len(text) {
		if !isPlain(rune(text[i])) {
			return false
		}
	}
	return text != ""
}

func isPlain(r rune) bool {
	return ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9') || r == '_' || r == '-'
}

// Name returns a tool name that every API takes, which is name itself if it is one. Other characters become '_', so
// two names may give the same result. A name that is empty or too long ends in a hash of the whole.
func Name(name string) string {
	if Plain(name) && len(name) <= MaxName {
		return name
	}

	plain := strings.Map(func(r rune) rune {
		if isPlain(r) {
			return r
		}
		return '_'
	}, name)
	if plain != "" && len(plain) <= MaxName {
		return plain
	}

	kept := plain[:min(len(plain), MaxName-CallLength)]
	return kept + Call(name)
}
