package jsonx

import (
	"iter"
	"math/bits"
	"unicode/utf8"
)

// MaxDepth is the deepest nesting that a Scanner follows.
const MaxDepth = 10000

// Scanner walks JSON text and checks its syntax without allocating. After the
// first fault every method returns zero values and Done reports false, so a
// caller checks once, at the end.
type Scanner struct {
	data     []byte
	pos      int
	failed   bool
	unusual  bool // saw white space or an escape with a shorter spelling
	maxDepth int
	values   int
}

// Scan starts a Scanner at the beginning of data.
func Scan(data []byte) Scanner { return Scanner{data: data} }

// Fail gives up on the text.
func (s *Scanner) Fail() { s.failed, s.pos = true, len(s.data) }

// Done reports whether the text was read to its end with no fault.
func (s *Scanner) Done() bool { return s.Peek() == 0 && s.pos == len(s.data) && !s.failed }

// Peek returns the first byte of the next token, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		c := s.data[s.pos]
		if c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
			return c
		}
		s.unusual = true
	}
	return 0
}

func (s *Scanner) take(c byte) bool {
	if (s.pos >= len(s.data) || s.data[s.pos] != c) && s.Peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *Scanner) expect(c byte) {
	if !s.take(c) {
		s.Fail()
	}
}

// enter consumes an opening bracket and reports whether anything is inside.
func (s *Scanner) enter(opening byte) bool {
	s.expect(opening)
	return !s.failed && !s.take(opening+2) // '{'+2 is '}', and '['+2 is ']'
}

// more consumes a comma, or else the closing bracket.
func (s *Scanner) more(closing byte) bool {
	if s.take(',') {
		return true
	}
	s.expect(closing)
	return false
}

// Keys yields each key of an object; the loop's body must consume its value.
// A key with an escape is a fault, so that keys can be compared as bytes.
func (s *Scanner) Keys() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for ok := s.enter('{'); ok; ok = s.more('}') {
			if !yield(s.plainKey()) {
				return
			}
		}
	}
}

func (s *Scanner) plainKey() []byte {
	key, escaped := s.rawString()
	if escaped {
		s.Fail()
	}
	s.expect(':')
	return key
}

// Elements yields each index of an array; the loop's body must consume the element.
func (s *Scanner) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, ok := 0, s.enter('['); ok; i, ok = i+1, s.more(']') {
			if !yield(i) {
				return
			}
		}
	}
}

// Null consumes a null if one is next.
func (s *Scanner) Null() bool { return s.Peek() == 'n' && s.word("null") }

// Literal consumes text if exactly that is next. The caller answers for its syntax.
func (s *Scanner) Literal(text string) bool {
	if len(s.data)-s.pos < len(text) || string(s.data[s.pos:s.pos+len(text)]) != text {
		return false
	}
	s.pos += len(text)
	return true
}

func (s *Scanner) word(w string) bool {
	if !s.Literal(w) {
		s.Fail()
	}
	return !s.failed
}

// Index consumes a small whole number that is not negative.
func (s *Scanner) Index() int {
	digits, n := s.Number(), 0
	for _, c := range digits {
		if c < '0' || c > '9' || len(digits) > 9 {
			s.Fail()
			return 0
		}
		n = n*10 + int(c-'0')
	}
	return n
}

// Number consumes a number and returns its digits.
func (s *Scanner) Number() []byte {
	s.Peek()
	start := s.pos
	s.takeAny('-', '-')
	if !s.takeAny('0', '0') {
		s.digits()
	}
	if s.takeAny('.', '.') {
		s.digits()
	}
	if s.takeAny('e', 'E') {
		s.takeAny('+', '-')
		s.digits()
	}
	if s.failed {
		return nil
	}
	return s.data[start:s.pos]
}

func (s *Scanner) takeAny(a, b byte) bool {
	if s.pos < len(s.data) && (s.data[s.pos] == a || s.data[s.pos] == b) {
		s.pos++
		return true
	}
	return false
}

func (s *Scanner) digits() {
	data, i := s.data, s.pos
	for i < len(data) && data[i]-'0' < 10 {
		i++
	}
	if i == s.pos {
		s.Fail()
		return
	}
	s.pos = i
}

// Text consumes a string and returns its content. The result points into the
// text, or into *scratch when it had to be unescaped.
func (s *Scanner) Text(scratch *[]byte) []byte {
	s.Peek()
	start := s.pos
	content, escaped := s.rawString()
	if s.failed || (!escaped && utf8.Valid(content)) {
		return content
	}
	*scratch = appendUnquoted((*scratch)[:0], s.data[start:s.pos])
	return *scratch
}

// Word consumes a string with no escapes, such as a name or an id.
func (s *Scanner) Word() []byte {
	content, escaped := s.rawString()
	if escaped {
		s.Fail()
	}
	return content
}

func (s *Scanner) rawString() (content []byte, escaped bool) {
	s.expect('"')
	data, start := s.data, s.pos
	for i := start; ; {
		if i = nextSpecial(data, i, 0); i >= len(data) || data[i] < ' ' {
			s.Fail()
			return nil, false
		}
		if data[i] == '"' {
			s.pos = i + 1
			return data[start:i], escaped
		}
		escaped = true
		i = s.afterEscape(i + 1)
	}
}

func (s *Scanner) afterEscape(i int) int {
	if i < len(s.data) {
		switch s.data[i] {
		case '"', '\\', 'b', 'f', 'n', 'r', 't':
			return i + 1
		case '/':
			s.unusual = true
			return i + 1
		case 'u':
			s.unusual = true
			if i+4 < len(s.data) && isHex(s.data[i+1]) && isHex(s.data[i+2]) && isHex(s.data[i+3]) && isHex(s.data[i+4]) {
				return i + 5
			}
		}
	}
	return len(s.data)
}

func isHex(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 6 }

// Skip consumes any value and returns its text.
func (s *Scanner) Skip() Value {
	s.Peek()
	start := s.pos
	s.skip(1)
	if s.failed {
		return nil
	}
	return s.data[start:s.pos]
}

func (s *Scanner) skip(depth int) {
	switch c := s.Peek(); c {
	case '"':
		s.values++
		s.rawString()
	case '{', '[':
		s.values++
		if s.maxDepth = max(s.maxDepth, depth); depth > MaxDepth {
			s.Fail()
		}
		for ok := s.enter(c); ok; ok = s.more(c + 2) {
			if c == '{' {
				s.rawString()
				s.expect(':')
			}
			s.skip(depth + 1)
		}
	case 't':
		s.word("true")
	case 'f':
		s.word("false")
	case 'n':
		s.word("null")
	default:
		s.Number()
	}
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// nextSpecial finds the next quote, backslash or control byte from i on, eight
// bytes at a time. With nonASCII set to highBits it stops at those bytes too.
func nextSpecial[T string | []byte](text T, i int, nonASCII uint64) int {
	for ; i+8 <= len(text); i += 8 {
		b := text[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		hits := (((w^(lowBits*'"'))-lowBits)|((w^(lowBits*'\\'))-lowBits)|(w-lowBits*' '))&^w&highBits | w&nonASCII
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

// Seen records which of an object's keys were read.
type Seen uint32

// Once fails the scan when the key with this number was read before.
func (seen *Seen) Once(s *Scanner, key uint) {
	if *seen&(1<<key) != 0 {
		s.Fail()
	}
	*seen |= 1 << key
}
