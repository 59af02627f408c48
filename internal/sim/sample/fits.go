package sample

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// fits checks a candidate against schema. It leaves formats unchecked.
func (s *sampler) fits(schema, v *tree.Node) bool {
	if schema.Kind() != tree.Object {
		return !schema.False()
	}
	defer s.leave()
	return s.enter() && fitsType(schema, v) && s.fitsContent(schema, v) && s.fitsCombined(schema, v)
}

func fitsType(schema, v *tree.Node) bool {
	if constant := schema.Get("const"); constant != nil && !equal(constant, v) {
		return false
	}
	if enum := schema.Get("enum"); enum != nil && !slices.ContainsFunc(enum.Items(), func(e *tree.Node) bool { return equal(e, v) }) {
		return false
	}
	types := schema.Get("type").Strings()
	if n := exact(v); n != nil && n.IsInt() && slices.Contains(types, "integer") {
		return true
	}
	return len(types) == 0 || slices.Contains(types, string(v.Kind()))
}

func equal(a, b *tree.Node) bool {
	if x, y := exact(a), exact(b); x != nil && y != nil {
		return x.Cmp(y) == 0
	}
	return a.Kind() == b.Kind() && a.Str() == b.Str() && a.JSON() == b.JSON()
}

func (s *sampler) fitsCombined(schema, v *tree.Node) bool {
	count := func(branches []*tree.Node) (n int) {
		for _, branch := range branches {
			if s.fits(branch, v) {
				n++
			}
		}
		return n
	}
	all, some, one := schema.Get("allOf").Items(), schema.Get("anyOf").Items(), schema.Get("oneOf").Items()
	if count(all) < len(all) || len(some) > 0 && count(some) == 0 || len(one) > 0 && count(one) != 1 {
		return false
	}
	if not := schema.Get("not"); not != nil && s.fits(not, v) {
		return false
	}
	if condition := schema.Get("if"); condition != nil {
		branch := "else"
		if s.fits(condition, v) {
			branch = "then"
		}
		if !s.fits(schema.Get(branch), v) {
			return false
		}
	}
	return s.fits(s.root.Resolve(schema.Str("$ref")), v) && s.fits(described(schema), v)
}

func (s *sampler) fitsContent(schema, v *tree.Node) bool {
	within := func(n int, minKeyword, maxKeyword string) bool {
		return n >= schema.Get(minKeyword).Int(0) && n <= schema.Get(maxKeyword).Int(n)
	}
	switch v.Kind() {
	case tree.Number:
		n := exact(v)
		return n != nil && inBounds(schema, n)
	case tree.String:
		return within(utf8.RuneCountInString(v.Str()), "minLength", "maxLength") && s.matches(schema.Str("pattern"), v.Str())
	case tree.Array:
		return within(len(v.Items()), "minItems", "maxItems") && s.fitsItems(schema, v.Items())
	case tree.Object:
		return within(len(v.Members()), "minProperties", "maxProperties") && s.fitsMembers(schema, v)
	default:
		return true
	}
}

func (s *sampler) fitsItems(schema *tree.Node, items []*tree.Node) bool {
	seen := map[string]bool{}
	for i, item := range items {
		if !s.fits(itemSchema(schema, i), item) {
			return false
		}
		if schema.Get("uniqueItems").True() {
			if seen[item.JSON()] {
				return false
			}
			seen[item.JSON()] = true
		}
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
	return !slices.ContainsFunc(required, func(name string) bool { return object.Get(name) == nil })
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
