// Package ids makes identifiers and checks the ones that providers restrict.
package ids

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"time"
)

// UUID returns a random UUID (version 4).
func UUID() string {
	var b [16]byte
	rand.Read(b[:])
	return format(b, 4)
}

// Ordered returns a UUID that sorts by time (version 7), which keeps a database index compact.
func Ordered() string {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], uint64(time.Now().UnixMilli())<<16)
	rand.Read(b[6:])
	return format(b, 7)
}

// Derived returns the UUID (version 8) that always follows from seed.
func Derived(seed []byte) string {
	sum := sha256.Sum256(seed)
	return format([16]byte(sum[:16]), 8)
}

func format(b [16]byte, version byte) string {
	b[6], b[8] = b[6]&0x0f|version<<4, b[8]&0x3f|0x80
	text := [36]byte{8: '-', 13: '-', 18: '-', 23: '-'}
	hex.Encode(text[:], b[:4])
	hex.Encode(text[9:], b[4:6])
	hex.Encode(text[14:], b[6:8])
	hex.Encode(text[19:], b[8:10])
	hex.Encode(text[24:], b[10:])
	return string(text[:])
}

// CallLength is the length of the ids from Call. Nine letters and digits suit every server.
const CallLength = 9

// Call returns the tool call id that always follows from seed.
func Call(seed string) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	sum := sha256.Sum256([]byte(seed))
	for i := range CallLength {
		sum[i] = alphabet[int(sum[i])%len(alphabet)]
	}
	return string(sum[:CallLength])
}

// MaxName is the longest tool name that every API takes.
const MaxName = 64

// Plain reports whether text is made of letters, digits, '_' and '-' alone.
func Plain(text string) bool {
	for i := range len(text) {
		if !plainByte(text[i]) {
			return false
		}
	}
	return text != ""
}

func plainByte(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' || c == '-' }

// Name returns a tool name that every API takes: name itself, when it is one.
func Name(name string) string {
	if Plain(name) && len(name) <= MaxName {
		return name
	}
	plain := strings.Map(func(r rune) rune {
		if r < 128 && plainByte(byte(r)) {
			return r
		}
		return '_'
	}, name)
	if plain == "" || len(plain) > MaxName {
		return plain[:min(len(plain), MaxName-CallLength)] + Call(name)
	}
	return plain
}
