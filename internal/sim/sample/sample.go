// Package sample makes up a plausible value that fits a JSON Schema.
//
// It proposes candidates and checks them, so keywords that are hard to
// satisfy by construction (not, oneOf, uniqueItems) are met by trying again.
package sample

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const (
	maxVariants = 6       // candidates tried for one value
	maxDepth    = 1024    // stops schemas that refer only to themselves
	richSteps   = 20_000  // beyond this, only what is required is made
	maxSteps    = 400_000 // beyond this, the schema counts as unsatisfiable
	maxLength   = 1 << 16 // of a made-up string or array
)

// Value returns JSON that fits schema, the same on every call. For a schema
// that it cannot satisfy it returns a near miss, as a model would.
func Value(schema *tree.Node) string {
	for _, s := range []sampler{{repeats: 1}, {repeats: 8}, {repeats: 1, careless: true}} {
		s.root, s.open, s.patterns = schema, map[*tree.Node]int{}, map[string]*regexp.Regexp{}
		if v := s.value(facets{schema}, "", 0); v != nil {
			return v.JSON()
		}
	}
	return "{}"
}

type sampler struct {
	root     *tree.Node
	repeats  int                // how often a reference may occur inside itself
	careless bool               // take the first candidate unchecked
	open     map[*tree.Node]int // how often each reference is being expanded
	patterns map[string]*regexp.Regexp
	steps    int
	depth    int
}

// facets are schemas that all apply to one value.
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

func (f facets) first(keyword string) *tree.Node {
	if found := f.all(keyword); len(found) > 0 {
		return found[0]
	}
	return nil
}

// span returns the tightest of the facets' bounds on a count.
func (f facets) span(minKeyword, maxKeyword string) (low, high int) {
	high = maxLength
	for _, schema := range f {
		low = max(low, schema.Get(minKeyword).Int(0))
		high = min(high, schema.Get(maxKeyword).Int(high))
	}
	return min(low, maxLength), max(high, 0)
}

// described returns the keywords that a description ends with, as a JSON object.
func described(schema *tree.Node) *tree.Node {
	text := strings.TrimSpace(schema.Str("description"))
	if !strings.HasSuffix(text, "}") {
		return nil
	}
	for i := range len(text) {
		if strings.HasPrefix(text[i:], `{"`) {
			if keywords, err := tree.Parse([]byte(text[i:])); err == nil {
				if keywords.Get("type") != nil && !strings.HasSuffix(text[:i], "Must satisfy: ") {
					return nil // more likely the author's example of a value
				}
				return keywords
			}
		}
	}
	return nil
}

// value returns a value for the property called name, or nil if it finds
// none. Different variants give different values where the schemas allow.
func (s *sampler) value(schemas facets, name string, variant int) *tree.Node {
	for attempt := range maxVariants {
		v := s.expand(nil, schemas, name, variant+attempt)
		if v == nil || s.fitsAll(schemas, v) {
			return v
		}
	}
	return nil
}

func (s *sampler) fitsAll(schemas facets, v *tree.Node) bool {
	return s.careless || !slices.ContainsFunc(schemas, func(schema *tree.Node) bool { return !s.fits(schema, v) })
}

// enter accounts for one level of work. The caller defers leave.
func (s *sampler) enter() bool {
	s.steps++
	s.depth++
	return s.steps < maxSteps && s.depth < maxDepth
}

func (s *sampler) leave() { s.depth-- }

// expand moves pending schemas into flat, following references and choosing
// among alternatives, and then proposes a value.
func (s *sampler) expand(flat, pending facets, name string, variant int) *tree.Node {
	defer s.leave()
	if !s.enter() {
		return nil
	}
	if len(pending) == 0 {
		return s.propose(flat, name, variant)
	}
	schema := pending[0]
	if schema.False() {
		return nil
	}
	flat = append(slices.Clip(flat), schema)
	pending = slices.Concat(schema.Get("allOf").Items(), pending[1:])
	if keywords := described(schema); keywords != nil {
		pending = append(pending, keywords)
	}
	if schema.Get("if") != nil && variant%2 == 1 {
		pending = append(pending, schema.Get("if"), schema.Get("then"))
	}
	if target := s.root.Resolve(schema.Str("$ref")); target != nil {
		// Failing here makes the caller take null, an empty list or no property instead.
		if s.open[target] > s.repeats {
			return nil
		}
		s.open[target]++
		defer func() { s.open[target]-- }()
		pending = append(pending, target)
	}
	branches := slices.Concat(schema.Get("anyOf").Items(), schema.Get("oneOf").Items())
	if len(branches) == 0 {
		return s.expand(flat, pending, name, variant)
	}
	var fallback *tree.Node
	for _, branch := range branches {
		v := s.expand(flat, append(facets{branch}, pending...), name, variant)
		if v.Kind() == tree.Object && !s.fitsAll(flat, v) { // optional properties may have matched a second branch
			v = s.expand(flat, append(facets{branch}, pending...), name, variant+maxVariants)
		}
		switch {
		case v == nil || !s.fitsAll(flat, v):
		case v.Given():
			return v
		default:
			fallback = v
		}
	}
	return fallback
}

func (s *sampler) propose(f facets, name string, variant int) *tree.Node {
	if constant := f.first("const"); constant != nil {
		return constant
	}
	hints := append(slices.Clone(f.first("examples").Items()), f.all("default")...)
	if hints = s.fitting(f, hints); variant < len(hints) {
		return hints[variant]
	}
	if enum := f.first("enum").Items(); len(enum) > 0 {
		if choices := s.fitting(f, enum); len(choices) > 0 {
			return choices[variant%len(choices)]
		}
		return enum[0]
	}
	for _, kind := range f.types() {
		if v := s.ofType(kind, f, name, variant); v != nil {
			return v
		}
	}
	return nil
}

// fitting returns the candidates, other than null, that fit.
func (s *sampler) fitting(f facets, candidates []*tree.Node) []*tree.Node {
	return slices.DeleteFunc(slices.Clone(candidates), func(v *tree.Node) bool { return !v.Given() || !s.fitsAll(f, v) })
}

// types lists the types that every facet allows, the most telling first.
func (f facets) types() []string {
	kinds := []string{"string", "number", "integer", "boolean", "object", "array", "null"}
	switch {
	case f.first("properties") != nil || f.first("required") != nil:
		kinds = append([]string{"object"}, slices.Delete(kinds, 4, 5)...)
	case f.first("items") != nil || f.first("prefixItems") != nil:
		kinds = append([]string{"array"}, slices.Delete(kinds, 5, 6)...)
	case f.first("minimum") != nil || f.first("maximum") != nil:
		kinds[0], kinds[1] = kinds[1], kinds[0]
	}
	for _, declared := range f.all("type") {
		allowed := declared.Strings()
		if slices.Contains(allowed, "number") {
			allowed = append(allowed, "integer")
		}
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return !slices.Contains(allowed, kind) })
	}
	return kinds
}

func (s *sampler) ofType(kind string, f facets, name string, variant int) *tree.Node {
	switch kind {
	case "object":
		return s.object(f, variant)
	case "array":
		return s.array(f, name, variant)
	case "string":
		return tree.Scalar(tree.String, text(f, name, variant))
	case "number", "integer":
		return tree.Scalar(tree.Number, number(f, kind == "integer", variant))
	case "boolean":
		return tree.Scalar(tree.Bool, strconv.FormatBool(variant%2 == 0))
	default:
		return tree.Scalar(tree.Null, "null")
	}
}
