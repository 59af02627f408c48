package schema

import (
	"bytes"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Restore turns a value that fits f into one for the original schema. It unwraps it, removes the nulls that stand for
// absent keys, and corrects the letter case of enum values.
//
// A value that needs none of that keeps its bytes, and so does one that is not JSON or is nested too deeply.
// The result may share memory with value, and may still be invalid: pass it to [Fitted.Validate].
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

// Reshapes reports whether Restore may unwrap a value or remove keys from it. It may be called on nil.
func (f *Fitted) Reshapes() bool { return f != nil && (f.Wrapped || f.hasFilledKeys) }

// Validate checks a restored value against the original schema, as [Schema.Validate] does.
func (f *Fitted) Validate(value []byte) error { return f.source.Validate(value) }

// restore walks a value and the author's schema side by side.
//
// A reply does not say which branch of a union the model took. So each step holds all the subschemas that may describe
// the value at that place, and passes on all that may describe each member or item. With none, there is nothing to go
// by, and the value stays as it is.
func (f *Fitted) restore(value jsonx.Value, schemas []jsonx.Value) (restored jsonx.Value, changed bool) {
	if len(schemas) == 0 {
		return value, false
	}
	switch value.Kind() {
	case '{':
		return f.restoreObject(value, f.source.alternatives(schemas...))
	case '[':
		return f.restoreArray(value, f.source.alternatives(schemas...))
	case '"':
		return restoreCase(value, f.source.alternatives(schemas...))
	}
	return value, false
}

func (f *Fitted) restoreArray(array jsonx.Value, candidates []*node) (restored jsonx.Value, changed bool) {
	var itemSchemas []jsonx.Value
	for _, n := range candidates {
		if items := n.keywords["items"]; items.Kind() == '{' && !n.has("prefixItems") {
			itemSchemas = append(itemSchemas, items)
		}
	}

	var w jsonx.Writer
	w.Open('[')
	for _, item := range array.Items() {
		restoredItem, itemChanged := f.restore(item, itemSchemas)
		changed = changed || itemChanged
		w.Raw(restoredItem)
	}
	if !changed {
		return array, false
	}
	return w.Close(']').Buf, true
}

func (f *Fitted) restoreObject(object jsonx.Value, candidates []*node) (restored jsonx.Value, changed bool) {
	candidates = f.likeliestBranches(object, candidates)

	var w jsonx.Writer
	w.Open('{')
	for key, member := range object.Members() {
		if !member.Present() && f.nullMeansAbsent(key, candidates) {
			changed = true
			continue
		}

		var memberSchemas []jsonx.Value
		for _, n := range candidates {
			if property := n.properties[key]; property != nil {
				memberSchemas = append(memberSchemas, property)
			}
		}
		restoredMember, memberChanged := f.restore(member, memberSchemas)
		changed = changed || memberChanged
		w.Key(key).Raw(restoredMember)
	}
	if !changed {
		return object, false
	}
	return w.Close('}').Buf, true
}

// nullMeansAbsent reports whether it was the rewriter that made a key nullable. A null that the author allowed stays.
func (f *Fitted) nullMeansAbsent(key string, candidates []*node) bool {
	if !f.nullForAbsent {
		return false
	}
	for _, n := range candidates {
		property := n.properties[key]
		if property != nil && !n.required[key] && !f.source.admitsNull(property) {
			return true
		}
	}
	return false
}

// likeliestBranches narrows the branches of a union to those that the model may have followed for an object.
// If the model had to write every key, a branch with exactly the object's keys is likelier than one with more.
// If no branch agrees with the object, it returns them all.
func (f *Fitted) likeliestBranches(object jsonx.Value, branches []*node) []*node {
	if len(branches) < 2 {
		return branches
	}
	keys := 0
	for range object.Fields() {
		keys++
	}

	var agreeing, exact []*node
	for _, branch := range branches {
		if !f.agrees(branch, object) {
			continue
		}
		agreeing = append(agreeing, branch)
		if f.nullForAbsent && len(branch.properties) == keys {
			exact = append(exact, branch)
		}
	}

	switch {
	case len(exact) > 0:
		return exact
	case len(agreeing) > 0:
		return agreeing
	}
	return branches
}

// agrees reports whether a branch knows all of an object's keys, and allows its members' types and constant values.
// It cannot simply validate, because the object is not restored yet.
func (f *Fitted) agrees(branch *node, object jsonx.Value) bool {
	for key, member := range object.Members() {
		property := branch.properties[key]
		if property == nil {
			return false
		}
		if !member.Present() { // it may stand for an absent key
			continue
		}
		if constant := constantOf(property); constant != nil && !bytes.EqualFold(constant, member) {
			return false
		}
		if !f.source.admitsTypeOf(property, member) {
			return false
		}
	}
	return true
}

// constantOf returns the one value that a property allows, or nil. Such a property is how most unions tag a branch.
func constantOf(property jsonx.Value) jsonx.Value {
	if only := onlyItem(property.Get("enum")); only != nil {
		return only
	}
	return property.Get("const")
}

// restoreCase mends a string that differs from an enum value only in letter case, as Claude's may. It changes nothing
// if the string could be right as it is, or if it resembles more than one value.
func restoreCase(value jsonx.Value, candidates []*node) (restored jsonx.Value, changed bool) {
	text := value.Text()
	var match jsonx.Value
	for _, n := range candidates {
		if mayTakeFreeText(n) {
			return value, false
		}
		for _, choice := range choicesOf(n) {
			if choice.Kind() != '"' || !strings.EqualFold(choice.Text(), text) {
				continue
			}
			ambiguous := match != nil && !bytes.Equal(choice, match)
			if choice.Is(text) || ambiguous {
				return value, false
			}
			match = choice
		}
	}
	if match == nil {
		return value, false
	}
	return match, true
}

// mayTakeFreeText is false only for a subschema that lists its values, or has one type that is not a string.
func mayTakeFreeText(n *node) bool {
	if n.has("enum", "const") {
		return false
	}
	types := n.types()
	return len(types) != 1 || types[0] == "string"
}

func choicesOf(n *node) []jsonx.Value {
	var choices []jsonx.Value
	if n.has("const") {
		choices = append(choices, n.keywords["const"])
	}
	for _, choice := range n.keywords["enum"].Items() {
		choices = append(choices, choice)
	}
	return choices
}
