package media

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// groupLength is the number of characters in which base64 writes three bytes.
const groupLength = 4

// Decode returns the bytes of a data URL, or of base64 in any of the forms that [Standard] takes.
// Its errors are those of Standard.
func Decode(text string) ([]byte, error) {
	_, payload := Split(strings.TrimSpace(text))
	payload, err := Standard(payload)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(payload)
}

// Standard returns base64 in its standard, padded form on one line. It also takes wrapped, unpadded and URL-safe text.
// A payload that is already standard is not copied.
//
// An error's text is written to follow "the file is", as in "empty" and "not base64: it is cut short".
func Standard(payload string) (string, error) {
	if isStandard(payload) {
		return payload, nil
	}

	var out strings.Builder
	out.Grow(len(payload) + len("=="))
	for i, c := range strings.TrimRight(payload, "= \t\r\n") {
		switch {
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			continue
		case c == '-':
			out.WriteByte('+')
		case c == '_':
			out.WriteByte('/')
		case c < utf8.RuneSelf && notBase64[c] == 0:
			out.WriteByte(byte(c))
		default:
			return "", fmt.Errorf("not base64: %q at character %d", c, i+1)
		}
	}

	if out.Len() == 0 {
		return "", errors.New("empty")
	}
	if out.Len()%groupLength == 1 { // one character holds less than a byte
		return "", errors.New("not base64: it is cut short")
	}
	for out.Len()%groupLength != 0 {
		out.WriteByte('=')
	}
	return out.String(), nil
}

// notBase64 is 0 for the standard alphabet and 1 for every other byte.
var notBase64 = func() (table [256]byte) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	for c := range table {
		table[c] = 1
	}
	for _, c := range alphabet {
		table[c] = 0
	}
	return table
}()

// isStandard runs over every attachment of a history on every request. That is why it checks eight bytes a step and
// looks at the result only at the end.
func isStandard(payload string) bool {
	if payload == "" || len(payload)%groupLength != 0 {
		return false
	}
	rest := strings.TrimSuffix(payload, "=")
	rest = strings.TrimSuffix(rest, "=")

	var foreign byte
	for ; len(rest) >= 8; rest = rest[8:] {
		foreign |= notBase64[rest[0]] | notBase64[rest[1]] | notBase64[rest[2]] | notBase64[rest[3]] |
			notBase64[rest[4]] | notBase64[rest[5]] | notBase64[rest[6]] | notBase64[rest[7]]
	}
	for i := range len(rest) {
		foreign |= notBase64[rest[i]]
	}
	return foreign == 0
}
