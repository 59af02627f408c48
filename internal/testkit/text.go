package testkit

import (
	"encoding/binary"
	"unicode/utf16"
)

// UTF16 returns text in that encoding. It has a byte order mark only if text begins with one.
func UTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}
