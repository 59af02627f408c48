package main

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/yamlx"
)

// asYAML returns a file that people can edit. The library's plain style does not give every text back as it was, so a
// value that it would change is written as JSON, which is YAML too.
func (t *template) asYAML() ([]byte, error) {
	data, err := jsonx.Marshal(t)
	if err != nil {
		return nil, err
	}
	var text []byte
	for key, value := range jsonx.Value(data).Members() {
		entry, isFaithful := plainYAML(key, value)
		if !isFaithful {
			entry = fmt.Appendf(nil, "%s: %s\n", key, display.PrintableJSON(jsonx.Compact(value)))
		}
		text = append(text, entry...)
	}
	return text, nil
}

func plainYAML(key string, value jsonx.Value) (entry []byte, isFaithful bool) {
	var decoded yaml.MapSlice
	err := yaml.UnmarshalWithOptions(fmt.Appendf(nil, "%s: %s", key, value), &decoded, yaml.UseOrderedMap())
	if err != nil {
		return nil, false
	}
	entry, err = yaml.MarshalWithOptions(decoded, yaml.UseLiteralStyleIfMultiline(true))
	if err != nil || bytes.ContainsFunc(entry, display.ControlsTerminal) {
		return nil, false
	}
	// The end of a text of several lines may be read differently when a key follows it.
	for _, after := range []string{"", "next: 1\n"} {
		doc, err := yamlx.Parse(key, slices.Concat(entry, []byte(after)))
		if err != nil || !bytes.Equal(jsonx.Compact(doc.JSON.Get(key)), jsonx.Compact(value)) {
			return nil, false
		}
	}
	return entry, true
}
