package jsonx

// Measure returns how deeply v nests, and how many keys and values it has beside numbers.
//
// It checks no syntax and does not recurse, so it is safe on any input, and a
// caller can refuse text that is too deep or too full before anything parses it.
func (v Value) Measure() (depth, values int) {
	level := 0
	for i := 0; i < len(v); i++ {
		switch v[i] {
		case '"':
			values++
			i = closingQuote(v, i+1)
		case '{', '[':
			values++
			level++
			depth = max(depth, level)
		case '}', ']':
			level--
		case 't', 'f', 'n': // each of true, false and null has exactly one of these letters
			values++
		}
	}
	return depth, values
}

// closingQuote returns the position of the quote that ends the string which i is in, or the end of the text.
func closingQuote(text []byte, i int) int {
	for {
		i = nextSpecial(text, i, passNonASCII)
		if i >= len(text) || text[i] == '"' {
			return i
		}
		if text[i] == '\\' {
			i++
		}
		i++
	}
}
