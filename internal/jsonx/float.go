package jsonx

import "math"

var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// ShortFloat32 consumes a number of the form 0.123, as embeddings are written,
// several times faster than strconv. For any other form, or where its result
// might differ from strconv's, it consumes nothing and reports false.
func (s *Scanner) ShortFloat32() (float32, bool) {
	s.Peek()
	text := s.data[s.pos:]
	i, sign := 0, 1.0
	if len(text) > 0 && text[0] == '-' {
		i, sign = 1, -1
	}
	if len(text) < i+3 || text[i] != '0' || text[i+1] != '.' {
		return 0, false
	}
	start, digits := i+2, uint64(0)
	for i = start; i < len(text) && text[i]-'0' < 10; i++ {
		if digits >= 1e18 {
			return 0, false
		}
		digits = digits*10 + uint64(text[i]-'0')
	}
	if i == start || i-start >= len(powersOfTen) || (i < len(text) && text[i]|0x20 == 'e') {
		return 0, false
	}
	// The quotient is within two units of a float64. Rounding it again is right
	// unless it lies that near the middle of two float32s.
	f := float64(digits) / powersOfTen[i-start]
	if dropped := math.Float64bits(f) & (1<<29 - 1); dropped-(1<<28-4) <= 8 {
		return 0, false
	}
	s.pos += i
	return float32(sign * f), true
}
