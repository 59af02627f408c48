package jsonx

import (
	"strconv"
	"strings"
)

// Locate returns the offset in data of the value at a path such as messages[0].role. Keys match as they do when
// people write them, whatever their letter case, '_' and '-'. A step that leads nowhere is passed over, so a
// missing value gets the offset of the nearest one that encloses it.
func Locate(data []byte, path string) int {
	isSeparator := func(r rune) bool { return r == '.' || r == '[' || r == ']' }
	offset := 0
	for step := range strings.FieldsFuncSeq(path, isSeparator) {
		parent := Value(data[offset:])
		if parent.Kind() == '[' {
			offset += elementOffset(parent, step)
		} else {
			offset += memberOffset(parent, step)
		}
	}
	return offset
}

// elementOffset returns where an element stands in the array that text begins with, or 0.
func elementOffset(text Value, index string) int {
	s := Scan(text)
	for i := range s.Elements() {
		if strconv.Itoa(i) == index {
			s.skipSpace()
			return s.pos
		}
		s.Skip()
	}
	return 0
}

// memberOffset returns where a key's value stands in the object that text begins with, or 0.
// The exact key is preferred, since the keys of a map may differ in nothing but their case.
func memberOffset(text Value, name string) int {
	var scratch []byte
	similar := 0
	s := Scan(text)
	for ok := s.enter('{', '}'); ok; ok = s.more('}') {
		key := string(s.Text(&scratch))
		s.Expect(':')
		s.skipSpace()
		if key == name {
			return s.pos
		}
		if similar == 0 && FoldKey(key) == FoldKey(name) {
			similar = s.pos
		}
		s.Skip()
	}
	return similar
}

var keySeparators = strings.NewReplacer("_", "", "-", "")

// FoldKey returns what a key's spellings share, in any letter case and with or without separators.
func FoldKey(key string) string { return strings.ToLower(keySeparators.Replace(key)) }
