package sample

import (
	"slices"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const usualItems = 2

// array makes items that differ from each other where it can, by giving each the next variant. A list of an enum gets
// every value of it, so that a simulated supervisor routes to all of its agents.
func (s *sampler) array(f facets, name string, variant int) *tree.Node {
	least, most := f.span("minItems", "maxItems")
	unique := f.first("uniqueItems").True()
	choices := s.enumOf(f.first("items"))
	contained := containedCount(f)
	length := min(max(s.naturalLength(f, choices), least, contained), most)

	array := tree.New(tree.Array)
	seen := map[string]bool{}
	for i := range length {
		schemas := itemFacets(f, i)
		if i < contained {
			schemas = append(schemas, f.first("contains"))
		}

		item := s.value(schemas, name, variant+i)
		if i < len(choices) && s.fitsAll(schemas, choices[i]) {
			item = choices[i]
		}
		isRepeat := func() bool { return item != nil && seen[item.JSON()] }
		for retry := 1; unique && isRepeat() && retry < maxVariants; retry++ {
			item = s.value(schemas, name, variant+i+retry)
		}

		if item == nil || (isRepeat() && i >= least) { // a repeat is added only to reach the least length
			break
		}
		seen[item.JSON()] = true
		array.Add("", item)
	}

	if len(array.Items()) < least && !s.unchecked {
		return nil
	}
	return array
}

// naturalLength is the length that a list gets if no bound says otherwise.
func (s *sampler) naturalLength(f facets, choices []*tree.Node) int {
	for _, schema := range slices.Backward(f) {
		if leading := tuple(schema); len(leading) > 0 {
			return len(leading)
		}
	}
	switch {
	case len(choices) > 0:
		return len(choices)
	case s.steps > richSteps:
		return 0
	}
	return usualItems
}

// containedCount is how many items must fit the schema under "contains".
func containedCount(f facets) int {
	if !f.has("contains") {
		return 0
	}
	return f.first("minContains").Int(1)
}

func (s *sampler) enumOf(schema *tree.Node) []*tree.Node {
	if target := s.target(schema); target != nil {
		schema = target
	}
	return schema.Get("enum").Items()
}

// itemFacets returns all that a list's facets say of one item.
func itemFacets(f facets, index int) facets {
	var found facets
	for _, schema := range f {
		found = append(found, itemSchema(schema, index))
	}
	return found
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

// tuple returns the schemas of a list's leading items. Older drafts put them under "items".
func tuple(schema *tree.Node) []*tree.Node {
	return slices.Concat(schema.Get("prefixItems").Items(), schema.Get("items").Items())
}
