package sample

import (
	"slices"
	"strconv"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// firstSparseVariant is the first variant that leaves optional properties out, in case they are what does not fit.
const firstSparseVariant = maxVariants - 2

// object fills in every property that it can, in the schema's order. It fails only if a required one has no value.
func (s *sampler) object(f facets, variant int) *tree.Node {
	var required []string
	for _, list := range f.all("required") {
		required = append(required, list.Strings()...)
	}
	least, most := f.span("minProperties", "maxProperties")
	names := append(listedNames(f), required...)
	if len(names) == 0 && isMap(f) { // an empty map would fit, but show nothing
		least = max(least, 1)
	}
	for i := range least - len(names) {
		names = append(names, s.madeUpName(f, i))
	}

	object := tree.New(tree.Object)
	optionalRoom := most - len(required)
	sparse := variant >= firstSparseVariant && least == 0
	for _, name := range names {
		if object.Get(name) != nil {
			continue
		}
		optional := !slices.Contains(required, name)
		if optional && (sparse || optionalRoom <= 0 || s.steps > richSteps) {
			continue
		}

		v := s.value(s.propertyFacets(f, name), name, variant)
		if v == nil && optional {
			continue
		}
		if v == nil {
			return nil
		}
		object.Add(name, v)
		if optional {
			optionalRoom--
		}
	}
	return object
}

func listedNames(f facets) []string {
	var names []string
	for _, properties := range f.all("properties") {
		for _, property := range properties.Members() {
			names = append(names, property.Key())
		}
	}
	return names
}

func isMap(f facets) bool {
	return f.first("additionalProperties").Kind() == tree.Object || f.has("patternProperties")
}

// madeUpName makes up a key for a map.
func (s *sampler) madeUpName(f facets, variant int) string {
	if patterns := f.first("patternProperties").Members(); len(patterns) > 0 {
		return matching(patterns[0].Key(), 1, maxLength, variant)
	}
	if rule := f.first("propertyNames"); rule != nil {
		return s.value(facets{rule}, "key", variant).Str()
	}
	return "key" + strconv.Itoa(variant+1)
}

// propertyFacets returns all that an object's facets say of one property.
func (s *sampler) propertyFacets(f facets, name string) facets {
	var found facets
	for _, schema := range f {
		found = append(found, s.propertySchemas(schema, name)...)
	}
	return found
}

// propertySchemas returns the parts of one schema that govern a property.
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
