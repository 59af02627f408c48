package jsonx

import (
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Text consumes a string and returns its content, with broken Unicode replaced by U+FFFD.
// The result points into the text, or into *scratch if it had to be unescaped.
func (s *Scanner) Text(scratch *[]byte) []byte {
	s.skipSpace()
	if content, ok := s.plainASCII(); ok {
		return content
	}
	start := s.pos
	content, escaped := s.rawString()
	if s.failed || (!escaped && utf8.Valid(content)) {
		return content
	}
	// The syntax is already checked. What is left to fail is broken Unicode, which the library replaces.
	*scratch, _ = jsontext.AppendUnquote((*scratch)[:0], s.data[start:s.pos])
	return *scratch
}

// plainASCII is the fast path for a string that needs neither unescaping nor
// checking, as keys and ids do not. For any other it consumes nothing and reports false.
func (s *Scanner) plainASCII() (content []byte, ok bool) {
	data, start := s.data, s.pos+1
	if start >= len(data) || data[start-1] != '"' {
		return nil, false
	}
	end := nextSpecial(data, start, stopAtNonASCII)
	if end >= len(data) || data[end] != '"' {
		return nil, false
	}
	s.pos = end + 1
	return data[start:end], true
}

// Word consumes a string that has no escapes, such as a name or an id.
func (s *Scanner) Word() []byte {
	content, escaped := s.rawString()
	if escaped {
		s.Fail()
	}
	return content
}

// rawString consumes a string, and returns what stands between its quotes.
func (s *Scanner) rawString() (content []byte, escaped bool) {
	s.Expect('"')
	data, start := s.data, s.pos
	for i := start; ; {
		i = nextSpecial(data, i, passNonASCII)
		switch {
		case i >= len(data) || data[i] < ' ':
			s.Fail()
			return nil, false
		case data[i] == '"':
			s.pos = i + 1
			return data[start:i], escaped
		}
		escaped = true
		i = s.endOfEscape(i + 1)
	}
}

// endOfEscape returns the position after the escape whose letter is at i.
// For an illegal one it returns the end of the text, where the string fails for lack of a quote.
func (s *Scanner) endOfEscape(i int) int {
	if i >= len(s.data) {
		return len(s.data)
	}
	switch s.data[i] {
	case '"', '\\', 'b', 'f', 'n', 'r', 't':
		return i + 1
	case '/':
		s.respell = true
		return i + 1
	case 'u':
		s.respell = true
		code := s.data[i+1:]
		if len(code) >= 4 && isHex(code[0]) && isHex(code[1]) && isHex(code[2]) && isHex(code[3]) {
			return i + len("u0000")
		}
	}
	return len(s.data)
}

func isHex(c byte) bool { return isDigit(c) || ('a' <= c && c <= 'f') || ('A' <= c && c <= 'F') }

// Multiplying a byte by everyByte repeats it in all eight bytes of a word. topBits has the top bit of each.
const (
	everyByte = 0x0101010101010101
	topBits   = 0x8080808080808080
)

// The last argument of nextSpecial.
const (
	passNonASCII   = 0
	stopAtNonASCII = topBits
)

// nextSpecial returns the position, from i on, of the next byte that cannot simply be copied within a string: a
// quote, a backslash or a control character, and with stopAtNonASCII any byte of a multi-byte character. If there
// is none, it returns len(text).
//
// Strings are nearly all of a prompt, so this loop decides how fast JSON is read and written. It tests eight bytes
// at once, as one word. Subtracting n from each byte of a word wraps round, and so sets the top bit, in the bytes
// that are less than n. That finds the control characters, which are less than a space. XOR with a quote turns the
// quotes into zeros, which are less than 1, and likewise for backslashes. Two things can set a top bit falsely. A
// byte of 0x80 or more may have it already, so those are masked out. And a byte that wraps borrows from the next
// one, but that lies after a true hit, and only the first hit is used.
func nextSpecial[T string | []byte](text T, i int, nonASCII uint64) int {
	for ; i+8 <= len(text); i += 8 {
		b := text[i : i+8]
		// The compiler makes this one load. Package binary cannot read a string.
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56

		quotes := (word ^ (everyByte * '"')) - everyByte
		backslashes := (word ^ (everyByte * '\\')) - everyByte
		controls := word - everyByte*' '
		hits := (quotes | backslashes | controls) &^ word & topBits
		hits |= word & nonASCII
		if hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for ; i < len(text); i++ {
		if c := text[i]; c == '"' || c == '\\' || c < ' ' || uint64(c)&nonASCII != 0 {
			break
		}
	}
	return i
}
