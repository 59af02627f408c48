package secret

import (
	"slices"
	"strings"
	"unicode"
)

// IsName errs on the side of hiding, which costs little where it is used. Masking a value wherever it occurs can garble
// a tool's output, so it goes by the narrower rules in this file. They are no part of any stored format.

var (
	// credentialEndings mark a credential at the end of any word of a name: API_KEY and PGPASSWORD, but not KEYBOARD.
	credentialEndings = []string{
		"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "AUTHORIZATION", "COOKIE",
	}
	// credentialWords mark one only as whole words.
	credentialWords = []string{"AUTH", "PASS", "PWD"}
	// harmlessQualifiers make something else of the word after them, as in SORT_KEY and MAX_TOKENS.
	harmlessQualifiers = []string{"CACHE", "IDEMPOTENCY", "MAX", "NO", "PARTITION", "PROJECT", "PUBLIC", "SORT"}
	// harmlessEndings are the last words of names whose values are plain settings, as in KEY_FILE and TOKEN_URL.
	harmlessEndings = []string{
		"DIR", "DOMAIN", "ENDPOINT", "FILE", "HOST", "LIMIT", "LOCATION", "METHOD", "MODE", "MODEL", "NAME", "PATH",
		"PORT", "PREFIX", "REGION", "SOCK", "TIMEOUT", "TTL", "TYPE", "URI", "URL", "USER", "USERNAME", "VERSION",
	}
)

// IsCredential reports whether the value of a variable, a header or a flag with this name is one to mask.
func IsCredential(name string) bool {
	if isHarmless(name) {
		return false
	}
	previous := ""
	for _, word := range wordsOf(name) {
		if isCredentialWord(word) && !slices.Contains(harmlessQualifiers, previous) {
			return true
		}
		previous = word
	}
	return false
}

func isCredentialWord(word string) bool {
	singular := strings.TrimSuffix(word, "S")
	hasEnding := func(ending string) bool { return strings.HasSuffix(singular, ending) }
	return slices.Contains(credentialWords, word) || slices.ContainsFunc(credentialEndings, hasEnding)
}

func isHarmless(name string) bool {
	parts := wordsOf(name)
	return len(parts) > 0 && slices.Contains(harmlessEndings, parts[len(parts)-1])
}

// wordsOf returns the runs of letters in a name, in upper case.
func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) })
}
