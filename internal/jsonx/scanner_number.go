package jsonx

import "math"

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Number consumes a number, and returns its text.
func (s *Scanner) Number() []byte {
	s.skipSpace()
	start := s.pos
	s.acceptEither('-', '-')
	if !s.acceptEither('0', '0') { // no digit may follow a leading zero
		s.expectDigits()
	}
	if s.acceptEither('.', '.') {
		s.expectDigits()
	}
	if s.acceptEither('e', 'E') {
		s.acceptEither('+', '-')
		s.expectDigits()
	}
	if s.failed {
		return nil
	}
	return s.data[start:s.pos]
}

// acceptEither consumes the very next byte if it is a or b. Unlike accept, it allows no white space first.
func (s *Scanner) acceptEither(a, b byte) bool {
	if s.pos < len(s.data) && (s.data[s.pos] == a || s.data[s.pos] == b) {
		s.pos++
		return true
	}
	return false
}

func (s *Scanner) expectDigits() {
	data, end := s.data, s.pos
	for end < len(data) && isDigit(data[end]) {
		end++
	}
	if end == s.pos {
		s.Fail()
		return
	}
	s.pos = end
}

// maxIndexDigits keeps an index within an int on any machine.
const maxIndexDigits = 9

// Index consumes a small whole number that is not negative.
func (s *Scanner) Index() int {
	digits := s.Number()
	n := 0
	for _, c := range digits {
		if !isDigit(c) || len(digits) > maxIndexDigits {
			s.Fail()
			return 0
		}
		n = n*10 + int(c-'0')
	}
	return n
}

// powersOfTen holds those that a float64 represents exactly.
var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// ShortFloat32 is the fast path for an embedding's numbers. It consumes one of the form 0.123 or -0.123, several
// times faster than strconv. For any other form, or where its result might differ from strconv's, it consumes
// nothing and reports false.
func (s *Scanner) ShortFloat32() (float32, bool) {
	s.skipSpace()
	text := s.data[s.pos:]
	i, sign := 0, 1.0
	if len(text) > 0 && text[0] == '-' {
		i, sign = 1, -1
	}
	if len(text) < i+len("0.0") || text[i] != '0' || text[i+1] != '.' {
		return 0, false
	}

	start := i + len("0.")
	var digits uint64
	for i = start; i < len(text) && isDigit(text[i]); i++ {
		if digits >= 1e18 { // one more might overflow
			return 0, false
		}
		digits = digits*10 + uint64(text[i]-'0')
	}
	places := i - start
	hasExponent := i < len(text) && (text[i] == 'e' || text[i] == 'E')
	if places == 0 || places >= len(powersOfTen) || hasExponent {
		return 0, false
	}

	quotient := float64(digits) / powersOfTen[places]
	if isNearHalfway(quotient) {
		return 0, false
	}
	s.pos += i
	return float32(sign * quotient), true
}

// isNearHalfway reports whether f lies so near the middle of two float32s that a small error in f could round it to
// the wrong one. The quotient above has been rounded twice, and so is off by at most two units in its last place.
func isNearHalfway(f float64) bool {
	const (
		droppedBits = 52 - 23 // of the fraction, when a float64 becomes a float32
		halfway     = 1 << (droppedBits - 1)
		margin      = 4
	)
	dropped := math.Float64bits(f) & (1<<droppedBits - 1)
	return halfway-margin <= dropped && dropped <= halfway+margin
}
