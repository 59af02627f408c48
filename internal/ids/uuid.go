// Package ids makes identifiers: UUIDs for AGX's own records, in uuid.go, and the call ids and tool names that
// providers restrict, in names.go. Everything here is safe for concurrent use.
package ids

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"time"
)

// The versions of UUID in RFC 9562 that this package makes.
const (
	versionRandom  = 4
	versionOrdered = 7
	versionCustom  = 8
)

// UUID returns a random UUID (version 4).
func UUID() string {
	var b [16]byte
	rand.Read(b[:])
	return format(b, versionRandom)
}

// Ordered returns a UUID that sorts by time (version 7), which keeps a database index compact.
// Those made in one millisecond are in no particular order.
func Ordered() string {
	// The first six bytes are the time, and the rest are random.
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], uint64(time.Now().UnixMilli())<<16)
	rand.Read(b[6:])
	return format(b, versionOrdered)
}

// Derived returns the UUID (version 8) that always follows from seed.
func Derived(seed []byte) string {
	sum := sha256.Sum256(seed)
	return format([16]byte(sum[:16]), versionCustom)
}

// format stamps the version and the variant on b, and spells it in groups of 8, 4, 4, 4 and 12 digits.
func format(b [16]byte, version byte) string {
	const variant = 0b1000_0000
	b[6] = version<<4 | b[6]&0b0000_1111
	b[8] = variant | b[8]&0b0011_1111

	text := [36]byte{8: '-', 13: '-', 18: '-', 23: '-'}
	hex.Encode(text[:], b[:4])
	hex.Encode(text[9:], b[4:6])
	hex.Encode(text[14:], b[6:8])
	hex.Encode(text[19:], b[8:10])
	hex.Encode(text[24:], b[10:])
	return string(text[:])
}
