package yamlx

import (
	"bytes"
	"fmt"
	"slices"
	"unicode"

	"github.com/goccy/go-yaml"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Format writes a JSON object or list as YAML that people can edit, and that [Parse] reads back as the same JSON, even
// if it is indented. The result has no character that controls a terminal.
//
// The library's style does not give every text back as it was, so the smallest member or item that it would change is
// written as JSON, which is YAML too.
func Format(value jsonx.Value) []byte {
	if text, err := inLibraryStyle(value); err == nil && readsBack(text, value) {
		return text
	}

	var text []byte
	for key, member := range value.Members() {
		alone := new(jsonx.Writer).Open('{').Key(key).Raw(member).Close('}').Buf
		text = append(text, formatEntry(keyOf(key)+":", member, alone)...)
	}
	for _, item := range value.Items() {
		alone := new(jsonx.Writer).Open('[').Raw(item).Close(']').Buf
		text = append(text, formatEntry("-", item, alone)...)
	}
	if text == nil {
		return append(printable(value), '\n')
	}
	return text
}

// formatEntry writes a value after its key or its dash. alone is the object or the list that has only this entry.
func formatEntry(opening string, value, alone jsonx.Value) []byte {
	if text, err := inLibraryStyle(alone); err == nil && readsBack(text, alone) {
		return text
	}
	if value.Kind() == '{' || value.Kind() == '[' {
		inner := indent(Format(value))
		text := slices.Concat([]byte(opening+"\n"), inner)
		if opening == "-" {
			text = slices.Concat([]byte(opening), inner[len(opening):])
		}
		if readsBack(text, alone) {
			return text
		}
	}
	return fmt.Appendf(nil, "%s %s\n", opening, printable(value))
}

// keyOf returns a key as the library writes it, or else in quotes.
func keyOf(key string) string {
	const zero = ": 0\n"
	probe := new(jsonx.Writer).Open('{').Key(key).Int(0).Close('}').Buf
	if text, err := inLibraryStyle(probe); err == nil && readsBack(text, probe) {
		return string(bytes.TrimSuffix(text, []byte(zero)))
	}
	return string(printable(jsonx.Quote(key)))
}

func inLibraryStyle(value jsonx.Value) ([]byte, error) {
	var decoded any
	if err := yaml.UnmarshalWithOptions(printable(value), &decoded, yaml.UseOrderedMap()); err != nil {
		return nil, err
	}
	return yaml.MarshalWithOptions(decoded, yaml.UseLiteralStyleIfMultiline(true))
}

func readsBack(text []byte, value jsonx.Value) bool {
	if bytes.ContainsFunc(text, isUnprintable) {
		return false
	}
	want := jsonx.Compact(value)
	if doc, _, err := ParseSpelt("", text); err != nil || !bytes.Equal(doc.JSON, want) {
		return false
	}
	// The end of a text of several lines may be read differently when a key follows it.
	doc, err := Parse("", slices.Concat([]byte("value:\n"), indent(text), []byte("next: 1\n")))
	return err == nil && bytes.Equal(doc.JSON.Get("value"), want)
}

func indent(text []byte) []byte {
	var indented []byte
	for line := range bytes.Lines(text) {
		indented = append(indented, "  "...)
		indented = append(indented, line...)
	}
	return indented
}

// printable returns compact JSON with an escape for each character that cannot stand in YAML, or be seen in it.
func printable(value jsonx.Value) []byte {
	var text []byte
	for _, r := range string(jsonx.Compact(value)) {
		if isUnprintable(r) {
			text = fmt.Appendf(text, `\u%04x`, r)
		} else {
			text = append(text, string(r)...)
		}
	}
	return text
}

func isUnprintable(r rune) bool {
	switch r {
	case '\n', '\t':
		return false
	case '\uFEFF', '\uFFFE', '\uFFFF':
		return true
	}
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}
