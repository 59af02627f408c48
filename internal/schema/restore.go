package schema

import (
	"bytes"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Restore turns a value that fits f into one for the original schema: it
// unwraps it, removes nulls that stand for absent keys, and corrects the letter
// case of enum values. A value that needs none of that keeps its bytes.
func (f *Fitted) Restore(value jsonx.Value) jsonx.Value {
	if depth, _ := value.Measure(); depth > MaxDepth || !value.Valid() {
		return value
	}
	if inner := value.Get(WrapperKey); f.Wrapped && inner != nil {
		value = inner
	}
	restored, changed := f.restore(value, []jsonx.Value{f.source.root})
	// In a union the branch is a guess, and a wrong guess must not spoil a good value.
	if changed && f.Validate(restored) != nil && f.Validate(value) == nil {
		return value
	}
	return restored
}

// Validate checks a restored value against the original schema.
func (f *Fitted) Validate(value []byte) error { return f.source.Validate(value) }

func (f *Fitted) restore(value jsonx.Value, schemas []jsonx.Value) (restored jsonx.Value, changed bool) {
	switch kind := value.Kind(); {
	case len(schemas) == 0:
	case kind == '{':
		return f.restoreObject(value, f.source.alternatives(schemas...))
	case kind == '[':
		return f.restoreArray(value, f.source.alternatives(schemas...))
	case kind == '"':
		return restoreCase(value, f.source.alternatives(schemas...))
	}
	return value, false
}

func (f *Fitted) restoreArray(value jsonx.Value, nodes []*node) (jsonx.Value, bool) {
	var schemas []jsonx.Value
	for _, n := range nodes {
		if n.keywords["items"].Kind() == '{' && !n.has("prefixItems") {
			schemas = append(schemas, n.keywords["items"])
		}
	}
	var w jsonx.Writer
	w.Open('[')
	changed := false
	for _, item := range value.Items() {
		item, itemChanged := f.restore(item, schemas)
		changed = changed || itemChanged
		w.Raw(item)
	}
	if !changed {
		return value, false
	}
	return w.Close(']').Buf, true
}

func (f *Fitted) restoreObject(value jsonx.Value, nodes []*node) (jsonx.Value, bool) {
	nodes = f.matching(value, nodes)
	var w jsonx.Writer
	w.Open('{')
	changed := false
	for key, member := range value.Members() {
		var schemas []jsonx.Value
		absent := false
		for _, n := range nodes {
			if property := n.properties[key]; property != nil {
				schemas = append(schemas, property)
				absent = absent || (f.nullForAbsent && !member.Present() && !n.required[key] && !f.source.admitsNull(property))
			}
		}
		member, memberChanged := f.restore(member, schemas)
		changed = changed || memberChanged || absent
		if !absent {
			w.Key(key).Raw(member)
		}
	}
	if !changed {
		return value, false
	}
	return w.Close('}').Buf, true
}

// matching narrows the branches of a union to those that know all of an
// object's keys and agree with its types and constant values.
func (f *Fitted) matching(object jsonx.Value, nodes []*node) []*node {
	if len(nodes) < 2 {
		return nodes
	}
	var fitting, exact []*node
	for _, n := range nodes {
		fits, keys := true, 0
		for key, member := range object.Members() {
			property := n.properties[key]
			constant := property.Get("const")
			if choices := property.Get("enum"); len(choices.First()) == len(choices)-len("[]") {
				constant = choices.First()
			}
			differs := member.Present() && ((constant != nil && !bytes.EqualFold(constant, member)) || !f.source.admitsTypeOf(property, member))
			fits, keys = fits && property != nil && !differs, keys+1
		}
		if fits {
			fitting = append(fitting, n)
		}
		if fits && f.nullForAbsent && keys == len(n.properties) { // the model had to write every key
			exact = append(exact, n)
		}
	}
	if exact != nil {
		return exact
	}
	if fitting == nil {
		return nodes
	}
	return fitting
}

// restoreCase exists because Claude may return an enum value in another letter case.
func restoreCase(value jsonx.Value, nodes []*node) (jsonx.Value, bool) {
	var match jsonx.Value
	text, matches := value.Text(), 0
	for _, n := range nodes {
		if types := n.types(); !n.has("enum", "const") && (len(types) != 1 || types[0] == "string") {
			return value, false
		}
		choices := []jsonx.Value{n.keywords["const"]}
		for _, choice := range n.keywords["enum"].Items() {
			choices = append(choices, choice)
		}
		for _, choice := range choices {
			if choice.Is(text) {
				return value, false
			}
			if choice.Kind() == '"' && strings.EqualFold(choice.Text(), text) && !bytes.Equal(choice, match) {
				match, matches = choice, matches+1
			}
		}
	}
	if matches != 1 {
		return value, false
	}
	return match, true
}
