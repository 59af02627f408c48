// Package jsonx handles JSON as bytes, so that key order and digits survive:
// a syntax-checking Scanner, a read-only Value, a Writer, and the options with
// which AGX calls its JSON library.
package jsonx

import (
	"bytes"
	"iter"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is the text of one JSON value. Asking it for something that it does
// not hold gives a zero result, so lookups can be chained.
type Value []byte

// MarshalJSON returns v, or null when it is empty.
func (v Value) MarshalJSON() ([]byte, error) {
	if len(v) == 0 {
		return []byte("null"), nil
	}
	return v, nil
}

// UnmarshalJSON keeps a copy of data.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = bytes.Clone(data)
	return nil
}

// Kind returns the value's first byte, or 0 when it is empty.
func (v Value) Kind() byte {
	s := Scan(v)
	return s.Peek()
}

// Valid reports whether v is exactly one JSON value.
func (v Value) Valid() bool {
	s := Scan(v)
	s.Skip()
	return s.Done()
}

// IsObject reports whether v is a valid JSON object.
func (v Value) IsObject() bool { return v.Kind() == '{' && v.Valid() }

// Present reports whether v holds something other than null.
func (v Value) Present() bool { return v.Kind() != 0 && v.Kind() != 'n' }

// Measure returns how deeply v nests, and how many strings, objects and arrays it holds.
func (v Value) Measure() (depth, values int) {
	s := Scan(v)
	s.Skip()
	return s.maxDepth, s.values
}

// Locate returns the offset in data of the value at a path such as
// messages[0].role, or of the nearest one that encloses it.
func Locate(data []byte, path string) int {
	at := Value(data)
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		parent := at
		for key, value := range parent.Members() {
			if strings.EqualFold(key, step) {
				at = value
			}
		}
		for i, item := range parent.Items() {
			if strconv.Itoa(i) == step {
				at = item
			}
		}
	}
	return cap(data) - cap(at)
}

// Fields is Members with no allocation. A key is valid until the next one.
func (v Value) Fields() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		var scratch []byte
		s := Scan(v)
		for ok := s.enter('{'); ok; ok = s.more('}') {
			key := s.Text(&scratch)
			s.expect(':')
			if value := s.Skip(); s.failed || !yield(key, value) {
				return
			}
		}
	}
}

// Members yields an object's keys and values in order.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for key, value := range v.Fields() {
			if !yield(string(key), value) {
				return
			}
		}
	}
}

// Items yields an array's elements in order.
func (v Value) Items() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		s := Scan(v)
		for i := range s.Elements() {
			if item := s.Skip(); s.failed || !yield(i, item) {
				return
			}
		}
	}
}

// Get returns the value of an object's key, or nil.
func (v Value) Get(name string) Value {
	for key, value := range v.Fields() {
		if string(key) == name {
			return value
		}
	}
	return nil
}

// First returns an array's first element, or nil.
func (v Value) First() Value {
	for _, item := range v.Items() {
		return item
	}
	return nil
}

// Is reports whether v is the string text.
func (v Value) Is(text string) bool {
	var scratch []byte
	s := Scan(v)
	return string(s.Text(&scratch)) == text && !s.failed
}

// Text returns a string's content, and "" for any other value.
func (v Value) Text() string {
	var scratch []byte
	s := Scan(v)
	return string(s.Text(&scratch))
}

// Bytes is Text with no copy, where the string has no escapes.
func (v Value) Bytes() []byte {
	var scratch []byte
	s := Scan(v)
	return s.Text(&scratch)
}

// Float returns a number, or one written as a string, and 0 for any other value.
func (v Value) Float() float64 {
	if len(v) == 0 || (v[0] != '"' && v[0] != '-' && v[0]-'0' > 9) {
		return 0
	}
	f, err := strconv.ParseFloat(string(bytes.Trim(v, `"`)), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0
	}
	return f
}

// Count returns a number as a count, which is never negative.
func (v Value) Count() int { return int(min(max(v.Float(), 0), 1<<40)) }

// Without returns an object less the given keys.
func (v Value) Without(names ...string) Value {
	var w Writer
	w.Open('{')
	w.Members(v, names...)
	w.Close('}')
	return w.Buf
}

// With returns an object in which name has the given value, in the key's old
// place or else at the end.
func (v Value) With(name string, value Value) Value {
	var w Writer
	w.Open('{')
	for key, old := range v.Members() {
		if key == name {
			old, value = value, nil
		}
		w.Key(key).Raw(old)
	}
	if value != nil {
		w.Key(name).Raw(value)
	}
	w.Close('}')
	return w.Buf
}

// Merge lays patch over base as a JSON merge patch does: objects merge, null
// removes a key, and anything else replaces.
func Merge(base, patch Value) Value {
	if patch.Kind() != '{' {
		return patch
	}
	changes := maps.Collect(patch.Members())
	var w Writer
	w.Open('{')
	for key, old := range base.Members() {
		if change, changed := changes[key]; !changed {
			w.Key(key).Raw(old)
		} else if change.Present() {
			w.Key(key).Raw(Merge(old, change))
			changes[key] = nil
		}
	}
	for key := range patch.Members() {
		if change := changes[key]; change.Present() {
			w.Key(key).Raw(Merge(nil, change))
			changes[key] = nil
		}
	}
	return w.Close('}').Buf
}

// Quote returns text as a JSON string.
func Quote(text string) Value { return appendQuoted(nil, text) }

// Compact returns valid JSON with no white space between its tokens.
func Compact(v Value) Value {
	var w Writer
	w.Raw(v)
	return w.Buf
}

// Indent returns v spread over lines, for people to read.
func Indent(v Value) Value {
	out, err := jsontext.AppendFormat(nil, v, tolerant, jsontext.WithIndent("  "), jsontext.PreserveRawStrings(true))
	if err != nil {
		return v
	}
	return out
}

func appendUnquoted(dst, quoted []byte) []byte {
	// The syntax is already checked. What is left to fail is broken Unicode,
	// which the library replaces with U+FFFD.
	dst, _ = jsontext.AppendUnquote(dst, quoted)
	return dst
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
		case c == '-' || c-'0' < 10:
			number := s.Number()
			if whole, fraction, _ := bytes.Cut(number, []byte(".")); len(bytes.Trim(fraction, "0")) == 0 {
				number = whole
			}
			out = append(out, number...)
		default:
			out = append(out, c)
			s.pos++
		}
	}
	return out
}
