package sample

import (
	"slices"
	"strconv"

	"github.com/agx-framework/agx/internal/sim/tree"
)

func (s *sampler) object(f facets, variant int) *tree.Node {
	var names, required []string
	for _, properties := range f.all("properties") {
		for _, property := range properties.Members() {
			names = append(names, property.Key())
		}
	}
	for _, list := range f.all("required") {
		required = append(required, list.Strings()...)
	}
	names = append(names, required...)
	low, high := f.span("minProperties", "maxProperties")
	isMap := f.first("additionalProperties").Kind() == tree.Object || f.first("patternProperties") != nil
	if len(names) == 0 && isMap {
		low = max(low, 1)
	}
	for i := range low - len(names) {
		names = append(names, s.freeName(f, i))
	}

	object, room := tree.New(tree.Object), high-len(required)
	for _, name := range names {
		needed := slices.Contains(required, name)
		// The last variants leave optional properties out, in case they are what does not fit.
		sparse := room <= 0 || s.steps > richSteps || variant >= maxVariants-2 && low == 0
		if object.Get(name) != nil || !needed && sparse {
			continue
		}
		var schemas facets
		for _, schema := range f {
			schemas = append(schemas, s.propertySchemas(schema, name)...)
		}
		switch v := s.value(schemas, name, variant); {
		case v != nil:
			object.Add(name, v)
			if !needed {
				room--
			}
		case needed:
			return nil
		}
	}
	return object
}

// freeName makes up a key for a map.
func (s *sampler) freeName(f facets, variant int) string {
	if patterns := f.first("patternProperties").Members(); len(patterns) > 0 {
		return matching(patterns[0].Key(), 1, maxLength, variant)
	}
	if rule := f.first("propertyNames"); rule != nil {
		return s.value(facets{rule}, "key", variant).Str()
	}
	return "key" + strconv.Itoa(variant+1)
}

// propertySchemas returns the parts of schema that govern one property.
func (s *sampler) propertySchemas(schema *tree.Node, name string) facets {
	var found facets
	if property := schema.Get("properties", name); property != nil {
		found = append(found, property)
	}
	for _, property := range schema.Get("patternProperties").Members() {
		if s.matches(property.Key(), name) {
			found = append(found, property)
		}
	}
	if rest := schema.Get("additionalProperties"); len(found) == 0 && rest != nil {
		return facets{rest}
	}
	return found
}

// tuple returns the schemas of an array's leading items, in either draft's spelling.
func tuple(schema *tree.Node) []*tree.Node {
	return slices.Concat(schema.Get("prefixItems").Items(), schema.Get("items").Items())
}

func itemSchema(schema *tree.Node, index int) *tree.Node {
	if leading := tuple(schema); index < len(leading) {
		return leading[index]
	}
	if schema.Get("items").Kind() == tree.Array {
		return schema.Get("additionalItems")
	}
	return schema.Get("items")
}

func (s *sampler) array(f facets, name string, variant int) *tree.Node {
	low, high := f.span("minItems", "maxItems")
	unique := f.first("uniqueItems").True()
	contained := 0
	if f.first("contains") != nil {
		contained = f.first("minContains").Int(1)
	}
	choices := s.enumOf(f.first("items"))
	want := 2
	if len(choices) > 0 {
		want = len(choices)
	} else if s.steps > richSteps {
		want = 0
	}
	for _, schema := range f {
		if leading := tuple(schema); len(leading) > 0 {
			want = len(leading)
		}
	}

	array, seen := tree.New(tree.Array), map[string]bool{}
	for i := range min(max(want, low, contained), high) {
		var schemas facets
		for _, schema := range f {
			schemas = append(schemas, itemSchema(schema, i))
		}
		if i < contained {
			schemas = append(schemas, f.first("contains"))
		}
		v := s.value(schemas, name, variant+i)
		if i < len(choices) && s.fitsAll(schemas, choices[i]) {
			v = choices[i]
		}
		for retry := 1; unique && v != nil && seen[v.JSON()] && retry < maxVariants; retry++ {
			v = s.value(schemas, name, variant+i+retry)
		}
		if v == nil || i >= low && seen[v.JSON()] {
			break
		}
		seen[v.JSON()] = true
		array.Add("", v)
	}
	if len(array.Items()) < low && !s.careless {
		return nil
	}
	return array
}

func (s *sampler) enumOf(schema *tree.Node) []*tree.Node {
	if target := s.root.Resolve(schema.Str("$ref")); target != nil {
		schema = target
	}
	return schema.Get("enum").Items()
}
