package jsonx

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Quote returns text as a JSON string.
func Quote(text string) Value { return appendQuoted(nil, text) }

// Compact returns a copy of v with no white space between its tokens. Text that is not JSON becomes null.
func Compact(v Value) Value {
	var w Writer
	w.Raw(v)
	return w.Buf
}

// Minify removes the white space between tokens and, unlike Compact, leaves every escape as it is written.
func Minify(v Value) Value {
	out, err := jsontext.AppendFormat(nil, v, tolerant, jsontext.PreserveRawStrings(true))
	if err != nil {
		return v
	}
	return out
}

// Sorted is Compact with each object's members in the order of their keys, for comparing two values.
func Sorted(v Value) Value {
	out, err := jsontext.AppendFormat(nil, v, tolerant, jsontext.ReorderRawObjects(true))
	if err != nil {
		return v
	}
	return out
}

// Indent returns v spread over lines, for people to read.
func Indent(v Value) Value {
	out, err := jsontext.AppendFormat(nil, v, tolerant, jsontext.WithIndent("  "), jsontext.PreserveRawStrings(true))
	if err != nil {
		return v
	}
	return out
}

// MapStrings passes each string of valid JSON, keys too, through a function. One that it leaves alone keeps its bytes.
func MapStrings(v Value, change func(string) string) Value {
	out := make(Value, 0, len(v))
	for s := Scan(v); s.pos < len(v); {
		if v[s.pos] != '"' {
			out = append(out, v[s.pos])
			s.pos++
			continue
		}
		quoted := s.Skip()
		text := quoted.Text()
		if changed := change(text); changed != text {
			quoted = Quote(changed)
		}
		out = append(out, quoted...)
	}
	return out
}

// PlainIntegers rewrites 3.0 as 3 throughout valid JSON. A schema counts both as
// integers, but a Go int takes only the second.
func PlainIntegers(v Value) Value {
	if !bytes.Contains(v, []byte(".0")) {
		return v
	}
	out := make(Value, 0, len(v))
	for s := Scan(v); s.pos < len(v); {
		switch c := v[s.pos]; {
		case c == '"':
			out = append(out, s.Skip()...)
		case c == '-' || isDigit(c):
			out = append(out, withoutZeroFraction(s.Number())...)
		default:
			out = append(out, c)
			s.pos++
		}
	}
	return out
}

func withoutZeroFraction(number []byte) []byte {
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	if len(bytes.Trim(fraction, "0")) > 0 {
		return number
	}
	return whole
}
