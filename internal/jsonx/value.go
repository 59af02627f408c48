package jsonx

import (
	"bytes"
	"iter"
	"math"
	"strconv"
)

// Value is the text of one JSON value. Asking it for something that it does not hold gives a zero result, so
// lookups can be chained, and a server that strays in a field's type does not fail a reply.
//
// What a lookup returns shares the Value's memory. Each lookup scans from the start, so
// code that wants several keys of a large object ranges over Fields once.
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

// OrNil returns nil for a value with no text.
func (v Value) OrNil() Value {
	if len(v) == 0 {
		return nil
	}
	return v
}

// Fields is Members with no allocation. A key is valid until the next one.
func (v Value) Fields() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		var scratch []byte
		s := Scan(v)
		for ok := s.enter('{', '}'); ok; ok = s.more('}') {
			key := s.Text(&scratch)
			s.Expect(':')
			value := s.Skip()
			if s.failed || !yield(key, value) {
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
			item := s.Skip()
			if s.failed || !yield(i, item) {
				return
			}
		}
	}
}

// List returns an array's elements, or nil if it has none.
func (v Value) List() []Value {
	var items []Value
	for _, item := range v.Items() {
		items = append(items, item)
	}
	return items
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
	content := s.Text(&scratch)
	return !s.failed && string(content) == text
}

// Text returns a string's content, and "" for any other value.
func (v Value) Text() string {
	var scratch []byte
	s := Scan(v)
	return string(s.Text(&scratch))
}

// TextOrRaw returns a string's content, and any other value as it is written.
func (v Value) TextOrRaw() string {
	if v.Kind() == '"' {
		return v.Text()
	}
	return string(v)
}

// TextOrCompact returns a string's content, "" for null or no value, and any other value as compact JSON.
func (v Value) TextOrCompact() string {
	if v.Kind() == '"' || !v.Present() {
		return v.Text()
	}
	return string(Compact(v))
}

// Bytes is Text with no copy, where the string has no escapes.
func (v Value) Bytes() []byte {
	var scratch []byte
	s := Scan(v)
	return s.Text(&scratch)
}

// Float returns a number, or one written as a string, and 0 for any other value.
func (v Value) Float() float64 {
	if len(v) == 0 || (v[0] != '"' && v[0] != '-' && !isDigit(v[0])) {
		return 0
	}
	f, err := strconv.ParseFloat(string(bytes.Trim(v, `"`)), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0
	}
	return f
}

// maxCount is far above any real count, and low enough that sums of counts cannot overflow.
const maxCount = 1 << 40

// Count returns a number as a count, which is never negative.
func (v Value) Count() int {
	const surelyInRange = 9 // digits
	count := 0
	for i, c := range v {
		if c < '0' || c > '9' || i == surelyInRange { // nearly every count is a few digits, which need no parser
			return int(min(max(v.Float(), 0), maxCount))
		}
		count = count*10 + int(c-'0')
	}
	return count
}
