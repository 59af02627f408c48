package media

import (
	"encoding/base64"
	"encoding/binary"
	"sync"
)

// pairs holds the two characters for every twelve bits.
var pairs = sync.OnceValue(func() *[4096]uint16 {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	var table [4096]uint16
	for i := range table {
		table[i] = uint16(alphabet[i>>6]) | uint16(alphabet[i&63])<<8
	}
	return &table
})

// encode is standard base64 at six bytes a step, about twice the speed of
// package base64, which does the rest. Encoding is most of the cost of sending an image.
func encode(chunk *[4096]byte, data []byte) []byte {
	table, n := pairs(), 0
	for ; len(data) >= 8 && n <= len(chunk)-8; data, n = data[6:], n+8 {
		bits := binary.BigEndian.Uint64(data)
		binary.LittleEndian.PutUint64(chunk[n:n+8], uint64(table[bits>>52])|uint64(table[bits>>40&4095])<<16|
			uint64(table[bits>>28&4095])<<32|uint64(table[bits>>16&4095])<<48)
	}
	return base64.StdEncoding.AppendEncode(chunk[:n], data)
}
