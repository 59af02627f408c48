package textx

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ToUTF8 converts text that begins with a byte order mark to UTF-8 without the mark.
// Anything else keeps its bytes: an encoding is never guessed.
func ToUTF8(data []byte) []byte { return decode(data, transform.Nop) }

// DocumentToUTF8 is ToUTF8 for JSON and YAML, which may be UTF-16 with no mark. Both begin with an
// ASCII character and hold no NUL, so a zero among the first two bytes proves the encoding.
func DocumentToUTF8(data []byte) []byte { return decode(data, unmarkedDocument(data)) }

// NewDocumentReader is DocumentToUTF8 for a stream. It reads from r at once, and leaves a second mark in the text.
func NewDocumentReader(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return failedReader{err}
	}
	return transform.NewReader(buffered, unicode.BOMOverride(unmarkedDocument(start)))
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

// unmarkedDocument returns the decoder for a document with no mark, given at least its first two bytes.
func unmarkedDocument(start []byte) transform.Transformer {
	switch bytes.IndexByte(start[:min(len(start), 2)], 0) {
	case 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.Nop
}

// decode goes by a byte order mark, and uses unmarked if there is none.
func decode(data []byte, unmarked transform.Transformer) []byte {
	// There is no error to handle: what does not decode becomes U+FFFD.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unmarked), data)
	// A file that was converted twice has a second mark.
	return bytes.TrimLeft(text, "\uFEFF")
}

// FirstInvalid returns the offset of the first byte that is not UTF-8, or -1.
func FirstInvalid(data []byte) int {
	if utf8.Valid(data) { // far quicker than the search
		return -1
	}

	offset := 0
	for {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}
