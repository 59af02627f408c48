package sample

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// This file is a small validator. The client has one too, but the simulator must not share its mistakes.

func (s *sampler) fitsAll(schemas facets, v *tree.Node) bool {
	if s.unchecked {
		return true
	}
	for _, schema := range schemas {
		if !s.fits(schema, v) {
			return false
		}
	}
	return true
}

// fits checks a candidate against a schema, which may be nil or a boolean. It leaves formats unchecked.
func (s *sampler) fits(schema, v *tree.Node) bool {
	if schema.Kind() != tree.Object {
		return !schema.False()
	}
	withinBounds := s.enter()
	defer s.leave()

	return withinBounds &&
		fitsChoices(schema, v) &&
		fitsType(schema, v) &&
		s.fitsContent(schema, v) &&
		s.fitsBranches(schema, v) &&
		s.fitsConditions(schema, v) &&
		s.fits(s.target(schema), v) &&
		s.fits(described(schema), v)
}

func fitsChoices(schema, v *tree.Node) bool {
	if constant := schema.Get("const"); constant != nil && !equal(constant, v) {
		return false
	}
	enum := schema.Get("enum")
	return enum == nil || slices.ContainsFunc(enum.Items(), func(choice *tree.Node) bool { return equal(choice, v) })
}

// equal compares numbers by value, so that 1.0 is 1, and anything else by its JSON.
func equal(a, b *tree.Node) bool {
	x := exact(a)
	y := exact(b)
	if x != nil && y != nil {
		return x.Cmp(y) == 0
	}
	// The first two tests only spare encoding values that plainly differ.
	return a.Kind() == b.Kind() && a.Str() == b.Str() && a.JSON() == b.JSON()
}

func fitsType(schema, v *tree.Node) bool {
	types := schema.Get("type").Strings()
	if len(types) == 0 || slices.Contains(types, string(v.Kind())) {
		return true
	}
	n := exact(v)
	return n != nil && n.IsInt() && slices.Contains(types, "integer")
}

// fitsContent applies the keywords that concern only values of v's type.
func (s *sampler) fitsContent(schema, v *tree.Node) bool {
	within := func(count int, minKeyword, maxKeyword string) bool {
		return count >= schema.Get(minKeyword).Int(0) && count <= schema.Get(maxKeyword).Int(count)
	}
	switch v.Kind() {
	case tree.Number:
		n := exact(v)
		return n != nil && inBounds(schema, n)
	case tree.String:
		length := utf8.RuneCountInString(v.Str())
		return within(length, "minLength", "maxLength") && s.matches(schema.Str("pattern"), v.Str())
	case tree.Array:
		return within(len(v.Items()), "minItems", "maxItems") && s.fitsItems(schema, v.Items())
	case tree.Object:
		return within(len(v.Members()), "minProperties", "maxProperties") && s.fitsMembers(schema, v)
	default:
		return true
	}
}

func (s *sampler) fitsItems(schema *tree.Node, items []*tree.Node) bool {
	unique := schema.Get("uniqueItems").True()
	seen := map[string]bool{}
	for i, item := range items {
		if !s.fits(itemSchema(schema, i), item) {
			return false
		}
		if !unique {
			continue
		}
		if seen[item.JSON()] {
			return false
		}
		seen[item.JSON()] = true
	}

	contains := schema.Get("contains")
	return contains == nil || slices.ContainsFunc(items, func(item *tree.Node) bool { return s.fits(contains, item) })
}

func (s *sampler) fitsMembers(schema, object *tree.Node) bool {
	required := schema.Get("required").Strings()
	for _, member := range object.Members() {
		required = append(required, schema.Get("dependentRequired", member.Key()).Strings()...)
		if !s.fitsAll(s.propertySchemas(schema, member.Key()), member) {
			return false
		}
	}

	isMissing := func(name string) bool { return object.Get(name) == nil }
	return !slices.ContainsFunc(required, isMissing)
}

func (s *sampler) fitsBranches(schema, v *tree.Node) bool {
	if allOf := schema.Get("allOf").Items(); s.countFitting(allOf, v) < len(allOf) {
		return false
	}
	if anyOf := schema.Get("anyOf").Items(); len(anyOf) > 0 && s.countFitting(anyOf, v) == 0 {
		return false
	}
	oneOf := schema.Get("oneOf").Items()
	return len(oneOf) == 0 || s.countFitting(oneOf, v) == 1
}

func (s *sampler) countFitting(branches []*tree.Node, v *tree.Node) int {
	count := 0
	for _, branch := range branches {
		if s.fits(branch, v) {
			count++
		}
	}
	return count
}

// fitsConditions applies "not", and "if" with its "then" and "else".
func (s *sampler) fitsConditions(schema, v *tree.Node) bool {
	if not := schema.Get("not"); not != nil && s.fits(not, v) {
		return false
	}

	condition := schema.Get("if")
	if condition == nil {
		return true
	}
	if s.fits(condition, v) {
		return s.fits(schema.Get("then"), v)
	}
	return s.fits(schema.Get("else"), v)
}

// matches lets anything pass a pattern that Go cannot compile.
func (s *sampler) matches(pattern, text string) bool {
	re, known := s.patterns[pattern]
	if !known {
		re, _ = regexp.Compile(pattern)
		s.patterns[pattern] = re
	}
	return re == nil || re.MatchString(text)
}
