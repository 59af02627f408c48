package sample

import (
	"slices"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// facets are schemas that all apply to one value, such as a schema, the target of its reference and the parts of its
// allOf. A nil one allows anything.
type facets []*tree.Node

// all returns the keyword's value in each facet that has it.
func (f facets) all(keyword string) []*tree.Node {
	var found []*tree.Node
	for _, schema := range f {
		if v := schema.Get(keyword); v != nil {
			found = append(found, v)
		}
	}
	return found
}

// first returns the keyword's value in the first facet that has it, or nil.
func (f facets) first(keyword string) *tree.Node {
	for _, schema := range f {
		if v := schema.Get(keyword); v != nil {
			return v
		}
	}
	return nil
}

func (f facets) has(keyword string) bool { return f.first(keyword) != nil }

// span returns the tightest of the facets' bounds on a count, held between 0 and maxLength.
func (f facets) span(minKeyword, maxKeyword string) (least, most int) {
	most = maxLength
	for _, schema := range f {
		least = max(least, schema.Get(minKeyword).Int(0))
		most = min(most, schema.Get(maxKeyword).Int(most))
	}
	return min(least, maxLength), max(most, 0)
}

// types lists the types that every facet allows, in the order in which to try them.
func (f facets) types() []string {
	kinds := []string{"string", "number", "integer", "boolean", "object", "array", "null"}
	hinted := f.hintedType()
	kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == hinted })
	kinds = slices.Insert(kinds, 0, hinted)

	for _, declared := range f.all("type") {
		allowed := declared.Strings()
		if slices.Contains(allowed, "number") {
			allowed = append(allowed, "integer")
		}
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return !slices.Contains(allowed, kind) })
	}
	return kinds
}

// hintedType guesses from the keywords which type the author has in mind.
func (f facets) hintedType() string {
	switch {
	case f.has("properties") || f.has("required"):
		return "object"
	case f.has("items") || f.has("prefixItems"):
		return "array"
	case f.has("minimum") || f.has("maximum"):
		return "number"
	}
	return "string"
}
